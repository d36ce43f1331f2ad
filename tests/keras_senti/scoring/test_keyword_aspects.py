from pathlib import Path

import numpy as np
import pytest

import keras_senti
from data_builders.errors import InputError
from keras_senti.scoring.keyword_aspects import KeywordAspects
from keras_senti.scoring.loading import load_scorer

LEXICON = {"价格": ["價格"], "软件": ["APP", "c++"], "外观": []}


class WordCountScorer:
    """Counts 失望 as negative and 喜欢 as positive. A text with neither leans neutral."""

    name = "word_count"

    def __init__(self, aspects=()):
        self.labels, self.aspects = ["negative", "neutral", "positive"], list(aspects)

    def predict_proba(self, texts):
        counts = np.array(
            [[0.1 + 4 * text.count("失望"), 0.2, 0.1 + 4 * text.count("喜欢")] for text in texts]
        )
        return counts / counts.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("价格太让人失望了，外观我非常喜欢！", ["negative", "none", "positive"]),
        ("价格直接翻倍，太失望了", ["negative", "none", "none"]),
        ("真失望。价格又变了", ["negative", "none", "none"]),
        ("价格是三块，外观让人失望", ["neutral", "none", "negative"]),
        ("价格是三块，外观换了，真失望", ["neutral", "none", "negative"]),
        ("这个app让我失望", ["none", "negative", "none"]),
        ("so happy", ["none"] * 3),
        ("", ["none"] * 3),
    ],
)
def test_context_is_read_up_to_the_next_aspect(text, expected):
    scorer = KeywordAspects(LEXICON, WordCountScorer())
    [probabilities] = scorer.predict_proba([text])
    assert [scorer.labels[index] for index in probabilities.argmax(axis=1)] == expected
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_aspect_model_raises():
    with pytest.raises(InputError, match="already has aspects"):
        KeywordAspects(LEXICON, WordCountScorer(["价格"]))


@pytest.mark.slow
def test_price_has_most_negative_mentions_during_the_example_price_rise():
    examples = Path(__file__).parents[3] / "examples"
    report = keras_senti.report(
        examples / "event_posts.csv",
        aspects=examples / "aspects/bicycles.yaml",
        since="2025-04-15",
        until="2025-04-21",
    )
    negative = report.tables["aspects"].query("label == 'negative'").set_index("aspect")
    assert negative["count"].idxmax() == "价格"
    assert negative.at["价格", "share"] > 0.45


@pytest.mark.slow
def test_complaint_in_the_next_clause_is_negative():
    scorer = load_scorer(None, {"价格": ["起步价", "涨价"]})
    probabilities = scorer.predict_proba(["起步价直接翻倍，太离谱了。", "涨价涨得骑不起了，好难受[怒]"])
    assert [scorer.labels[index] for index in probabilities[:, 0].argmax(axis=1)] == ["negative"] * 2
