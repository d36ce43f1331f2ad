"""One rule for label codes, in arrays and in datasets."""

import numpy as np
import pytest
import tensorflow as tf

from data_builders.errors import InputError
from zoo.classifiers.targets import TargetEncoder

POLARITIES = ["negative", "neutral", "positive"]
SIGNS = ["-1", "0", "1"]


def encode_from_array(encoder, values):
    return encoder.encode_array(np.array(values)).tolist()


def encode_from_dataset(encoder, values):
    dataset = tf.data.Dataset.from_tensor_slices(([""] * len(values), values)).batch(1)
    return [int(ids[0]) for _, ids in encoder.encode_dataset(dataset)]


@pytest.fixture(params=[encode_from_array, encode_from_dataset])
def encode(request):
    return lambda labels, values, encoding="auto": request.param(TargetEncoder(labels, 2, encoding), values)


@pytest.mark.parametrize(
    ("labels", "values", "expected"),
    [
        (POLARITIES, ["positive", "negative"], [2, 0]),
        (POLARITIES, [0, 0, 1, 2], [0, 0, 1, 2]),
        (POLARITIES, [2.0, 0.0], [2, 0]),
        (SIGNS, [1, 0, -1], [2, 1, 0]),
        (SIGNS, [1.0, -1.0], [2, 0]),
        (SIGNS, ["1", "0"], [2, 1]),
        (SIGNS, [0, 1, 2], [0, 1, 2]),
        (["0", "1", "2"], [1, 0], [1, 0]),
        (["bad", "good"], [True, False], [1, 0]),
    ],
)
def test_unambiguous_labels_are_encoded(encode, labels, values, expected):
    assert encode(labels, values) == expected


@pytest.mark.parametrize(
    ("labels", "values", "message"),
    [
        (POLARITIES, [0, 0, 1], "0, 1 are ambiguous: as class ids they would mean negative, neutral"),
        (SIGNS, [0, 1], "ambiguous"),
        (["1", "2", "3"], [1, 2], "ambiguous"),
        (POLARITIES, [-1, 0], "-1 is not a class id"),
        (POLARITIES, [0.5, 2.0], "0.5 is not a class id"),
    ],
)
def test_ambiguous_or_invalid_codes_are_rejected(encode, labels, values, message):
    with pytest.raises(InputError, match=message):
        encode(labels, values)


def test_label_encoding_resolves_the_ambiguity(encode):
    assert encode(SIGNS, [0, 1], "ids") == [0, 1]
    assert encode(SIGNS, [0, 1], "names") == [1, 2]


def test_validation_labels_follow_the_training_labels():
    encoder = TargetEncoder(SIGNS, 2, "auto")
    encode_from_array(encoder, [-1, 0, 1])
    assert encode_from_dataset(encoder, [0, 1]) == [1, 2]


def test_misspelled_and_missing_labels_are_rejected():
    with pytest.raises(InputError, match="Did you mean positive"):
        encode_from_array(TargetEncoder(POLARITIES, 2, "auto"), ["postive"])
    with pytest.raises(InputError, match="nan is not a class id"):
        encode_from_array(TargetEncoder(POLARITIES, 2, "auto"), [0, np.nan])
