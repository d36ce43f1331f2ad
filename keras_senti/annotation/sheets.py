"""Annotation sheets: the keys that link their rows to posts, and reading them once they are labelled."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from data_builders.auxiliary_inputs import Source, get_source_name, read_table
from data_builders.coders import list_label_columns, tabulate_label_columns
from data_builders.errors import InputError
from data_builders.io.cells import STRING, make_unique_name, normalize_header
from data_builders.io.files import find_files
from data_builders.io.numbers import parse_count
from data_builders.labels import normalize_label
from data_builders.posts.headers import is_text_header
from data_builders.posts.schema import ORIGINAL_SUFFIX
from data_builders.posts.texts import strip_author_prefix
from keras_senti.preprocessing.selection import Selection

MAX_TEXT_LENGTH = 10_000  # characters; an xlsx cell holds 32,767
NOT_RANDOM = "not random"  # the `drawn_from` of a sheet that a model chose

# A post's key, a `u` if it was chosen by uncertainty, and its position. 0.3.0 wrote only the post's key.
_ROW_KEY = r"(?s)^(?P<key>.*?)(?:-(?P<uncertainty_mark>u)?(?P<position>[0-9]{1,9}))?$"
_POST_ID = ["key", "occurrence"]


@dataclass(frozen=True)
class AnnotationSheet:
    """One or more labelled sheets.

    Attributes:
        name: The sources, for messages.
        rows: One row per post: `key`, `occurrence` (among posts with that key), `row_key` (as a sheet
            spells it), `is_random` and `precedes_label` (whether a random row drawn later has a label).
        labels: One row per filled cell: `post` (an index of `rows`), `coder`, `label`, `is_final` (whether
            it settles a disagreement) and `model` (the language model that gave it, else missing).
        drawn_from: The size of the population that was sampled, if the sheet records it.
        deleted_row_count: Rows that were drawn before a labelled row and are no longer in any sheet.
    """

    name: str
    rows: pd.DataFrame
    labels: pd.DataFrame
    drawn_from: int | None
    deleted_row_count: int


def compute_post_keys(posts: pd.DataFrame) -> pd.Series:
    """Return a hash of each post's text and minute, which no spreadsheet parses as a number or a date."""
    minutes = posts["time"].dt.strftime("%Y%m%d%H%M")
    contents = (
        f"{minute}{''.join(text.split())}" for text, minute in zip(posts["text"], minutes, strict=True)
    )
    digests = (hashlib.blake2b(content.encode(errors="replace"), digest_size=6) for content in contents)
    return pd.Series([f"k{digest.hexdigest()}" for digest in digests], posts.index)


def match_post_keys(sheet: AnnotationSheet, selection: Selection) -> pd.Series:
    """Return the key under which `sheet` would have each of `selection.posts`.

    Sheets of release 0.3.0 hashed the text before `ReadOptions.repair_texts`, which is recovered from the
    source column. That column is unknown in a file of predictions, so every text column is tried.
    """
    posts = selection.posts
    keys = compute_post_keys(posts)
    missing_keys = set(sheet.rows["key"][sheet.rows["key"] == sheet.rows["row_key"]]) - set(keys)
    if not missing_keys:
        return keys
    source_names = [file["columns"].get("text") for file in selection.read_report.get("files", [])]
    authors = pa.array(
        posts.get("author", pd.Series(None, posts.index)).astype("str").tolist(), STRING, from_pandas=True
    )
    for name in map(str, posts.columns.drop("text")):
        if name in source_names or is_text_header(name.removesuffix(ORIGINAL_SUFFIX)):
            texts = pa.array(posts[name].astype("str").fillna("").str.strip().tolist(), STRING)
            texts = strip_author_prefix(texts, authors, Counter())
            source_keys = compute_post_keys(posts[["time"]].assign(text=texts.to_pylist()))
            keys = keys.mask(source_keys.isin(missing_keys), source_keys)
    return keys


def compute_row_keys(sampled_posts: pd.DataFrame, *, is_random: bool) -> list[str]:
    """Return the `key` column of a new sheet. Positions reveal skipped rows after sorting or deletion."""
    separator = "-" if is_random else "-u"
    return [f"{key}{separator}{position}" for position, key in enumerate(compute_post_keys(sampled_posts), 1)]


