import numpy as np
import pytest
import tensorflow as tf

from zoo.layers.student import EvenWindows
from zoo.text.characters import CharacterIds, HashedBigrams, HashedNgrams


def test_each_post_follows_a_margin_and_ends_in_a_blank():
    ids, segment_ids, lengths = CharacterIds("ab", spare=1, margin=2, limit=3)(
        tf.constant(["ba", "", "a😀好b"])
    )
    assert ids.numpy().tolist() == [0, 0, 2, 1, 0, 0, 0, 0, 0, 0, 1, 3, 3, 0]
    assert segment_ids.numpy().tolist() == [-1, -1, 0, 0, 0, -1, -1, 1, -1, -1, 2, 2, 2, 2]
    assert lengths.numpy().tolist() == [3, 1, 4]


def test_ngrams_share_a_bucket_only_if_they_are_the_same():
    one, two, three = HashedNgrams(500_009)(tf.constant([1, 2, 3, 9, 2, 3, 2, 1, 2, 3])).numpy()
    assert one[2] == one[5] != one[1]
    assert two[2] == two[5] != two[6]
    assert three[2] == three[9] != three[5]


def test_a_post_is_divided_into_even_windows():
    posts = tf.constant([-1, 0, 0, 0, -1, 1, 1, 1, 1, 1, 1, 1, -1, 2])
    windows, lengths, post_indices = EvenWindows(3)(posts, tf.constant([3, 7, 1]))
    assert windows.numpy().tolist() == [-1, 0, 0, 0, -1, 1, 1, 2, 2, 3, 3, 3, -1, 4]
    assert lengths.numpy().tolist() == [3, 2, 2, 3, 1]
    assert post_indices.numpy().tolist() == [0, 1, 1, 1, 2]


@pytest.mark.slow
def test_last_characters_of_long_post_change_probabilities(tiny_model):
    first, second = tiny_model("student").predict(
        ["嗯" * 19_990 + end for end in ("开心", "失望")], verbose=0
    )
    assert np.abs(first - second).max() > 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["mixed_bfloat16", "mixed_float16"])
def test_learns_in_mixed_precision(precision, tiny_model, toy_posts):
    model = tiny_model("student", precision=precision, learning_rate=1e-2, buckets=1009)
    model.fit(*toy_posts, epochs=4, batch_size=8, verbose=0)
    predicted_labels = model.convert_precision().predict(toy_posts[0], verbose=0).argmax(1)
    assert np.array(model.labels)[predicted_labels].tolist() == toy_posts[1]


def test_hashed_bigrams_equal_second_order_of_hashed_ngrams():
    ids = tf.constant([1, 2, 3, 9, 2, 3])
    assert HashedBigrams(101)(ids).numpy().tolist() == HashedNgrams(101)(ids)[1].numpy().tolist()


@pytest.mark.slow
def test_student_with_small_max_length_reads_whole_post(tiny_model):
    model = tiny_model("student", max_length=8, bigram_buckets=101)
    first, second = model.predict(["嗯" * 20 + end for end in ("开心", "失望")], verbose=0)
    assert np.abs(first - second).max() > 1e-5
