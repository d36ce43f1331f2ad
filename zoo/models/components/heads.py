"""The output layer that the models share."""

from keras import KerasTensor, layers

from zoo.options import Options


def compute_logits(
    features: KerasTensor, options: Options, name: str = "scores", logit_count: int | None = None
) -> KerasTensor:
    """Apply dropout and a dense layer with `logit_count` outputs; by default, one per label."""
    dropped = layers.Dropout(options.dropout)(features)
    return layers.Dense(logit_count or len(options.labels), name=name)(dropped)
