"""Sentiment lexicons: the DUT emotion ontology, or the user's own words and weights."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_builders.errors import InputError
from data_builders.io.cells import normalize_header
from data_builders.io.downloads import from_github
from data_builders.io.numbers import parse_number
from data_builders.io.summary_rows import TOTAL_LABELS
from data_builders.lexicon_files import (
    HEAD_ROW_COUNT,
    LexiconRow,
    has_number,
    read_lexicon_tables,
    read_lexicon_workbook,
)

DUT = from_github(
    "dut_lexicon",
    "ZaneMuir/DLUT-Emotionontology/0c68c65c45039684b9c3f148481d7309f6ef3a67/情感词汇",
    {"情感词汇.xlsx": "53d0e58d7921f4b3549aa6d5aba524213f36f1d0e6a6c0dff99c47be8d863c3b"},
)["情感词汇.xlsx"]
DUT_TERMS = (
    "The emotion ontology of the Information Retrieval Laboratory, Dalian University of Technology, is for "
    "academic research only; for commercial use, write to irlab@dlut.edu.cn. Publications must say that they "
    "used it and cite: 徐琳宏, 林鸿飞, 潘宇, 等. 情感词汇本体的构造. 情报学报, 2008, 27(2): 180-185. "
    "These terms also bind anyone who receives a copy."
)
USER_SUPPLIED_TERMS = "The lexicon was supplied by whoever built the model, and its own terms apply."
# Far above any real weight, and low enough that weighted vectors stay finite in float16.
MAX_WEIGHT = 1000

_DUT_COLUMNS = ("词语", "词义序号", "强度", "极性")
_WORD_HEADER = re.compile("words?|terms?|tokens?|(情感|关键|单)?词[语汇条]?")
_WEIGHT_HEADER = re.compile(
    "weights?|(sentiment)?(score|value)s?|sentiment|polarity|strength|intensity|"
    "(情感)?(权重|权值|分值|分数|得分|强度|极性)值?|情感值"
)


@dataclass(frozen=True)
class Lexicon:
    """The `weights` of the listed words, and the `terms` of use that apply to a model that contains them."""

    weights: dict[str, float]
    terms: str


def load_lexicon(path: str | os.PathLike[str] | None = None) -> Lexicon:
    """Load a sentiment lexicon.

    Args:
        path: A csv, tsv, txt or xlsx file of words and weights. A file with the DUT ontology's columns is
            read as the ontology, and has its terms of use. Defaults to the ontology, which is downloaded.

    Returns:
        The weights and the terms of use.

    Raises:
        InputError: If the file is missing or has no entries, a row is invalid, or a word has two weights.

    Example:
        >>> _ = Path("words.csv").write_text("word,weight\\n开心,5\\n心累,-3", encoding="utf-8")
        >>> load_lexicon("words.csv").weights
        {'开心': 5.0, '心累': -3.0}
    """
    if path is None:
        tables = read_lexicon_workbook(DUT.path, DUT.read())
    else:
        tables = read_lexicon_tables(Path(path).expanduser())
    first_entries: dict[str, tuple[float, str]] = {}
    terms = USER_SUPPLIED_TERMS
    for source, rows in tables.items():
        header = next((row for row in rows if set(row).issuperset(_DUT_COLUMNS)), None)
        terms = DUT_TERMS if header else terms
        entries = _parse_ontology(rows, header) if header else _iterate_entries(source, rows)
        for row_number, word, weight in entries:
            first_weight, location = first_entries.setdefault(word, (weight, f"{source}, row {row_number}"))
            if first_weight != weight:
                raise InputError(
                    f"{source}, row {row_number}: {word!r} has weight {weight:g} here and "
                    f"{first_weight:g} in {location}. Keep one of the two."
                )
    if not first_entries:
        raise InputError(f"{path}: no words with weights. Give each row a word and a number, as in 开心,5.")
    return Lexicon({word: weight for word, (weight, _) in first_entries.items()}, terms)


def _parse_ontology(rows: list[LexiconRow], header: LexiconRow) -> list[tuple[int, str, float]]:
    """Return the entry of each word's first sense that is positive (polarity 1) or negative (2)."""
    columns = [header.index(name) for name in _DUT_COLUMNS]
    senses = []
    for row_number, row in enumerate(rows, 1):
        word, sense, strength, polarity = (_get_cell(row, column) for column in columns)
        # A strength of 0 is skipped too: that weight would zero the word's vector.
        if weight := {1.0: 1, 2.0: -1}.get(parse_number(polarity) or 0, 0) * (parse_number(strength) or 0):
            senses.append((parse_number(sense) or 1, row_number, word, weight))
    entries = {
        word: (row_number, word, weight)
        for _, row_number, word, weight in sorted(senses, reverse=True)
        if word
    }
    return sorted(entries.values())


