"""The options with which `report`, `sample` and `topics` select posts and words."""

from pathlib import Path
from typing import Annotated

import typer
from typer.models import OptionInfo


def _make_option(name: str, metavar: str | None, description: str) -> OptionInfo:
    return typer.Option(
        name, metavar=metavar, help=description, rich_help_panel="Filters", show_default=False
    )


Since = Annotated[str | None, _make_option("--since", "DATE", "The first day to keep, as 2020-01-20.")]
Until = Annotated[str | None, _make_option("--until", "DATE", "The last day to keep.")]
Keyword = Annotated[
    list[str] | None, _make_option("--keyword", "WORD,...", "Keep posts that contain any of these.")
]
WhereOption = Annotated[
    list[str] | None,
    _make_option(
        "--where",
        "CONDITION",
        "Keep rows where COLUMN=VALUE,... or, in quotes, !=, <, <=, >, >=. Repeatable.",
    ),
]
IncludeNews = Annotated[
    bool, _make_option("--include-news", None, "Count news and adverts with personal posts.")
]
StopWords = Annotated[
    Path | None, _make_option("--stop-words", "FILE", "Additional stop words, one per line.")
]
DictionaryOption = Annotated[
    Path | None, _make_option("--dictionary", "FILE", "Words not to split, one per line.")
]
