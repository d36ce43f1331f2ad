import numpy as np
import pytest

from keras_senti.annotation.correction import UNLABELLED, correct_proportions
from keras_senti.metrics.proportions import compute_wilson_interval

TRUE_PROPORTIONS = np.array([0.45, 0.45, 0.1])
POST_COUNT = 2000


def draw_posts(rng, signal=3.0):
    """Return true classes, and the probabilities of a model that is biased toward the second class."""
    true_ids = rng.choice(3, POST_COUNT, p=TRUE_PROPORTIONS)
    scores = np.exp(signal * np.eye(3)[true_ids] + rng.normal(size=(POST_COUNT, 3)) + [0, 1.5, 0])
    return true_ids, scores / scores.sum(axis=1, keepdims=True)


def correct(probabilities, true_ids, sheet_size, seen_mask=None, effective_count=POST_COUNT):
    sheet_ids = np.where(np.arange(len(true_ids)) < sheet_size, true_ids, UNLABELLED)
    seen_mask = np.zeros(len(true_ids), bool) if seen_mask is None else seen_mask
    return correct_proportions(probabilities, sheet_ids, seen_mask, effective_count)


@pytest.mark.parametrize(("sheet_size", "max_width_ratio"), [(30, 0.97), (300, 0.75)])
def test_intervals_cover_the_true_proportion_and_are_narrower_than_the_sheet_alone(
    sheet_size, max_width_ratio
):
    rng, results, sheet_widths = np.random.default_rng(0), [], []
    for _ in range(500):
        true_ids, probabilities = draw_posts(rng)
        results.append(correct(probabilities, true_ids, sheet_size).to_numpy().T)
        low, high = compute_wilson_interval(np.eye(3)[true_ids[:sheet_size]].mean(axis=0), sheet_size)
        sheet_widths.append(high - low)
    proportion, low, high = np.stack(results, axis=1)
    assert (probabilities.argmax(axis=1) == 1).mean() > 0.5
    assert ((low <= TRUE_PROPORTIONS) & (high >= TRUE_PROPORTIONS)).mean(axis=0).min() >= 0.93
    assert np.mean(high - low) < max_width_ratio * np.mean(sheet_widths)
    assert proportion.mean(axis=0) == pytest.approx(TRUE_PROPORTIONS, abs=0.01)
    assert proportion.sum(axis=1) == pytest.approx(1)


def test_two_classes_follow_the_published_formula():
    true_ids, probabilities = draw_posts(np.random.default_rng(1))
    y, f = (true_ids == 1).astype(int), probabilities[:, 1]
    weight = np.cov(y[:200], f[:200])[0, 1] / ((1 + 200 / 1800) * f[:200].var(ddof=1))
    assert 0 < weight < 1.2
    weight = min(weight, 1)
    residuals = y[:200] - weight * f[:200]
    standard_error = np.sqrt(weight**2 * f.var() / 1800 + residuals.var() / 200)
    proportion, low, high = correct(np.stack([1 - f, f], axis=1), y, 200).iloc[1]
    assert proportion == pytest.approx(weight * f[200:].mean() + residuals.mean())
    assert (high - low) / 2 == pytest.approx(1.96 * standard_error, rel=0.06)


@pytest.mark.parametrize("case", ["constant_model", "inverted_model", "every_post_labelled"])
def test_estimate_is_the_sheet_mean_where_the_model_adds_nothing(case):
    true_ids, probabilities = draw_posts(np.random.default_rng(2), -3 if case == "inverted_model" else 3)
    if case == "constant_model":
        probabilities[:] = [0.2, 0.7, 0.1]
    sheet_size = POST_COUNT if case == "every_post_labelled" else 100
    result = correct(probabilities, true_ids, sheet_size)
    assert result["share"].tolist() == pytest.approx(np.bincount(true_ids[:sheet_size]) / sheet_size)
    assert (result["low"] < result["high"]).all()


def test_sheet_without_errors_or_without_a_class_leaves_room_for_both():
    true_ids = np.arange(POST_COUNT) % 2
    result = correct(np.eye(3)[true_ids], true_ids, 30)
    assert result["share"].tolist() == pytest.approx([0.5, 0.5, 0])
    assert (result["high"] - result["share"]).min() > 0.05


def test_errors_on_unseen_posts_are_not_applied_to_memorized_posts():
    true_ids, probabilities = draw_posts(np.random.default_rng(3), signal=1.5)
    seen_mask = (true_ids == 0) & (np.arange(POST_COUNT) % 2 == 0)  # chosen by class, so not at random
    probabilities[seen_mask] = [1, 0, 0]
    result = correct(probabilities, true_ids, 1000, seen_mask)
    assert result["share"].tolist() == pytest.approx(np.bincount(true_ids) / POST_COUNT, abs=0.02)
    assert result.equals(correct(probabilities, np.where(seen_mask, 2, true_ids), 1000, seen_mask))


def test_clustered_posts_widen_the_interval():
    true_ids, probabilities = draw_posts(np.random.default_rng(4))
    proportion, low, high = correct(probabilities, true_ids, 400, effective_count=50).iloc[0]
    minimum_low, minimum_high = compute_wilson_interval(proportion, 50)
    assert low < minimum_low < minimum_high < high
