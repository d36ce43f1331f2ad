"""Logistic regression on cached sentence vectors, regularized toward a starting model and cross-validated."""

import dataclasses
from typing import Self

import numpy as np
from scipy import optimize, special

from keras_senti.metrics import classification
from keras_senti.metrics.calibration import convert_to_logits, fit_calibration

FOLD_COUNT = 5
# L2 penalties on the kernel, for vectors scaled to unit mean square norm. The first leaves only the bias.
PENALTIES = (1e4, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01)
_BIAS_PENALTY = 1.0
_LOG_SCALE_PENALTY = 4.0
# A trained model's class proportions count as this many labels against those of the new sample.
_PRIOR_POST_COUNT = 150
_MIN_GAIN = 1.5  # the gain in F1, in standard errors, that justifies replacing trained weights


@dataclasses.dataclass(frozen=True)
class EmbeddedPosts:
    """Labelled posts as the head sees them.

    Attributes:
        vectors: The result of `embed_texts`.
        initial_logits: The starting model's calibrated logits, which are zero under a new head.
        label_ids: The true class ids.
        fold_ids: The cross-validation fold of each post.
    """

    vectors: np.ndarray
    initial_logits: np.ndarray
    label_ids: np.ndarray
    fold_ids: np.ndarray

    @classmethod
    def from_probabilities(
        cls,
        vectors: np.ndarray,
        initial_probabilities: np.ndarray,
        label_ids: np.ndarray,
        fold_ids: np.ndarray,
    ) -> Self:
        """Return the posts, given the starting model's probabilities, which are uniform under a new head."""
        logits = convert_to_logits(initial_probabilities)
        return cls(vectors.astype(np.float64), logits - logits[:, :1], label_ids, fold_ids)

    def select_rows(self, rows: np.ndarray) -> Self:
        """Return the posts that `rows`, a boolean mask or an index array, selects."""
        return type(self)(*(array[rows] for array in vars(self).values()))

    def list_fold_masks(self) -> list[np.ndarray]:
        """Return one boolean mask per fold."""
        return [self.fold_ids == fold_id for fold_id in np.unique(self.fold_ids)]


@dataclasses.dataclass(frozen=True)
class LinearHead:
    """The logits `scale * initial_logits + vectors @ kernel + bias`."""

    scale: float
    kernel: np.ndarray
    bias: np.ndarray

    def compute_logits(self, posts: EmbeddedPosts) -> np.ndarray:
        """Return an array of shape `[post_count, class_count]`."""
        return self.scale * posts.initial_logits + posts.vectors @ self.kernel + self.bias


def select_head(posts: EmbeddedPosts) -> LinearHead | None:
    """Fit a calibrated head, whose penalty has the lowest cross-validated log loss.

    Returns:
        The head, or None if the starting model is trained and the head does not improve on it.
    """
    logits = np.empty((len(PENALTIES), *posts.initial_logits.shape))
    for mask in posts.list_fold_masks():
        held_out = posts.select_rows(mask)
        logits[:, mask] = [head.compute_logits(held_out) for head in _fit_path(posts.select_rows(~mask))]
    losses = [classification.compute_log_loss(posts.label_ids, special.softmax(each, 1)) for each in logits]
    best_index = int(np.argmin(losses))
    # On few posts argmax favors the largest class most, so the offsets are fitted at any class size.
    temperature, offsets = fit_calibration(posts.label_ids, logits[best_index], min_class_size=0)
    if posts.initial_logits.any():
        offsets *= len(posts.label_ids) / (len(posts.label_ids) + _PRIOR_POST_COUNT)
        if not is_improvement(
            posts.label_ids, logits[best_index] / temperature + offsets, posts.initial_logits
        ):
            return None
    head = _fit_path(posts, best_index + 1)[-1]
    return LinearHead(head.scale / temperature, head.kernel / temperature, head.bias / temperature + offsets)


def is_improvement(true_labels: np.ndarray, outputs: np.ndarray, initial_outputs: np.ndarray) -> bool:
    """Return whether `outputs` has a higher F1 beyond sampling noise. Both are logits or probabilities."""
    predictions = map(classification.get_predicted_labels, (outputs, initial_outputs))
    gain = classification.compute_paired_difference(true_labels, *predictions)
    low, high = gain["interval"]
    return gain["difference"] > _MIN_GAIN * (high - low) / (2 * 1.96)


def cross_validate_head(posts: EmbeddedPosts) -> np.ndarray:
    """Return out-of-fold probabilities. `select_head` is nested within each fold, to avoid leakage."""
    logits = posts.initial_logits.copy()
    for mask in posts.list_fold_masks():
        if head := select_head(posts.select_rows(~mask)):
            logits[mask] = head.compute_logits(posts.select_rows(mask))
    return special.softmax(logits, 1)


def _fit_path(posts: EmbeddedPosts, penalty_count: int = len(PENALTIES)) -> list[LinearHead]:
    """Return a head for each of the first penalties, each warm-started from the previous one.

    scikit-learn's logistic regression takes no per-row offset, which `initial_logits` is.
    """
    mean = posts.vectors.mean(0)
    norm = np.sqrt(np.square(posts.vectors - mean).sum(1).mean()) or 1.0
    features = np.column_stack([(posts.vectors - mean) / norm, np.ones(len(posts.vectors))])
    shape = features.shape[1], posts.initial_logits.shape[1]
    targets = np.eye(shape[1])[posts.label_ids]

    def compute_loss_and_gradient(parameters: np.ndarray, penalties: np.ndarray) -> tuple[float, np.ndarray]:
        scaled_logits = np.exp(parameters[-1]) * posts.initial_logits
        log_probabilities = special.log_softmax(scaled_logits + features @ parameters[:-1].reshape(shape), 1)
        residuals = np.exp(log_probabilities) - targets
        loss = penalties @ parameters**2 / 2 - np.vdot(targets, log_probabilities)
        return loss, np.append(
            features.T @ residuals, np.vdot(residuals, scaled_logits)
        ) + penalties * parameters

    heads, parameters = [], np.zeros(shape[0] * shape[1] + 1)
    for penalty in PENALTIES[:penalty_count]:
        penalties = np.repeat(
            [penalty, _BIAS_PENALTY, _LOG_SCALE_PENALTY], [len(mean) * shape[1], shape[1], 1]
        )
        parameters = optimize.minimize(
            compute_loss_and_gradient, parameters, (penalties,), "L-BFGS-B", jac=True, options={"ftol": 1e-6}
        ).x
        weights = parameters[:-1].reshape(shape)
        kernel = weights[:-1] / norm
        heads.append(LinearHead(float(np.exp(parameters[-1])), kernel, weights[-1] - mean @ kernel))
    return heads
