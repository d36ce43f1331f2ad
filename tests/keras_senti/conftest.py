import numpy as np
import pandas as pd
import pytest

LABELS = ["negative", "neutral", "positive"]
WORDS = {
    "negative": ["失望", "生气", "糟糕", "难过"],
    "neutral": ["通知", "时间", "地点", "安排"],
    "positive": ["开心", "满意", "感谢", "喜欢"],
}
PROVINCES = ["北京", "上海", "广东", "湖北", "四川", "河南"]


def _make_scored_posts(size=3000, days=20, negative=lambda posts: 0.2, news=lambda posts: 0.0, seed=0):
    """Return posts as `predict` writes them. `negative` and `news` map the posts to probabilities."""
    rng = np.random.default_rng(seed)
    minutes = np.sort(rng.integers(0, days * 24 * 60, size))
    posts = pd.DataFrame(
        {
            "time": pd.Timestamp("2024-03-01") + pd.to_timedelta(minutes, unit="min"),
            "province": rng.choice(PROVINCES, size),
        }
    )
    is_news = rng.random(size) < news(posts)
    labels = np.where(rng.random(size) < negative(posts), "negative", rng.choice(LABELS[1:], size))
    posts["sentiment"] = np.where(is_news, "neutral", labels)
    posts["confidence"] = rng.uniform(0.5, 1, size)
    posts["text"] = [
        f"{'【快讯】' * has_headline}地铁，{rng.choice(WORDS[label])}，第{number}条"
        for number, (has_headline, label) in enumerate(zip(is_news.tolist(), posts["sentiment"], strict=True))
    ]
    return posts


@pytest.fixture(scope="session")
def scored():
    """A factory of scored posts."""
    return _make_scored_posts
