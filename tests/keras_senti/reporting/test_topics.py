import itertools

import numpy as np
import pandas as pd
import pytest

import keras_senti
from keras_senti.reporting.figures.word_cloud import compute_cloud_layout

MOVIE_WORDS, WEATHER_WORDS = (
    "电影 导演 演员 剧情 票房 镜头 字幕 配乐",
    "天气 下雨 气温 台风 晴天 降温 大雾 冰雹",
)


@pytest.fixture(scope="module")
def posts(scored):
    """Negative posts are about films and the others about weather, plus a neutral burst and one outlier."""
    posts, generator = scored(1500), np.random.default_rng(0)
    subjects = np.where(posts["sentiment"] == "negative", MOVIE_WORDS, WEATHER_WORDS)
    posts["text"] = ["，".join(generator.choice(subject.split(), 4, replace=False)) for subject in subjects]
    posts.loc[(posts["time"].dt.day == 7) & (posts["sentiment"] == "neutral"), "text"] += "，日食"
    posts.loc[0, "text"] = "孤本"
    return posts


@pytest.fixture(scope="module")
def report(posts):
    return keras_senti.report(posts, language="en")


@pytest.mark.slow
def test_topics_have_their_size_sentiment_and_trend(posts, report):
    topics = report.tables["topics"].query("label == 'negative'")
    movie_mask = topics["topic"].map(lambda name: name.split("_")[0] in MOVIE_WORDS).astype(bool)
    assert topics["share"].tolist() == movie_mask.tolist()
    assert topics["posts"].sum() == report.tables["topic_trend"]["count"].sum() == len(posts) - 1
    assert "1 of 1,500 posts (0.1%) have no word of the vocabulary" in report.html
    assert "non-negative matrix factorization" in report.methods


def test_burst_is_found_whatever_its_sentiment(posts, report):
    [burst] = report.tables["bursts"].itertuples()
    assert (burst.period, burst.terms) == (pd.Timestamp("2024-03-07"), "日食")
    assert burst.posts == posts["text"].str.contains("日食").sum()
    assert any("2024-03-07 “日食”" in finding for finding in report.findings)


def test_network_counts_posts_that_contain_both_words(posts, report):
    for edge in report.tables["word_network"].itertuples():
        source_mask, target_mask = (posts["text"].str.contains(word) for word in (edge.source, edge.target))
        assert edge.posts == (source_mask & target_mask).sum() > 0
        assert edge.jaccard == pytest.approx(edge.posts / (source_mask | target_mask).sum())
    positions = [text.get_position() for text in report.figure("word_network").axes[0].texts]
    assert len(set(positions)) == len(positions) == 17


def test_cloud_words_do_not_overlap(report):
    layout = compute_cloud_layout(report.tables["word_cloud"])
    assert len(layout) == 17 and layout["size"].is_monotonic_decreasing
    for a, b in itertools.combinations(layout.itertuples(), 2):
        assert min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top) <= 1


@pytest.mark.parametrize(
    "texts",
    [
        ["好"],
        ["好", "不好"] * 40,
        [f"{word} " * 3 for word in MOVIE_WORDS.split() + WEATHER_WORDS.split()] * 5,
    ],
)
def test_posts_without_shared_words_give_a_page_without_topics(scored, texts):
    report = keras_senti.report(scored(len(texts)).assign(text=texts).drop(columns="province"))
    assert "topics" not in report.tables
    assert 'id="topics"' not in report.html
