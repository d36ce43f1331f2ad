import numpy as np
import pytest
from scipy.special import softmax

from keras_senti.training.linear_head import FOLD_COUNT, EmbeddedPosts, cross_validate_head, select_head


def sample_posts(post_count, signal=1.0, initial_offsets=None, hidden_size=20):
    """Return posts whose true logits are `signal` times their first three features.

    With `initial_offsets`, the starting model has the true logits plus those. Otherwise its head is new.
    """
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(post_count, hidden_size))
    logits = 2 * signal * vectors[:, :3]
    label_ids = (logits + generator.gumbel(size=logits.shape)).argmax(1)
    initial_logits = 0 * logits if initial_offsets is None else logits + initial_offsets
    fold_ids = np.arange(post_count) % FOLD_COUNT
    return EmbeddedPosts.from_probabilities(50 * vectors + 7, softmax(initial_logits, 1), label_ids, fold_ids)


def test_cross_validated_accuracy_predicts_accuracy_on_new_posts():
    posts, training_mask = sample_posts(5200), np.arange(5200) < 200
    train, test = posts.select_rows(training_mask), posts.select_rows(~training_mask)
    accuracy = np.mean(select_head(train).compute_logits(test).argmax(1) == test.label_ids)
    assert accuracy > 0.68
    assert np.mean(cross_validate_head(train).argmax(1) == train.label_ids) == pytest.approx(
        accuracy, abs=0.07
    )


def test_cross_validated_accuracy_is_at_chance_for_random_labels():
    posts = sample_posts(150, signal=0, hidden_size=200)  # a head can fit any labels of these posts
    assert np.mean(cross_validate_head(posts).argmax(1) == posts.label_ids) < 0.43


def test_optimal_starting_model_is_kept():
    assert select_head(sample_posts(150, initial_offsets=[0, 0, 0])) is None


def test_adaptation_corrects_shifted_class_proportions():
    posts = sample_posts(3300, initial_offsets=[3, 0, 0])
    head = select_head(posts.select_rows(np.arange(3300) < 300))
    assert np.mean(posts.initial_logits.argmax(1) == 0) > 0.6
    assert np.mean(head.compute_logits(posts).argmax(1) == 0) == pytest.approx(1 / 3, abs=0.06)