def _iterate_entries(source: str, rows: list[LexiconRow]) -> Iterator[tuple[int, str, float]]:
    """Yield each row's number, word and weight. Only blank rows, titles, headers and a total are skipped."""
    header = next(filter(_is_header, rows[:HEAD_ROW_COUNT]), None)
    start = rows.index(header) if header else 0
    while header and any(map(_is_header, rows[start + 1 : start + 2])):  # a header of several rows
        start += 1
        header = rows[start]
    total = 0.0
    columns = _find_column_indices(source, header, rows)
    for row_number, row in enumerate(rows, 1):
        word, raw_weight = (_get_cell(row, column) for column in columns)
        weight = parse_number(raw_weight)
        if not any(row) or row == header or (row_number <= start and weight is None):
            continue
        if (
            normalize_header(word) in TOTAL_LABELS
            and weight is not None
            and math.isclose(weight, total, abs_tol=0.01)
        ):
            continue
        if "\ufffd" in word:
            problem = "has undecodable bytes. Save the file again as UTF-8"
        elif not word or weight is None or any(row[len(header) if header else columns[1] + 1 :]):
            problem = "is not a word and a weight, as in 开心,5. Name the columns word and weight"
        elif abs(weight) > MAX_WEIGHT:
            problem = (
                f"has a weight beyond {MAX_WEIGHT}. Scale the weights down: unlisted words have weight 1"
            )
        else:
            total += weight
            yield row_number, word, weight
            continue
        excerpt = " | ".join(filter(None, row))[:60]
        raise InputError(f"{source}, row {row_number}: {excerpt!r} {problem}.")


def _find_column_indices(source: str, header: LexiconRow | None, rows: list[LexiconRow]) -> list[int]:
    """Return the indices of the word column and the weight column."""
    if header is None:
        first = min((next(i for i, cell in enumerate(row) if cell) for row in rows if any(row)), default=0)
        return [first, first + 1]
    filled = [i for i, cell in enumerate(header) if cell]
    words, weights = (
        [i for i in filled if name.fullmatch(normalize_header(header[i]))]
        for name in (_WORD_HEADER, _WEIGHT_HEADER)
    )
    columns = [
        words or [i for i in filled if i not in weights],
        weights or [i for i in filled if i not in words],
    ]
    if any(len(candidates) != 1 for candidates in columns):
        raise InputError(
            f"{source}: no word and weight columns detected among {', '.join(filter(None, header))}. "
            "Keep two columns, named word and weight."
        )
    return [candidates[0] for candidates in columns]


def _is_header(row: LexiconRow) -> bool:
    cells = list(filter(None, row))
    has_known_name = any(
        name.fullmatch(normalize_header(cell)) for cell in cells for name in (_WORD_HEADER, _WEIGHT_HEADER)
    )
    return len(cells) > 1 and has_known_name and not has_number(cells)


def _get_cell(row: LexiconRow, column: int) -> str:
    return row[column] if column < len(row) else ""
