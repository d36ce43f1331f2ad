"""The record of a training run's progress."""

import dataclasses


@dataclasses.dataclass
class History:
    """The losses and metrics so far. Checkpoints store these fields by name.

    Attributes:
        losses: The training loss of each step.
        epochs: The validation F1 and log loss of each epoch.
        seconds: The duration of the training steps, without validation.
    """

    losses: list[float] = dataclasses.field(default_factory=list)
    epochs: list[dict[str, float]] = dataclasses.field(default_factory=list)
    seconds: float = 0.0

    @property
    def f1_name(self) -> str:
        """The key of the validation F1 in `epochs`."""
        return next(iter(self.epochs[0]))

    @property
    def best_epoch(self) -> int:
        """The epoch, from 1, with the highest F1 and then the lowest loss, or 0 if none has run."""
        ranks = [(epoch[self.f1_name], -epoch["loss"]) for epoch in self.epochs]
        return ranks.index(max(ranks)) + 1 if ranks else 0
