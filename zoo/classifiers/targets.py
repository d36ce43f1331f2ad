"""Conversion of users' labels to class ids, by one rule for arrays and datasets.

Strings are label names. Numbers are names or class ids, whichever interpretation is valid; if that is
ambiguous, the caller must choose with `label_encoding`.
"""

from collections.abc import Collection, Sequence
from typing import Literal, get_args

import numpy as np
import pandas as pd
import tensorflow as tf

from data_builders.errors import InputError, make_unknown_name_error
from zoo.lookup import create_lookup_table

LabelEncoding = Literal["auto", "ids", "names"]
_MAX_INSPECTED_POSTS = 100_000  # of a dataset, which may be infinite
_MAX_INSPECTED_DISTRIBUTIONS = 1_000


class TargetEncoder:
    """Encodes the targets of one `fit` or `evaluate` call.

    The first numeric labels that it receives determine the encoding of later ones, so that validation labels
    and `class_weight` keys are interpreted as the training labels were.

    Args:
        labels: The model's label names, in class-id order.
        output_rank: The rank of the model's output. Targets of this rank are one-hot or soft distributions.
        encoding: How to interpret numbers.
    """

    def __init__(self, labels: Sequence[str], output_rank: int, encoding: LabelEncoding) -> None:
        if encoding not in get_args(LabelEncoding):
            raise make_unknown_name_error("label_encoding", encoding, get_args(LabelEncoding))
        self.labels, self.output_rank, self.encoding = list(labels), output_rank, encoding

    def encode_array(self, targets: np.ndarray) -> np.ndarray:
        """Return int64 class ids in the shape of `targets`. Distributions are returned unchanged."""
        if self._is_distribution(targets.shape):
            _reject_multi_hot(targets)
            return targets
        codes, values = pd.factorize(targets.reshape(-1), use_na_sentinel=False)
        self._resolve_encoding([value for value in values if not isinstance(value, str | bytes)])
        ids = np.array([self._get_class_id(value) for value in values], np.int64)[codes]
        return ids.reshape(targets.shape[: self.output_rank - 1])

    def encode_dataset(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """Return the `(text, label[, weight])` dataset with class ids in place of label names."""
        spec = dataset.element_spec[1]
        if spec.dtype != tf.string:
            if self.encoding == "auto":
                self._inspect_dataset(dataset)
            if self.encoding != "names" or self._is_distribution(spec.shape):
                return dataset
        table = create_lookup_table(self.labels, range(len(self.labels)), -1)

        def look_up_ids(text: tf.Tensor, names: tf.Tensor, *weights: tf.Tensor) -> tuple[tf.Tensor, ...]:
            ids = table.lookup(names if spec.dtype == tf.string else tf.as_string(tf.cast(names, tf.int64)))
            tf.debugging.assert_non_negative(ids, f"A label is not one of {', '.join(self.labels)}.")
            return text, ids, *weights

        return dataset.map(tf.autograph.experimental.do_not_convert(look_up_ids))

    def _is_distribution(self, shape: Sequence[int | None]) -> bool:
        return len(shape) == self.output_rank and shape[-1] != 1

    def _inspect_dataset(self, dataset: tf.data.Dataset) -> None:
        """Resolve the encoding from as many batches as it takes to see every class."""
        values: set[float] = set()
        post_count = 0
        for _, targets, *_ in dataset.as_numpy_iterator():
            post_count += len(targets)
            if self._is_distribution(targets.shape):
                _reject_multi_hot(targets)
                is_complete = post_count >= _MAX_INSPECTED_DISTRIBUTIONS
            else:
                values.update(np.unique(targets).tolist())
                is_complete = len(values) >= len(self.labels) or post_count >= _MAX_INSPECTED_POSTS
            if is_complete:
                break
        self._resolve_encoding(values)
        for value in values:
            self._get_class_id(value)

    def _resolve_encoding(self, numbers: Collection[float]) -> None:
        if self.encoding != "auto" or not numbers:
            return
        are_names = all(_format_label(number) in self.labels for number in numbers)
        are_ids = all(self._is_class_id(number) for number in numbers)
        if are_names and are_ids:
            is_ambiguous = any(self.labels[int(number)] != _format_label(number) for number in numbers)
        else:
            # The codes 0 and 1 for three classes, for example, are probably another corpus's two classes.
            is_ambiguous = are_ids and 1 < len(numbers) == max(numbers) + 1 < len(self.labels)
        if is_ambiguous:
            codes = sorted(map(int, numbers))
            raise InputError(
                f"The label codes {', '.join(map(str, codes))} are ambiguous: as class ids they would mean "
                f"{', '.join(self.labels[code] for code in codes)}. Pass the label names "
                f'({", ".join(self.labels)}) as strings, or label_encoding="ids".'
            )
        self.encoding = "names" if are_names else "ids"

    def _is_class_id(self, number: float) -> bool:
        return not pd.isna(number) and number in range(len(self.labels))

    def _get_class_id(self, value: str | bytes | float) -> int:
        name = _format_label(value)
        if isinstance(value, str | bytes) or self.encoding == "names":
            if name not in self.labels:
                raise make_unknown_name_error("label", name, self.labels)
            return self.labels.index(name)
        if not self._is_class_id(value):
            max_id, names = len(self.labels) - 1, ", ".join(self.labels)
            raise InputError(f"Label {name} is not a class id. Use 0 to {max_id}, or {names}.")
        return int(value)


def _format_label(value: object) -> str:
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def _reject_multi_hot(targets: np.ndarray) -> None:
    if ((targets == 1).sum(axis=-1) > 1).any():
        raise InputError(
            "The targets are multi-hot, but this model ends in a softmax and gives a post one label. "
            "For multi-label classification, add a sigmoid layer to zoo.get_backbone()."
        )
