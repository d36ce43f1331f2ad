"""Reading lexicon files as rows of stripped cells. Blank rows are kept, so that row numbers are exact."""

import csv
import io
import re
from pathlib import Path

from data_builders.errors import InputError
from data_builders.io.decoding import read_text
from data_builders.io.numbers import parse_number
from data_builders.io.workbooks import read_sheet_rows

type LexiconRow = list[str]
HEAD_ROW_COUNT = 100  # the rows in which the header and the separator are detected
MAX_LINE_LENGTH = 100_000
MAX_FILE_BYTES = 50_000_000


def has_number(row: LexiconRow) -> bool:
    return any(parse_number(cell) is not None for cell in row)


def read_lexicon_tables(path: Path) -> dict[str, list[LexiconRow]]:
    """Return the rows of the file, or of each of its sheets, by the name that error messages use."""
    if not path.is_file():
        raise InputError(f"{path}: no such lexicon file. Check the name, or pass its absolute path.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a lexicon has at most {MAX_FILE_BYTES:,} bytes. Remove the rarest words.")
    if path.suffix.lower() in (".xlsx", ".xls"):
        return read_lexicon_workbook(str(path), path.read_bytes())
    lines = re.split("\r\n?|\n", read_text(path))
    if max(map(len, lines)) > MAX_LINE_LENGTH:
        raise InputError(
            f"{path}: a line has over {MAX_LINE_LENGTH:,} characters. Put one word on each line."
        )
    if re.fullmatch(r'"?sep=."?\s*', lines[0]):  # Excel's separator declaration
        lines[0] = ""

    def score_separator(separator: str) -> tuple[int, int]:
        rows = [row for line in lines[:HEAD_ROW_COUNT] if len(row := _split_line(line, separator)) > 1]
        return sum(map(has_number, rows)), len(rows)

    # The first separator wins a tie, so that 好;0,5 has the weight 0.5.
    separator = max("\t;|,， ", key=score_separator)
    return {str(path): [_split_line(line, separator) for line in lines]}


def _split_line(line: str, separator: str) -> LexiconRow:
    if separator == " ":
        return line.split()
    # Parse each line separately, so that a quotation mark listed as a word does not merge rows.
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.lstrip("\ufeff").strip() for cell in cells]


def read_lexicon_workbook(source_name: str, content: bytes) -> dict[str, list[LexiconRow]]:
    """Return the rows of each visible sheet that contains a number. The other sheets are notes."""
    return {
        f"{source_name}, sheet {name}": [[cell.strip() for cell in row] for row in rows]
        for name, rows in read_sheet_rows(io.BytesIO(content), source_name).items()
        if any(map(has_number, rows))
    }
