"""The content of a section, independent of the output format.

Each block class has a macro of the same name in `html/templates/blocks.html.j2`, and a case in `document.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from keras_senti.plotting.canvas import DrawFunction


@dataclass(frozen=True)
class Cell:
    text: str
    sort_key: float | None = None  # marks the cell as numeric, so it is right-aligned
    detail: str = ""  # a second line in smaller type
    dimmed: bool = False
    panel_key: str = ""  # from `make_panel_key`: the cell opens that panel

    @property
    def plain_text(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    collapsed: bool = False


@dataclass(frozen=True)
class Chart:
    name: str  # the stem of its file name
    title: str
    draw: DrawFunction
    caption: str = ""


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class SummaryCard:
    title: str
    value: str
    color: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Cards:
    cards: Sequence[SummaryCard]


@dataclass(frozen=True)
class WordList:
    title: str
    color: str
    frequent_words: Sequence[tuple[str, int]]  # (word, post count)
    distinctive_words: Sequence[str]


@dataclass(frozen=True)
class WordLists:
    title: str
    lists: Sequence[WordList]


@dataclass(frozen=True)
class Quotes:
    title: str
    color: str
    quotes: Sequence[tuple[str, str]]  # (redacted text, attribution such as date and province)


@dataclass(frozen=True)
class Prose:
    """A paragraph meant to be copied verbatim."""

    text: str


@dataclass(frozen=True)
class Details:
    """Blocks under one heading, collapsed on the page. They cannot be charts."""

    title: str
    blocks: Sequence[PageBlock]


type PageBlock = Table | Chart | Note | Cards | WordLists | Quotes | Prose | Details


@dataclass
class Section:
    name: str
    title: str
    blocks: list[PageBlock] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # each is also written as NAME.csv
    findings: list[str] = field(default_factory=list)  # sentences for the top of the page
    terms: list[str] = field(default_factory=list)  # the words and #hashtags# shown, which get a panel


def make_panel_key(column: str, value: object) -> str:
    """Return the key of the panel that shows the posts whose `column` equals `value`.

    `column` is `period`, `stage`, `province`, `topic`, `term` or a key of `ReportContext.groupings`.
    """
    return f"{column}:{value}"


def make_count_cell(count: float) -> Cell:
    return Cell(f"{count:,.0f}", count)


def make_percent_cell(proportion: float) -> Cell:
    return Cell("–", -1) if pd.isna(proportion) else Cell(f"{proportion:.1%}", proportion)


def format_interval(row: pd.Series) -> str:
    """Format the `low` and `high` bounds of `row` as percentages."""
    return f"{row['low'] * 100:.1f}–{row['high']:.1%}"


def make_proportion_cell(row: pd.Series, dimmed: bool = False, marker: str = "") -> Cell:
    """Return a cell with the `share` of `row`, prefixed by `marker`, above its confidence interval."""
    return Cell(f"{marker}{row['share']:.1%}", row["share"], format_interval(row), dimmed)
