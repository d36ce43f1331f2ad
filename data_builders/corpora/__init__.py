"""Public corpora as DataFrames. The TFDS builders in `builders` serve the same rows."""

import os

from data_builders.corpora import (
    bdci2018_car,
    chnsenticorp,
    ncov2020,
    smp2020_ewect,
    weibo2018,
    weibo_senti_100k,
)
from data_builders.corpora.corpus import Card, Corpus
from data_builders.errors import make_unknown_name_error

__all__ = ["CARDS", "Corpus", "list_names", "load", "resolve"]

CARDS: dict[str, Card] = {
    module.CARD.name: module.CARD
    for module in (ncov2020, smp2020_ewect, weibo2018, weibo_senti_100k, chnsenticorp, bdci2018_car)
}


def list_names() -> list[str]:
    """Return every name that `load` accepts: `corpus`, which means its first config, and `corpus/config`."""
    return [
        name
        for card in CARDS.values()
        for name in (card.name, *(f"{card.name}/{config}" for config in card.configs))
    ]


def resolve(name: str) -> tuple[Card, str]:
    """Return the card and the config name that `name` refers to."""
    if name not in list_names():
        raise make_unknown_name_error("corpus", name, list_names())
    corpus, _, config_name = name.partition("/")
    return CARDS[corpus], config_name or next(iter(CARDS[corpus].configs))


def load(name: str, folder: str | os.PathLike[str] | None = None) -> Corpus:
    """Load a corpus, downloading its files if necessary.

    Args:
        name: A corpus such as `ncov2020`, or a config such as `smp2020_ewect/virus`.
        folder: For a `full` config, the user-supplied file or its directory.

    Returns:
        The labels, the splits and the aspects.

    Raises:
        InputError: If `name` is unknown, or a file is missing, modified or cannot be downloaded.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("weibo_senti_100k.csv").write_text("label,review\\n1,真好\\n0,太累", encoding="utf-8")
        >>> load("weibo_senti_100k/full", folder=".").labels
        ['negative', 'positive']
    """
    card, config_name = resolve(name)
    config = card.configs[config_name]
    user_file = card.find_user_file(config_name, folder)
    splits = config.read(user_file) if user_file else config.read()
    return Corpus(list(config.labels), splits, list(card.aspects))
