"""What a comparison stores of one run."""

from typing import NotRequired, TypedDict

import numpy as np

from keras_senti.metrics.classification import get_predicted_labels


class RunResult(TypedDict):
    """The test predictions, validation F1 and costs. It has the validation key of its type of labels."""

    predicted: list[int] | list[list[int]]
    validation_macro_f1: NotRequired[float]
    validation_pair_f1: NotRequired[float]
    parameters: int
    training_seconds: float
    posts_per_second: float
    epochs: NotRequired[list[dict[str, float]]]


def build_run_result(
    test_probabilities: np.ndarray,
    validation_f1: float,
    parameter_count: int,
    training_seconds: float,
    posts_per_second: float,
) -> RunResult:
    """Return the result of a model or baseline."""
    result: RunResult = {
        "predicted": get_predicted_labels(test_probabilities).tolist(),
        "parameters": parameter_count,
        "training_seconds": training_seconds,
        "posts_per_second": posts_per_second,
    }
    if test_probabilities.ndim == 2:
        result["validation_macro_f1"] = validation_f1
    else:
        result["validation_pair_f1"] = validation_f1
    return result
