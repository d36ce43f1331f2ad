"""The F1 and throughput of a cascade at each threshold."""

from typing import TypedDict

import numpy as np

from keras_senti.metrics.classification import compute_f1
from zoo.classifiers.cascade import compute_margins

# A coarse grid, so that the selection does not overfit the validation posts.
_DEFERRED_FRACTIONS = (0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75)
_TEACHER_ONLY_THRESHOLD = 2.0  # a margin is at most 1


class OperatingPoint(TypedDict):
    """A threshold and its validation result. `passed_on` is the fraction of posts deferred to the teacher."""

    threshold: float
    passed_on: float
    macro_f1: float
    points_lost: float
    posts_per_second: float


def combine_probabilities(
    student_probabilities: np.ndarray, teacher_probabilities: np.ndarray, threshold: float
) -> np.ndarray:
    """Return the probabilities of a cascade with `threshold`."""
    deferred_mask = compute_margins(student_probabilities).numpy() < threshold
    return np.where(deferred_mask[:, None], teacher_probabilities, student_probabilities)


def compute_operating_points(
    true_labels: np.ndarray,
    student_probabilities: np.ndarray,
    teacher_probabilities: np.ndarray,
    student_throughput: float,
    teacher_throughput: float,
) -> list[OperatingPoint]:
    """Return operating points from the student alone to the teacher alone, given their posts per second."""
    margins = compute_margins(student_probabilities).numpy()
    teacher_f1 = compute_f1(true_labels, teacher_probabilities)
    points: dict[float, OperatingPoint] = {}
    for threshold in [0.0, *np.quantile(margins, _DEFERRED_FRACTIONS).tolist(), _TEACHER_ONLY_THRESHOLD]:
        fraction = float(np.mean(margins < threshold))
        f1 = compute_f1(
            true_labels, combine_probabilities(student_probabilities, teacher_probabilities, threshold)
        )
        point: OperatingPoint = {
            "threshold": threshold,
            "passed_on": fraction,
            "macro_f1": f1,
            "points_lost": 100 * (teacher_f1 - f1),
            "posts_per_second": 1 / (1 / student_throughput + fraction / teacher_throughput),
        }
        points.setdefault(fraction, point)
    return list(points.values())


def select_operating_point(points: list[OperatingPoint], max_loss: float) -> OperatingPoint:
    """Return the fastest point within `max_loss`. One exists, since the teacher alone loses nothing."""
    return next(point for point in points if point["points_lost"] <= max_loss)
