"""Reading labelled posts from a corpus or from the user's files."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import pandas as pd

from data_builders import corpora
from data_builders.aspects import opinions
from data_builders.auxiliary_inputs import read_table
from data_builders.coders import resolve_labels, tabulate_label_columns
from data_builders.errors import InputError
from data_builders.labels import normalize_labels
from data_builders.posts import PostReader, ReadOptions

type DataPaths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_SHEET_KEY = "k[0-9a-f]{12}(?:-u?[0-9]+)?"  # the `key` column that `sample` writes


def convert_to_paths(data: DataPaths) -> list[str]:
    """Return one path or corpus name, or several, as a list of strings."""
    return [os.fspath(path) for path in ([data] if isinstance(data, str | os.PathLike) else data)]


@dataclasses.dataclass(frozen=True)
class DataSource:
    """Where labelled posts are and how they are read. `run.json` stores it under `data`.

    Attributes:
        paths: Files and directories, or a corpus name and optionally the directory of the user's copy.
        text: The text column, or None to detect it.
        label: The label column, or None to detect it.
        label_map: New names for the labels in the files.
        limit: The maximum number of training posts.
        repair_texts: As in `ReadOptions`. It is false for the runs of release 0.3.0, which also merged no
            coders.
    """

    paths: list[str]
    text: str | None = None
    label: str | None = None
    label_map: dict[str, str] | None = None
    limit: int | None = None
    repair_texts: bool = True

    @classmethod
    def from_data(cls, data: DataPaths) -> Self:
        """Return the source of `data` with every column detected."""
        return cls(convert_to_paths(data))


def read_corpus(source: DataSource, by_aspect: bool = False) -> corpora.Corpus | None:
    """Return the corpus that `source` names, or None if it names files."""
    name, *directories = source.paths
    if name not in corpora.list_names() or len(directories) > 1:
        if not Path(name).expanduser().exists() and not Path(name).suffix and "*" not in name:
            raise InputError(
                f"{name}: no such file, directory or corpus. `keras-senti datasets` lists corpora."
            )
        return None
    corpus = corpora.load(name, *directories)
    if bool(corpus.aspects) != by_aspect:
        layouts = "one label per post", "a label per aspect"
        raise InputError(
            f"{name} has {layouts[not by_aspect]}, and this model predicts {layouts[by_aspect]}."
        )
    return corpus


@dataclasses.dataclass
class LabelledPosts:
    """The posts in the user's files.

    Attributes:
        posts: `text` and `label`, which is a raw value, or a tuple with one class name per aspect.
        excluded_counts: The number of rows, files or sheets that were not used, by reason.
        files: The files that were read.
        aspects: The aspect names, if the posts are labelled by aspect.
    """

    posts: pd.DataFrame
    excluded_counts: dict[str, int]
    files: list[Path]
    aspects: list[str] = dataclasses.field(default_factory=list)


def read_labelled_posts(source: DataSource) -> LabelledPosts:
    """Return the rows that have a text, with one label each."""
    data = _read_files(source)
    if source.label is None and source.repair_texts and "key" in data.posts:
        data.posts = _merge_coders(data.posts)
    if "label" not in data.posts:
        columns = ", ".join(map(str, data.posts.columns))
        raise InputError(f"{source.paths[0]}: no label column detected among {columns}. Set --label.")
    data.posts = data.posts.loc[data.posts["text"] != "", ["text", "label"]]
    return data


def _merge_coders(posts: pd.DataFrame) -> pd.DataFrame:
    """Return `posts` with one row and label per post of its annotation sheets, resolved as in a report."""
    keys = posts["key"].astype("str").str.strip()
    keys = keys.where(keys.str.fullmatch(_SHEET_KEY, na=False))
    sheet_cells = []
    for path in posts["source_file"][keys.notna()].unique():
        # The reader has converted the codes of one label column only, so the sheet is read again.
        table = read_table(path, "DATA", "text") if Path(path).is_file() else pd.DataFrame()
        if "key" in table and (coders := tabulate_label_columns(table)):
            cells = pd.concat(cells.assign(post=table["key"]) for cells in coders.values())
            cells = cells.dropna(subset=["post", "label"]).reset_index(drop=True)
            sheet_cells.append(cells.assign(label=normalize_labels(cells["label"])))
    if not sheet_cells:
        return posts
    labels = keys.map(resolve_labels(pd.concat(sheet_cells, ignore_index=True))["label"]).astype("str")
    posts = posts.assign(label=labels.fillna(posts["label"]) if "label" in posts else labels)
    return posts[keys.isna() | ~keys.duplicated()]


def read_aspect_labels(source: DataSource, aspects: list[str]) -> LabelledPosts:
    """Return posts with one label for each of `aspects`, or of the files' own aspects if that is empty."""
    data = _read_files(source)
    data.posts, data.aspects, row_count = opinions.group_labels_by_aspect(
        data.posts, aspects, source.label_map
    )
    data.excluded_counts |= drop_zero_counts({"rows below the last label": row_count})
    return data


def drop_zero_counts(counts: dict[str, int]) -> dict[str, int]:
    """Return the entries of `counts` that are positive."""
    return {reason: count for reason, count in counts.items() if count > 0}


def _read_files(source: DataSource) -> LabelledPosts:
    options = ReadOptions(text=source.text, label=source.label, repair_texts=source.repair_texts)
    posts = PostReader(source.paths, options).read_frame()
    read_report = posts.attrs["reading"]
    excluded_counts = {
        "no text": int((posts["text"] == "").sum()),
        "skipped files": len(read_report["skipped"]),
        "sheets with no text column": sum(
            len(file.get("skipped_sheets", ())) for file in read_report["files"]
        ),
    }
    return LabelledPosts(
        posts, drop_zero_counts(excluded_counts), [Path(file["path"]) for file in read_report["files"]]
    )
