"""Listing the public corpora and the availability of their files."""

import pandas as pd

from data_builders.corpora import CARDS
from data_builders.corpora.corpus import Card, Config
from data_builders.io.downloads import list_search_paths


def datasets() -> pd.DataFrame:
    """List the public corpora, without reading or downloading any.

    Returns:
        One row per config: its shortest `name`, `corpus`, `config`, `description`, `labels`, `aspects`,
        `files` ("on disk", "to download" or "you supply"), `homepage`, `terms` and `citation`.

    Example:
        >>> datasets().set_index("name").at["ncov2020", "labels"]
        ['negative', 'neutral', 'positive']
    """
    return pd.DataFrame(
        {
            "name": f"{card.name}/{key}" if index else card.name,
            "corpus": card.name,
            "config": key,
            "description": config.description,
            "labels": list(config.labels),
            "aspects": list(card.aspects),
            "files": _describe_availability(card, config),
            "homepage": card.homepage,
            "terms": card.terms,
            "citation": card.citation,
        }
        for card in CARDS.values()
        for index, (key, config) in enumerate(card.configs.items())
    )


def _describe_availability(card: Card, config: Config) -> str:
    if config.own_file:
        is_supplied = any(path.is_file() for path in list_search_paths(f"{card.name}/{config.own_file}"))
        return "on disk" if is_supplied else "you supply"
    return "on disk" if all(file.find_local_path() for file in config.downloads) else "to download"
