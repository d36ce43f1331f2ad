from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
from cpp_loader import predict_with_cpp_loader

import zoo
from data_builders.errors import InputError
from zoo.classifiers.cascade import compute_margins
from zoo.classifiers.saved_model_scorer import SavedModelScorer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def parts(tiny_model, toy_posts):
    """A student, a teacher with windows of six tokens, posts, and each model's probabilities."""
    student, teacher = tiny_model("student", buckets=101), tiny_model("bert_bigru", max_length=8)
    texts = np.array([*toy_posts[0], "", "天气一般," * 30])
    return SimpleNamespace(
        student=student,
        teacher=teacher,
        texts=texts,
        student_probabilities=student.predict(texts, verbose=0),
        teacher_probabilities=teacher.predict(texts, verbose=0),
    )


def choose_threshold(probabilities):
    """Return the midpoint of the widest gap between margins near the median, which rounding cannot cross."""
    margins = np.sort(compute_margins(probabilities))
    index = np.diff(margins)[40:60].argmax() + 40
    return margins[index : index + 2].mean()


@pytest.mark.parametrize("threshold", [0.0, 2.0])
def test_extreme_threshold_selects_one_model(threshold, parts):
    probabilities = zoo.cascade(parts.student, parts.teacher, threshold)(tf.constant(parts.texts))
    expected = parts.teacher_probabilities if threshold else parts.student_probabilities
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)


def test_low_margin_posts_are_deferred_after_loading_and_in_an_export(parts, tmp_path):
    threshold = choose_threshold(parts.student_probabilities)
    deferred_mask = compute_margins(parts.student_probabilities).numpy() < threshold
    expected = np.where(deferred_mask[:, None], parts.teacher_probabilities, parts.student_probabilities)
    assert np.abs(parts.student_probabilities - parts.teacher_probabilities).max(1).min() > 1e-3

    zoo.cascade(parts.student, parts.teacher, threshold).save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded.predict(parts.texts, verbose=0), expected, atol=1e-5)
    assert (loaded.student.name, loaded.teacher.name) == ("student", "bert_bigru")

    loaded.export(tmp_path / "1")
    scorer = SavedModelScorer(tmp_path / "1")
    for rows in slice(None), ~deferred_mask, np.flatnonzero(deferred_mask)[:1], []:
        np.testing.assert_allclose(scorer.predict(parts.texts[rows]), expected[rows], atol=1e-5)
    served = predict_with_cpp_loader(tmp_path / "1", [text.encode() for text in parts.texts])
    np.testing.assert_allclose(served, expected, atol=1e-5)


def test_cascade_rejects_different_labels_and_training(parts, tiny_model):
    with pytest.raises(InputError, match="same labels"):
        zoo.cascade(tiny_model("student", labels=["a", "b", "c"], buckets=11), parts.teacher, 0.1)
    with pytest.raises(InputError, match="cannot be trained"):
        zoo.cascade(parts.student, parts.teacher, 0.1).fit(["好"], [0])
