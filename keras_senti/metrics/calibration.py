"""Temperature scaling and per-class offsets, fitted on validation posts."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import optimize, special

from keras_senti.metrics.classification import compute_log_loss

if TYPE_CHECKING:
    import keras

_MIN_CLASS_SIZE_FOR_OFFSETS = 100  # below this post count, a class proportion is too noisy to match
_ARGMAX_TEMPERATURE = 0.1  # of the softmax that stands in for argmax while offsets are fitted


class Calibration(NamedTuple):
    """The parameters of `softmax(logits / temperature + offsets)`."""

    temperature: float
    offsets: np.ndarray

    def compute_probabilities(self, logits: np.ndarray) -> np.ndarray:
        """Return the calibrated probabilities of `logits`."""
        return special.softmax(logits / self.temperature + self.offsets, axis=-1)


def convert_to_logits(probabilities: np.ndarray) -> np.ndarray:
    """Return float64 log probabilities, which are logits up to a constant per post."""
    return np.log(np.maximum(probabilities.astype(np.float64), 1e-30))


def fit_calibration(
    true_labels: np.ndarray, logits: np.ndarray, min_class_size: int = _MIN_CLASS_SIZE_FOR_OFFSETS
) -> Calibration:
    """Fit a temperature that matches confidence to accuracy, and offsets that match label frequencies.

    Without offsets, argmax overcounts the largest class. They are zero if a class has fewer than
    `min_class_size` posts. Aspect labels are fitted together.
    """
    true_labels = true_labels.ravel()
    logits = logits.reshape(len(true_labels), -1)
    temperature = _fit_temperature(true_labels, logits)
    class_sizes = np.bincount(true_labels, minlength=logits.shape[1])
    if class_sizes.min() < min_class_size:
        return Calibration(temperature, np.zeros(len(class_sizes)))
    return Calibration(temperature, _fit_offsets(class_sizes / len(true_labels), logits / temperature))


def calibrate_model(model: keras.Model, true_labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Calibrate `model` in place from its uncalibrated `probabilities`, and return the calibrated ones."""
    logits = convert_to_logits(probabilities)
    calibration = fit_calibration(true_labels, logits)
    model.get_layer("probabilities").set_weights([np.array(calibration.temperature), calibration.offsets])
    return calibration.compute_probabilities(logits)


def _fit_temperature(true_labels: np.ndarray, logits: np.ndarray) -> float:
    def compute_loss(log_temperature: float) -> float:
        # The weak prior at temperature 1 keeps a few correctly classified posts from implying certainty.
        probabilities = special.softmax(logits / np.exp(log_temperature), axis=1)
        return compute_log_loss(true_labels, probabilities) + log_temperature**2 / len(true_labels)

    return float(np.exp(optimize.minimize_scalar(compute_loss, bounds=(-2, 3), method="bounded").x))


def _fit_offsets(proportions: np.ndarray, logits: np.ndarray) -> np.ndarray:
    def compute_loss(offsets: np.ndarray) -> float:
        # Convex. Its gradient is the smoothed predicted proportions minus the true `proportions`.
        soft_maxima = _ARGMAX_TEMPERATURE * special.logsumexp(
            (logits + offsets) / _ARGMAX_TEMPERATURE, axis=1
        )
        return soft_maxima.mean() - proportions @ offsets

    bounds = [(-1, 1)] * len(proportions)
    offsets = optimize.minimize(compute_loss, np.zeros_like(proportions), bounds=bounds).x
    return offsets - offsets.mean()
