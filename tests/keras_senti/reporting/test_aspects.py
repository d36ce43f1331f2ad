import numpy as np
import pytest

import keras_senti
from data_builders.errors import InputError


@pytest.fixture(scope="module")
def posts(scored):
    """Half of the second stage mentions fares, and only posts from Hubei are negative about them."""
    posts = scored()
    fare_mask = (posts["time"] >= "2024-03-11") & (posts.index % 2 == 0)
    labels = {
        "<票价>": np.where(fare_mask, np.where(posts["province"] == "湖北", "negative", "neutral"), "none"),
        "安检": "positive",
    }
    for aspect, label in labels.items():
        posts[f"{aspect}_sentiment"] = label
        for name in "none", "negative", "neutral", "positive":
            posts[f"{aspect}_p_{name}"] = (posts[f"{aspect}_sentiment"] == name) * 1.0
    return posts.assign(text=posts["text"] + np.where(fare_mask, "，票价太让人失望了", ""))


@pytest.mark.slow
def test_aspects_report_attention_trend_and_region(posts):
    report = keras_senti.report(posts, stages="early=2024-03-10,late", region="湖北省", language="en")
    attention = report.tables["aspect_attention"].set_index(["stage", "aspect"])["share"]
    assert attention["early"].to_dict() == {"安检": 1, "<票价>": 0}
    assert attention["late", "<票价>"] == pytest.approx(1 / 3, abs=0.01)
    trend = report.tables["aspect_trend"].query("aspect == '<票价>'")
    assert str(trend["period"].min().date()) == "2024-03-11"
    assert trend["count"].sum() == (posts["<票价>_sentiment"] != "none").sum()
    region = report.tables["aspect_region"].query("aspect == '<票价>' and label == 'negative'")
    assert dict(zip(region["region"], region["share"], strict=True)) == {"Hubei": 1, "Elsewhere": 0}
    assert "Share negative by aspect and stage" in report.html
    assert "the most negative stage, <票价> draws the most negative mentions: 100%" in " ".join(
        report.findings
    )
    assert "▲100.0%" in report.html
    assert "<票价>" not in report.html
    assert "keywords" not in report.methods


@pytest.mark.slow
def test_aspect_lexicon_matches_keywords_and_is_named_in_methods(posts):
    report = keras_senti.report(posts, aspects={"票价": ["票价"], "卫生": ["厕所"]}, language="en")
    counts = report.tables["aspects"].set_index(["aspect", "label"])["count"]
    assert counts["票价", "negative"] == counts.sum() == posts["text"].str.contains("票价").sum()
    assert "found by matching their keywords" in report.methods


def test_region_requires_aspects_and_matching_posts(posts, scored):
    with pytest.raises(InputError, match="no post is from 西藏"):
        keras_senti.report(posts, region="西藏")
    with pytest.raises(InputError, match="Set --aspects"):
        keras_senti.report(scored(), region="湖北")
