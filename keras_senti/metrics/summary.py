"""The metrics of either type of model: one label per post, or one per aspect."""

from collections.abc import Sequence

import numpy as np

from keras_senti.metrics import aspect_classification, classification

type Metrics = classification.ClassificationMetrics | aspect_classification.AspectMetrics


def summarize_predictions(
    true_labels: np.ndarray, probabilities: np.ndarray, labels: Sequence[str], aspects: Sequence[str]
) -> Metrics:
    """Return aspect metrics if there are `aspects`, and classification metrics otherwise."""
    if aspects:
        return aspect_classification.summarize_metrics(true_labels, probabilities, labels, aspects)
    return classification.summarize_metrics(true_labels, probabilities, labels)
