import numpy as np
import pytest
from sklearn.metrics import f1_score

from keras_senti.metrics import aspect_classification, classification


def test_metrics_match_scikit_learn():
    generator = np.random.default_rng(0)
    true_labels = generator.choice(4, (200, 5), p=[0.7, 0.1, 0.1, 0.1])
    probabilities = generator.random((200, 5, 4))
    metrics = aspect_classification.summarize_metrics(true_labels, probabilities, list("nabc"), list("vwxyz"))
    true_ids, predicted_ids = true_labels.ravel(), probabilities.argmax(-1).ravel()
    polarities, mention_mask = probabilities[..., 1:].argmax(-1) + 1, true_labels > 0
    expected = {
        "accuracy": (true_ids == predicted_ids).mean(),
        "detection_f1": f1_score(true_ids > 0, predicted_ids > 0),
        "polarity_macro_f1": f1_score(true_labels[mention_mask], polarities[mention_mask], average="macro"),
        "pair_f1": f1_score(true_ids, predicted_ids, labels=[1, 2, 3], average="micro"),
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert classification.compute_f1(true_labels, probabilities) == pytest.approx(expected["pair_f1"])
    for name, (low, high) in metrics["intervals"].items():
        assert low < expected[name] < high
