"""Loading the posts of a report, a sample or a topic model."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from data_builders.errors import make_unknown_name_error
from data_builders.io.cells import normalize_header
from data_builders.posts import Paths, PostReader, ReadOptions


def load_posts(
    source: Paths | pd.DataFrame, options: ReadOptions, exclude: Iterable[object] = ()
) -> pd.DataFrame:
    """Read `source` as `read_posts` does.

    Args:
        source: Files, directories or a DataFrame.
        options: Overrides for column detection and time parsing.
        exclude: The values of the command's other options. Those that are paths are skipped in directories.
    """
    excluded_paths = [Path(value) for value in exclude if isinstance(value, str | os.PathLike)]
    return PostReader(source, options, exclude=excluded_paths).read_frame()


def get_column(posts: pd.DataFrame, name: str) -> str:
    """Return the column called `name`, ignoring case, character width and punctuation if necessary."""
    if name in posts:
        return name
    for column in posts:
        if normalize_header(str(column)) == normalize_header(name):
            return column
    raise make_unknown_name_error("column", name, map(str, posts))