def read_sheets(sources: Source | Sequence[Source]) -> AnnotationSheet:
    """Read and merge sheets that `sample` drew from the same posts. Each label column of each is a coder."""
    named_sources = _name_sources(sources)
    name = ", ".join(
        dict.fromkeys(get_source_name(source, "--labelled") for source in named_sources.values())
    )
    cells = pd.concat(
        [_read_cells(source, sheet_name) for sheet_name, source in named_sources.items()], ignore_index=True
    )
    sizes = sorted(set(cells["drawn_from"].dropna().astype(int)))
    if len(sizes) > 1:
        raise InputError(
            f"{name}: drawn_from differs ({sizes[0]:,} and {sizes[-1]:,}), so the sheets sample different "
            "posts. Pass only sheets that were drawn with the same files and filters."
        )
    cells["post"] = cells.groupby(_POST_ID, sort=False).ngroup()
    labels = cells.dropna(subset="label")
    normalized_labels = labels["label"].map(normalize_label)
    is_conflicting = normalized_labels.groupby([labels["post"], labels["coder"]]).transform("nunique") > 1
    if is_conflicting.any():
        raise InputError(
            f"{name}: the post with key {labels['key'][is_conflicting].iloc[0]} has different labels in two "
            "rows of one column. Keep one, or give each coder a column (label_1, label_2) or a file."
        )
    positions = cells["position"].where(cells["is_random"])
    last_labelled = (
        positions.where(cells["post"].isin(labels["post"])).groupby(cells["sheet"]).transform("max")
    )
    cells["precedes_label"] = positions < last_labelled
    # A sheet may be one contiguous part of a larger one, so only its own span is checked.
    spans = positions[positions <= last_labelled].groupby(cells["sheet"]).agg(["min", "max"])
    distinct = positions.drop_duplicates()
    deleted_row_count = sum(
        last - first + 1 - distinct.between(first, last).sum() for first, last in spans.values
    )
    aggregations = dict.fromkeys([*_POST_ID, "row_key"], "first")
    rows = cells.groupby("post").agg(aggregations | dict.fromkeys(["is_random", "precedes_label"], "any"))
    labels = labels.drop_duplicates(["post", "coder"])[["post", "coder", "label", "is_final", "model"]]
    return AnnotationSheet(name, rows, labels, sizes[0] if sizes else None, int(deleted_row_count))


def _name_sources(sources: Source | Sequence[Source]) -> dict[str, Source]:
    """Return each DataFrame and each distinct file under a unique name, which has no directory in it."""
    named_sources: dict[str, Source] = {}
    resolved_paths: set[Path] = set()
    for source in sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]:
        if isinstance(source, pd.DataFrame):
            named_sources[make_unique_name("sheet", named_sources)] = source
            continue
        for path in find_files(source):
            if path.resolve() not in resolved_paths:
                resolved_paths.add(path.resolve())
                named_sources[make_unique_name(path.name, named_sources)] = path
    return named_sources


def _read_cells(source: Source, sheet_name: str) -> pd.DataFrame:
    """Return one row per cell of each label column that is not empty."""
    table, name = read_table(source, "--labelled", "text"), get_source_name(source, "--labelled")
    columns = {normalize_header(column): column for column in table}
    if "key" not in columns or not list_label_columns(table):
        raise InputError(
            f"{name}: no {'label' if 'key' in columns else 'key'} column among "
            f"{', '.join(table.columns[:30])}. Pass a sheet that keras-senti sample wrote."
        )
    if not (coders := tabulate_label_columns(table)):
        raise InputError(
            f"{name}: the label column is empty. Fill it in, save the file, and pass it again. With several "
            "coders, name their columns label_1, label_2 and so on."
        )
    row_keys = table[columns["key"]].astype("str").str.lower()
    keyless_labels = pd.concat(cells["label"][row_keys.isna()] for cells in coders.values()).dropna()
    if len(keyless_labels):
        raise InputError(
            f"{name}: a row labelled {keyless_labels.iloc[0]!r} has no key. Restore it, or remove the row."
        )
    rows = row_keys.dropna().str.extract(_ROW_KEY).assign(row_key=row_keys.dropna(), sheet=sheet_name)
    has_positions = rows["position"].notna().all()
    rows["position"] = rows["position"].astype(int) if has_positions else range(1, len(rows) + 1)
    rows["is_random"] = rows.pop("uncertainty_mark").isna()
    # Posts with the same text and minute share a key.
    rows["occurrence"] = rows.groupby(["key", "is_random"])["position"].rank(method="dense").astype(int) - 1
    blank_column = pd.Series(None, table.index, "str")
    sizes = table.get(columns.get("drawnfrom"), blank_column).map(parse_count, na_action="ignore")
    rows["drawn_from"] = sizes[sizes > 0].mode().min()
    return pd.concat(
        rows.join(cells).assign(coder=sheet_name if len(coders) == 1 else f"{sheet_name}: {column}")
        for column, cells in coders.items()
    )
