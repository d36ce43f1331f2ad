import itertools

import numpy as np
import pandas as pd
import pytest

import keras_senti
from data_builders import read_posts
from keras_senti.preprocessing.tokenization import DocumentTermMatrix, WordTokenizer
from keras_senti.reporting.post_index import build_post_index
from keras_senti.reporting.statistics.explanations import explain_difference

SUBJECTS = [
    "电影 导演 演员 剧情 票房 镜头",
    "天气 下雨 气温 台风 晴天 降温",
    "餐厅 火锅 米饭 厨师 菜单 面条",
    "学校 考试 老师 作业 课堂 宿舍",
]
SENTIMENT_WORDS = {"negative": "失望", "positive": "满意"}
COMPLAINTS = ["太让人失望了", "真是气死我了", "烦死了没人管", "简直受够了", "太差劲了，好难受"]
CAUSE_PHRASES = ["of the difference", "came up suddenly"]


def make_posts(subject_weights, negative_rates, post_count=1200, seed=0):
    generator = np.random.default_rng(seed)
    subject_ids = generator.choice(len(SUBJECTS), post_count, p=subject_weights)
    labels = np.where(generator.random(post_count) < np.take(negative_rates, subject_ids), *SENTIMENT_WORDS)
    texts = [
        "，".join([*generator.choice(SUBJECTS[subject_id].split(), 4, replace=False), SENTIMENT_WORDS[label]])
        for subject_id, label in zip(subject_ids, labels, strict=True)
    ]
    return pd.DataFrame({"text": texts, "sentiment": labels, "province": "北京"})


@pytest.fixture(scope="module")
def explain():
    """`explain(target, baseline)` returns the index of both sets of posts, and the explanation."""
    tokenizer = WordTokenizer()

    def explain_negative_proportion(target, baseline):
        posts = pd.concat([target, baseline], ignore_index=True)
        index = build_post_index(posts, DocumentTermMatrix(posts["text"], tokenizer), str)
        target_mask = pd.Series(posts.index < len(target))
        return index, explain_difference(index, target_mask, ~target_mask, "negative")

    return explain_negative_proportion


def test_larger_negative_topic_is_attributed_to_the_mix(explain):
    rates = [0.9, 0.1, 0.1, 0.1]
    index, explanation = explain(
        make_posts([0.7, 0.1, 0.1, 0.1], rates), make_posts([0.1, 0.3, 0.3, 0.3], rates, seed=1)
    )
    assert set(explanation.cause.terms) <= set(SUBJECTS[0].split())
    assert explanation.cause.mix_fraction > 0.9
    assert explanation.cause.statistics["explained"] > 0.7
    assert set(index.posts["sentiment"].iloc[explanation.ranked_rows]) == {"negative"}


def test_changed_sentiment_on_one_topic_is_attributed_to_that_topic(explain):
    weights = [0.25] * 4
    _, explanation = explain(
        make_posts(weights, [0.2, 0.9, 0.2, 0.2]), make_posts(weights, [0.2] * 4, seed=1)
    )
    assert set(explanation.cause.terms) <= set(SUBJECTS[1].split())
    assert explanation.cause.mix_fraction < 0.15


def test_fall_is_attributed_to_the_subject_that_disappeared(explain):
    baseline = make_posts([0.25] * 4, [0.2] * 4, seed=1)
    baseline.loc[:299, ["text", "sentiment"]] = ["#停电# 失望", "negative"]
    _, explanation = explain(make_posts([0.25] * 4, [0.2] * 4), baseline)
    assert explanation.cause.terms == ["#停电#"]
    assert explanation.cause.statistics["target_share"] == 0
    assert explanation.cause.statistics["baseline_share"] == 0.25
    assert explanation.cause.statistics["explained"] == pytest.approx(1, abs=0.15)


def test_uniform_change_has_no_cause(explain):
    _, explanation = explain(make_posts([0.25] * 4, [0.7] * 4), make_posts([0.25] * 4, [0.2] * 4, seed=1))
    assert explanation.cause is None
    assert len(explanation.ranked_rows)


def test_place_names_of_a_province_are_not_its_cause(explain):
    target = make_posts([0.25] * 4, [0.7] * 4).assign(province="浙江")
    _, explanation = explain(target.assign(text=target["text"] + "，杭州"), make_posts([0.25] * 4, [0.2] * 4))
    assert explanation.cause is None


def test_findings_name_the_day_the_province_and_the_group_with_their_subjects(scored):
    posts = scored(4000).assign(team=lambda posts: np.where(posts.index % 4 == 0, "east", "west"))
    masks = {
        "停电": (posts["time"].dt.day == 9) & (posts.index % 3 > 0),
        "水费": (posts["province"] == "四川") & (posts.index % 3 == 0),
        "加班": (posts["team"] == "east") & (posts.index % 3 == 1),
    }
    for subject, mask in masks.items():
        posts.loc[mask, ["text", "sentiment"]] = [f"地铁，{subject}，失望", "negative"]
    report = keras_senti.report(posts, by="team", language="en", stages=[])
    for target, subject in {"2024-03-09": "停电", "Sichuan": "水费", "east": "加班"}.items():
        assert any(f"{target}, posts that mention “{subject}”" in finding for finding in report.findings)
    assert report.tables["provinces_causes"].iloc[0][["target", "name"]].tolist() == ["Sichuan", "水费"]


@pytest.fixture(scope="module")
def crawl(real_data):
    """A scored sample of a real crawl, followed by 240 planted posts."""
    from keras_senti.scoring.loading import load_scorer
    from keras_senti.scoring.scorer import score_texts

    posts = read_posts(real_data / "covid2020_posts")[["text", "time", "province"]].dropna()
    posts = posts.sample(12_000, random_state=0)
    openings = ["", "今天", "我们小区", "这边", "家里", "怎么回事，"]
    planted = [
        pd.DataFrame(
            {
                "text": [
                    f"{opening}又{subject}了，{complaint}{'！' * count}"
                    for opening, complaint, count in itertools.product(openings, COMPLAINTS, range(4))
                ]
            }
        )
        for subject in ("停电", "停水")
    ]
    planted[0] = planted[0].assign(
        time=pd.Timestamp("2020-04-15 12:00"), province=posts["province"].to_numpy()[:120]
    )
    planted[1] = planted[1].assign(time=posts["time"].to_numpy()[:120], province="四川")
    posts = pd.concat([posts, *planted], ignore_index=True)
    return posts.join(score_texts(posts["text"], load_scorer(None)))


@pytest.mark.slow
def test_planted_burst_and_complaint_are_named_in_a_real_crawl(crawl):
    findings = keras_senti.report(crawl, language="en", unit="day").findings
    assert any("2020-04-15, posts that mention “停电”" in finding for finding in findings)
    assert any("Sichuan, posts that mention “停水”" in finding for finding in findings)


@pytest.mark.slow
def test_shuffled_times_and_provinces_rarely_have_a_cause(crawl):
    posts, false_positive_count = crawl.tail(3000), 0
    for seed in range(10):
        generator = np.random.default_rng(seed)
        shuffled = posts.assign(**{name: generator.permutation(posts[name]) for name in ("time", "province")})
        findings = " ".join(keras_senti.report(shuffled, language="en").findings)
        false_positive_count += any(phrase in findings for phrase in CAUSE_PHRASES)
    assert false_positive_count <= 1
