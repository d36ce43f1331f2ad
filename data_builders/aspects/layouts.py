"""The layouts of files labelled by aspect: an `Opinions` column, a row per aspect, or a column per aspect."""

import functools
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import yaml

from data_builders.aspects.lexicon import NONE
from data_builders.errors import InputError
from data_builders.io.cells import normalize_header
from data_builders.labels import POLARITIES, POLARITY_CODES, normalize_label
from data_builders.posts.headers import classify_header
from data_builders.posts.schema import DERIVED_COLUMNS, ORIGINAL_SUFFIX

UNMENTIONED_VALUES = {NONE, "-2", "-", "/", "无", "未提及", "未提到", "没提到"}

_OPINIONS_HEADER = re.compile("opinions?|观点")
_ASPECT_HEADER = re.compile("aspects?|aspectcategory|category|subject|topic|方面|方面词|主题|属性|维度")


class Opinion(NamedTuple):
    """A row's index, and its aspect and sentiment as raw values, either of which may be missing."""

    row_index: int
    aspect: str
    sentiment: object


def read_opinions(
    posts: pd.DataFrame, lexicon: Collection[str], mapped_values: Collection[str | None]
) -> list[Opinion]:
    """Return the opinions in all files of `posts`, each file in its own layout.

    Args:
        posts: The result of `read_posts`, with a range index.
        lexicon: The normalized names of the declared aspects.
        mapped_values: The normalized values that `--label-map` gives a meaning.
    """
    opinions: list[Opinion] = []
    wide_tables = []
    for _, file_rows in posts.groupby("source_file", sort=False):
        rows = file_rows.dropna(axis=1, how="all")
        if column := _find_column(rows, _OPINIONS_HEADER, lexicon):
            opinions += _iterate_listed_opinions(posts, rows[column])
        elif "label" in rows and (column := _find_column(rows, _ASPECT_HEADER, lexicon)):
            pairs = rows[[column, "label"]].astype("str").dropna(how="all")
            opinions += (Opinion(*pair) for pair in pairs.itertuples(name=None))
        else:
            wide_tables.append(rows)
    for column, values in _select_aspect_columns(wide_tables, lexicon, mapped_values).items():
        opinions += (Opinion(row_index, column, value) for row_index, value in values.items())
    return opinions


def format_location(posts: pd.DataFrame, row_index: int) -> str:
    """Name a row by its number and first words, since blank rows that the reader dropped are not counted."""
    path, text = posts.at[row_index, "source_file"], posts.at[row_index, "text"]
    has_header = Path(path).suffix.lower() not in (".json", ".jsonl", ".parquet")
    return f"{path}, row {(posts['source_file'].loc[:row_index] == path).sum() + has_header} ({text[:12]!r})"


def _find_column(rows: pd.DataFrame, pattern: re.Pattern[str], lexicon: Collection[str]) -> str | None:
    headers = {name: normalize_header(name) for name in rows}
    return next(
        (name for name, key in headers.items() if pattern.fullmatch(key) and key not in lexicon), None
    )


def _get_role(name: str) -> str | None:
    return header.role if (header := classify_header(name)) else None


def _select_aspect_columns(
    tables: list[pd.DataFrame], lexicon: Collection[str], mapped_values: Collection[str | None]
) -> dict[str, pd.Series]:
    """Return the non-blank values of each aspect column. One file may lack a polarity that another has."""
    selected = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        is_declared, role = normalize_header(name) in lexicon, _get_role(name)
        is_derived = name.removesuffix(ORIGINAL_SUFFIX) in DERIVED_COLUMNS
        is_reserved = role in ("text", "id", "user", "row") or (role == "label" and lexicon)
        if is_derived or (is_reserved and not is_declared):
            continue
        column = pd.concat([table[name] for table in tables if name in table])
        values = column.dropna().map(functools.cache(normalize_label)).dropna()
        if is_declared or _has_polarities(values, mapped_values):
            selected[name] = column[values.index]
        elif not lexicon and not role and _is_sparse_binary(values, len(column)):
            path = next(table["source_file"].iloc[0] for table in tables if name in table)
            raise InputError(
                f"{path}: column {name} has only 0 and 1, so it may be an aspect or a flag. "
                "Declare the aspects in a lexicon, with --aspects."
            )
    return selected if lexicon else _drop_overall_sentiment(selected)


def _drop_overall_sentiment(columns: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """Drop the columns that are named like a label and are set on nearly every row that has an aspect."""
    normalize = functools.cache(normalize_label)
    mentions = {
        name: set(values.index[~values.map(normalize).isin(UNMENTIONED_VALUES)])
        for name, values in columns.items()
    }
    aspect_rows = set().union(*(rows for name, rows in mentions.items() if _get_role(name) != "label"))
    return {
        name: values
        for name, values in columns.items()
        if _get_role(name) != "label" or len(aspect_rows & mentions[name]) < 0.9 * len(aspect_rows)
    }


def _has_polarities(values: pd.Series, mapped_values: Collection[str | None]) -> bool:
    """Return whether most `values` are sentiments, and at least one cannot be a flag or a count."""
    mapped_words = [value for value in values.unique() if value in mapped_values and not value.isdigit()]
    unambiguous = [*POLARITIES, "-1", "-2", "(1)", *mapped_words]
    valid = [*unambiguous, *POLARITY_CODES, *UNMENTIONED_VALUES]
    return bool(values.isin(unambiguous).any() and values.isin(valid).mean() >= 0.5)


def _is_sparse_binary(values: pd.Series, row_count: int) -> bool:
    """Return whether `values` are 0 and 1 on only some rows. A flag or a count is set on every row."""
    mentioned = values[~values.isin(UNMENTIONED_VALUES)]
    return 0 < len(mentioned) < row_count and bool(mentioned.isin(["0", "1"]).all())


def _iterate_listed_opinions(posts: pd.DataFrame, column: pd.Series) -> Iterator[Opinion]:
    for row_index, cell in column.dropna().items():
        if (pairs := _parse_opinion_list(str(cell))) is None:
            raise InputError(
                f"{format_location(posts, row_index)}: {column.name} is not a list such as "
                '[{"aspect": "价格", "sentiment": "negative"}]. Check its quotes and brackets.'
            )
        yield from (Opinion(row_index, *pair) for pair in pairs or [(NONE, NONE)])


@functools.lru_cache(10_000)
def _parse_opinion_list(cell: str) -> list[tuple[str, str]] | None:
    """Return a cell's (aspect, sentiment) pairs. YAML parses both JSON and the lists that pandas writes."""
    try:
        items = yaml.load(cell.translate(str.maketrans("“”：，", '"":,')), yaml.BaseLoader)
        pairs = []
        for item in [items] if isinstance(items, dict) else items:
            aspect = next(item[key] for key in item if _ASPECT_HEADER.fullmatch(normalize_header(key)))
            sentiment = next(item[key] for key in item if _get_role(key) == "label")
            pairs.append((aspect.strip(), sentiment.strip()))
    except yaml.YAMLError, RecursionError, StopIteration, AttributeError, TypeError:
        return None
    return pairs
