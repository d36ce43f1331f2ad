"""The pretrained models. Each has a model card in this directory.

`zoo.pretrained` is the function below: `zoo` imports it over this package's name.
"""

from collections.abc import Sequence
from pathlib import Path

from data_builders.errors import make_unknown_name_error
from zoo.classifiers.classifier import Classifier
from zoo.classifiers.heads import replace_head
from zoo.loading import load


def pretrained(name: str = "weibo_polarity", labels: Sequence[str] | None = None) -> Classifier:
    """Load a pretrained model from the package. It needs no network.

    Args:
        name: `weibo_polarity` or `weibo_emotion`.
        labels: Class names for a new, untrained head on the same body. By default the head is kept.

    Returns:
        A compiled model, so that `fit` continues from its weights.

    Raises:
        InputError: If `name` is unknown, or `labels` is not a list of two or more distinct names.

    Example:
        >>> model = pretrained("weibo_polarity")
        >>> model.labels[model.predict(["没让我失望"], verbose=0).argmax()]
        'positive'
    """
    directory = Path(__file__).parent
    names = sorted(card.stem for card in directory.glob("*.md"))
    if name not in names:
        raise make_unknown_name_error("pretrained model", name, names)
    model = load(directory / f"{name}.keras")
    return model if labels is None or list(labels) == model.labels else replace_head(model, labels)
