"""Prediction, sentence vectors and cloning."""

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import zoo
from data_builders.errors import InputError

pytestmark = pytest.mark.slow
WINDOWS = ["今天电影开心", "天气服务失望", "一般"]
POSTS = ["今天", "", "".join(WINDOWS)]


@pytest.fixture(scope="module")
def model(tiny_model):
    """A model whose windows have six tokens."""
    return tiny_model("bert", max_length=8)


@pytest.fixture(scope="module")
def expected(model):
    """The probabilities of `POSTS`, computed from single windows."""
    first, second, *windows = model.predict([*POSTS[:2], *WINDOWS], verbose=0, truncate=True)
    long_post = np.average(windows, axis=0, weights=list(map(len, WINDOWS)))
    assert np.abs(long_post - windows[0]).max() > 1e-3
    return np.array([first, second, long_post])


def test_predict_reads_whole_posts_from_every_container(model, expected):
    authors = ["开心"] * 3
    for posts in (
        POSTS,
        pd.Series(["今天", None, POSTS[2]]),
        ["今\ud83d天", float("nan"), POSTS[2].encode()],
        pd.DataFrame({"text": POSTS}),
        {"author": authors, "text": POSTS},
        tf.data.Dataset.from_tensor_slices(POSTS).batch(2),
        tf.data.Dataset.from_tensor_slices({"author": authors, "text": POSTS}).batch(2),
    ):
        assert_allclose(model.predict(posts, verbose=0), expected, atol=1e-6)
    assert_allclose(model.predict("今天", verbose=0), expected[:1], atol=1e-6)
    assert model.predict([], verbose=0).shape == (0, 3)


def test_call_and_evaluate_read_whole_posts(model, expected):
    assert_allclose(model(tf.constant(POSTS)), expected, atol=1e-6)
    assert_allclose(
        model({"author": tf.constant(["a"] * 3), "text": tf.constant(POSTS)}), expected, atol=1e-6
    )
    loss, _ = model.evaluate(POSTS, [0, 1, 2], verbose=0)
    assert loss == pytest.approx(-np.log(expected.diagonal()).mean(), rel=1e-5)


def test_truncate_reads_the_first_window(model):
    assert_allclose(model.predict(POSTS[2:], verbose=0, truncate=True), model.predict(WINDOWS[:1], verbose=0))


def test_find_truncated_posts_counts_tokens_after_cleaning(model):
    posts = ["今天电影开心", "今天电影开心!", "今天 http://t.cn/abcdefgh", ""]
    assert model.find_truncated_posts(posts).tolist() == [False, True, False, False]
    assert model.find_truncated_posts([]).shape == (0,)


def test_predict_rejects_features_without_text_and_unbatched_datasets(model):
    with pytest.raises(InputError, match="No feature named 'text' among author, content"):
        model.predict(tf.data.Dataset.from_tensors({"author": ["a"], "content": ["b"]}))
    with pytest.raises(InputError, match="not batched"):
        model.predict(tf.data.Dataset.from_tensor_slices(POSTS))


def test_head_maps_sentence_vectors_to_logits(model, expected):
    vectors = model.embed_texts([*POSTS, *WINDOWS])
    assert vectors.shape == (6, 16)
    assert_allclose(keras.ops.softmax(model.get_head()(vectors[:2])), expected[:2], atol=1e-6)
    assert_allclose(vectors[2], np.average(vectors[3:], axis=0, weights=list(map(len, WINDOWS))), atol=1e-6)


def test_student_has_one_sentence_vector_per_post(tiny_model):
    student, posts = tiny_model("student"), ["今天开心" * 100, "失望"]
    logits = student.get_head()(student.embed_texts(posts))  # the n-gram logits of a new student are zero
    assert_allclose(keras.ops.softmax(logits), student.predict(posts, verbose=0), atol=1e-6)


def test_mixture_has_sentence_vectors_but_no_single_head(tiny_model):
    mixture = tiny_model("bert_text_level_gcn")
    assert mixture.get_head() is None
    assert mixture.embed_texts(POSTS).shape == (3, 32)


def test_clone_model_keeps_the_class_and_record_with_new_weights(model, expected):
    clone = keras.models.clone_model(model)
    assert isinstance(clone, zoo.Classifier)
    assert clone.record == model.record
    assert clone.record.options is not model.record.options
    assert clone.recipe_optimizer not in (None, model.recipe_optimizer)
    assert not np.array_equal(clone.get_head().kernel, model.get_head().kernel)
    clone.set_weights(model.get_weights())
    assert_allclose(clone(tf.constant(POSTS)), expected, atol=1e-6)
