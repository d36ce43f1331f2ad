import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import f1_score, precision_recall_fscore_support

from keras_senti.metrics import classification
from keras_senti.metrics.calibration import fit_calibration


def sample_calibrated_logits(post_count):
    """Return true labels that are drawn from the softmax of the logits, and the logits."""
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 1.5, (post_count, 3)) + np.array([0, 1.5, 0])
    return (logits + generator.gumbel(size=logits.shape)).argmax(1), logits


def test_metrics_match_scikit_learn():
    true_labels, logits = sample_calibrated_logits(400)
    metrics = classification.summarize_metrics(true_labels, softmax(logits, 1), "abc")
    for average in "macro", "weighted":
        expected = precision_recall_fscore_support(true_labels, logits.argmax(1), average=average)[:3]
        assert [metrics[f"{average}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(
            expected
        )
    low, high = metrics["intervals"]["accuracy"]
    accuracy = metrics["accuracy"]
    assert high - low == pytest.approx(2 * 1.96 * (accuracy * (1 - accuracy) / 400) ** 0.5, rel=0.1)


def test_paired_difference_detects_a_small_consistent_gain():
    true_labels, logits = sample_calibrated_logits(2000)
    second = logits.argmax(1)
    first = np.where(np.arange(2000) < 60, true_labels, second)
    assert classification.compute_paired_difference(true_labels, first, second)["interval"][0] > 0
    expected = {"difference": 0, "interval": [0, 0]}
    assert classification.compute_paired_difference(true_labels, second, second) == expected


def test_paired_difference_averages_seeds_and_covers_their_variance():
    generator = np.random.default_rng(0)
    true_labels = generator.integers(3, size=3000)

    def sample_predictions(*accuracies):
        correct_mask = generator.random((len(accuracies), 3000)) < np.array(accuracies)[:, None]
        return np.where(correct_mask, true_labels, (true_labels + 1) % 3)

    stable, unstable = sample_predictions(0.7, 0.7, 0.7), sample_predictions(0.5, 0.7, 0.9)
    baseline = sample_predictions(0.65)
    gap = classification.compute_paired_difference(true_labels, unstable, baseline)
    f1_values = [f1_score(true_labels, predicted, average="macro") for predicted in (*unstable, *baseline)]
    assert gap["difference"] == pytest.approx(np.mean(f1_values[:3]) - f1_values[3])
    stable_gap = classification.compute_paired_difference(true_labels, stable, baseline)
    assert gap["interval"][0] < 0 < stable_gap["interval"][0]


def test_calibration_recovers_the_temperature_and_the_class_proportions():
    true_labels, logits = sample_calibrated_logits(20_000)
    calibration = fit_calibration(true_labels, 3 * logits)
    calibrated, overconfident = calibration.compute_probabilities(3 * logits), softmax(3 * logits, 1)
    assert calibration.temperature == pytest.approx(3, rel=0.05)
    assert classification.compute_calibration_error(true_labels, calibrated) < 0.03
    assert classification.compute_calibration_error(true_labels, overconfident) > 0.03
    np.testing.assert_allclose(np.bincount(calibrated.argmax(1)), np.bincount(true_labels), rtol=0.02)
