"""A comparison's table as plain text, Markdown and LaTeX."""

import re
from collections.abc import Callable

import pandas as pd

from keras_senti.comparison.summary import METRIC_HEADERS, get_ranking_column

_LEGEND = (
    "Test metrics, as mean ± standard deviation where there are several seeds; the highest {0} is "
    "in bold. The gap is {0} minus the best row's, with the 95% interval of a paired bootstrap over "
    "test posts and seeds. Choose settings by the validation column."
)
# pandas's own escaping leaves `<`, `>`, `|` and `±`, which LaTeX's default font encoding prints wrongly.
_LATEX_ESCAPES = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
    | {character: "\\" + character for character in "&%$#_{}"}
)


def format_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Return the values of `table` as plain text, under display headers."""

    def format_column(column: str, template: str) -> pd.Series:
        return pd.Series(["" if pd.isna(value) else template.format(value) for value in table[column]])

    cells = pd.DataFrame({"model": (table["model"] + " " + table["setting"]).str.strip()})
    cells["seeds"] = format_column("seeds", "{}")
    for name, header in METRIC_HEADERS[get_ranking_column(table)[0]].items():
        cells[header] = format_column(name, "{:.3f}") + format_column(f"{name}_sd", " ± {:.3f}")
    interval = format_column("gap_low", " ({:+.3f} to") + format_column("gap_high", " {:+.3f})")
    gap = format_column("gap_to_best", "{:+.3f}") + interval
    cells["gap to best"] = gap.where(
        gap != "", table["seeds"].map(lambda count: "best" if count else "failed")
    )
    cells["parameters"] = format_column("parameters", "{:,.0f}")
    cells["training s"] = format_column("training_seconds", "{:,.1f}")
    cells["posts/s"] = format_column("posts_per_second", "{:,.0f}")
    return cells


def list_failures(table: pd.DataFrame) -> list[str]:
    """Return one message for each row that has an `error`."""
    titles = format_cells(table)["model"]
    return [f"{titles[row]} failed: {error}" for row, error in table["error"].dropna().items()]


def format_markdown(table: pd.DataFrame, caption: str) -> str:
    """Return a Markdown document with `caption`, the table, its legend and the failures."""
    cells = _format_markup_cells(table, _escape_markdown, "**{}**")
    alignments = ["left", *["right"] * (cells.shape[1] - 1)]
    paragraphs = [
        _escape_markdown(caption),
        cells.to_markdown(index=False, colalign=alignments, disable_numparse=True),
        _LEGEND.format(get_ranking_column(table)[1]),
        *map(_escape_markdown, list_failures(table)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def format_latex(table: pd.DataFrame, caption: str) -> str:
    """Return a LaTeX `table*` environment that is scaled to the text width."""
    cells = _format_markup_cells(table, _escape_latex, r"\textbf{{{}}}")
    tabular = cells.to_latex(index=False, escape=False, column_format="l" + "r" * (cells.shape[1] - 1))
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        rf"\caption{{{_escape_latex(f'{caption} {_LEGEND.format(get_ranking_column(table)[1])}')}}}",
        r"\resizebox{\textwidth}{!}{%",
        tabular.rstrip() + "}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _escape_markdown(text: str) -> str:
    # An underscore inside a word is not markup.
    return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return text.translate(_LATEX_ESCAPES)


def _format_markup_cells(
    table: pd.DataFrame, escape: Callable[[str], str], bold_template: str
) -> pd.DataFrame:
    cells = format_cells(table).map(escape)
    best_cell = cells["gap to best"] == "best", get_ranking_column(table)[1]
    cells.loc[best_cell] = [bold_template.format(cell) for cell in cells.loc[best_cell]]
    return cells
