"""The Keras model class of the models that label each aspect of a post."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from data_builders.errors import InputError, make_unknown_name_error
from zoo.classifiers.classifier import Classifier
from zoo.classifiers.trainable import Batch
from zoo.layers.inspection import find_layers
from zoo.text.pairs import SentencePairs


@keras.saving.register_keras_serializable("zoo")
class FocalLoss(keras.losses.Loss):
    """`-(1 - p) ** gamma * log(p)`, where `p` is the probability of the true class id.

    It is computed from the logits. Keras's focal loss clips `p`, so a confident error has no gradient there.
    """

    def __init__(self, gamma: float = 2.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.gamma = gamma

    def call(self, class_ids: tf.Tensor, probabilities: tf.Tensor) -> tf.Tensor:
        cross_entropy = keras.ops.sparse_categorical_crossentropy(class_ids, probabilities)
        return tf.maximum(1 - tf.exp(-cross_entropy), 1e-7) ** self.gamma * cross_entropy

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"gamma": self.gamma}


@keras.saving.register_keras_serializable("zoo")
class AspectClassifier(Classifier):
    """A classifier with outputs of shape `[post_count, aspect_count, class_count]`. Class 0 means no mention.

    In `fit` and `evaluate`, `y` has one row of labels per post, or is a DataFrame with one column per aspect,
    or a list of dicts such as `{"价格": "negative"}`.
    """

    @property
    def aspects(self) -> list[str]:
        return list(self.record.options["aspects"])

    @property
    def batch_tokens(self) -> int:
        # A pair model reads each post once per aspect.
        return super().batch_tokens // (len(self.aspects) if find_layers(self, SentencePairs) else 1)

    def create_recipe_loss(self) -> keras.Loss:
        return FocalLoss(self.record.options["focal_gamma"])

    def _tabulate_targets(self, y: Any) -> np.ndarray:
        unmentioned = self.labels[0]
        if isinstance(y, pd.DataFrame):
            if missing_aspects := [aspect for aspect in self.aspects if aspect not in y]:
                raise InputError(f"y has no column for the aspect {missing_aspects[0]}.")
            y = y[self.aspects].astype(object).fillna(unmentioned)
        elif (rows := list(y)) and isinstance(rows[0], Mapping):
            for aspect in {aspect for row in rows for aspect in row} - set(self.aspects):
                raise make_unknown_name_error("aspect", aspect, self.aspects)
            y = [[row.get(aspect, unmentioned) for aspect in self.aspects] for row in rows]
        table = np.array(y.tolist() if isinstance(y, pd.Series) else y)
        if table.shape[1:2] != (len(self.aspects),):
            raise InputError(
                f"y needs a label for each of the {len(self.aspects)} aspects of each post, "
                f"but has shape {table.shape}. Pass rows of labels, or dicts from aspect to label."
            )
        return table

    def fit(self, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        """Train as `Classifier.fit` does, but with `sample_weight` in place of `class_weight`."""
        if kwargs.get("class_weight"):  # Keras would interpret each post's row of labels as one-hot
            raise InputError(
                "class_weight needs one label per post. Pass sample_weight, with one column per aspect."
            )
        return super().fit(*args, **kwargs)

    def train_step(self, data: Batch) -> dict[str, tf.Tensor]:
        x, y, weights = _broadcast_sample_weight(data)
        if not (pair_layers := find_layers(self, SentencePairs)):
            return self._update_weights(x, y, weights)
        mention_mask = y != 0 if len(y.shape) == 2 else y[:, :, 0] < 1
        pair_mask, pair_weights = pair_layers[0].sample_pairs(
            mention_mask, self.record.options["unmentioned_share"]
        )
        return self._update_weights(x, y, weights * pair_weights, pair_mask=pair_mask)

    def test_step(self, data: Batch) -> dict[str, tf.Tensor]:
        return super().test_step(_broadcast_sample_weight(data))


def _broadcast_sample_weight(data: Batch) -> Batch:
    """Return `(x, y, sample_weight)` with weights of shape `[post_count, aspect_count]`."""
    x, y, weights = keras.utils.unpack_x_y_sample_weight(data)
    ones = tf.ones(tf.shape(y)[:2])
    if weights is None:
        return x, y, ones
    return x, y, ones * tf.cast(weights if len(weights.shape) == 2 else weights[:, None], tf.float32)
