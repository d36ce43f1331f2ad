"""The declaration of a corpus (`Card`, `Config`) and its loaded form (`Corpus`)."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from data_builders.errors import InputError
from data_builders.io.downloads import DATA_VARIABLE, Download, list_search_paths

BINARY = ["negative", "positive"]
NO_LICENCE = "Its publishers state no licence. Use it for research, and ask them before any other use."

Splits = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Corpus:
    """A loaded corpus.

    Attributes:
        labels: The class names, in id order.
        splits: Frames of `text` and `label` (a class name), under `train`, `validation` and `test`.
        aspects: If not empty, each `label` is a tuple with one class name per aspect.
    """

    labels: list[str]
    splits: Splits
    aspects: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Config:
    """One variant of a corpus.

    Args:
        description: A phrase for `keras-senti datasets`.
        labels: The class names, in id order.
        read: Returns the splits. It takes the path of `own_file` if that is set, and otherwise no argument.
        downloads: The public files that `read` uses.
        own_file: The name of a file that the user must supply.
    """

    description: str
    labels: Sequence[str]
    read: Callable[..., Splits]
    downloads: list[Download] = field(default_factory=list)
    own_file: str | None = None


@dataclass(frozen=True)
class Card:
    """A corpus's provenance and configs.

    Args:
        name: The name that commands and `tfds.load` accept.
        description: One sentence, which credits the annotators.
        homepage: The publisher's URL.
        citation: A BibTeX entry.
        terms: The terms of use.
        configs: The configs by name. The first is the default.
        aspects: The aspect names, for a corpus with one label per aspect.
    """

    name: str
    description: str
    homepage: str
    citation: str
    terms: str
    configs: dict[str, Config]
    aspects: list[str] = field(default_factory=list)

    def find_user_file(self, config: str, folder: str | os.PathLike[str] | None = None) -> Path | None:
        """Return the user-supplied file for `config`, or None if the config requires none."""
        name = self.configs[config].own_file
        if name is None:
            if folder is not None:
                raise InputError(
                    f"{self.name}/{config} is read from its published files, so it takes no folder. Choose a "
                    f"config named full, or set {DATA_VARIABLE} to a directory that contains {self.name}/."
                )
            return None
        if folder is None:
            candidates = list_search_paths(f"{self.name}/{name}")
        else:
            candidates = [Path(folder).expanduser() / name, Path(folder).expanduser()]
        for candidate in candidates:
            if candidate.is_file():
                return candidate
        raise InputError(
            f"{self.name}/{config} needs {name}, which is not downloaded for you. Get it from "
            f"{self.homepage} and put it in {candidates[0].parent}, or set {DATA_VARIABLE} to a "
            f"directory that contains {self.name}/{name} (in Python, set `folder` to the file's directory)."
        )


def misc_citation(key: str, author: str, title: str, year: int, url: str) -> str:
    """Format a BibTeX `@misc` entry, for a corpus that has a web page and no paper.

    Args:
        key: The citation key.
        author: A person or an organization.
        title: The title of the corpus or task.
        year: The year of publication.
        url: The homepage.

    Returns:
        The entry.

    Example:
        >>> misc_citation("toy", "Example Lab", "Toy", 2024, "https://example.com").splitlines()[0]
        '@misc{toy,'
    """
    fields = {"author": f"{{{author}}}", "title": title, "year": year, "url": url}
    return (
        f"@misc{{{key},\n" + ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items()) + "\n}"
    )
