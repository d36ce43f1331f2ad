"""Reading the small inputs that accompany the posts: tables and word lists."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from data_builders.errors import InputError
from data_builders.io.blocks import ReadLog
from data_builders.io.cells import strip_cells
from data_builders.io.decoding import read_text
from data_builders.io.files import find_files
from data_builders.io.tables import is_workbook, read_blocks
from data_builders.io.workbooks import read_sheet_rows
from data_builders.posts.hints import build_table_hints

type Source = str | os.PathLike[str] | pd.DataFrame
WordSource = str | os.PathLike[str] | Sequence[str]

# The frequency and the part of speech after a word in a jieba dictionary.
_JIEBA_FIELDS = re.compile(r"(?<=\S)([\s,]\d+([\s,][a-z]+)?|(?<![A-Za-z])\s[a-z]{1,2})$")
_WORD = re.compile(r'[^\s,，、;；"\ufeff]+')


def get_source_name(source: Source, option: str) -> str:
    """Return the name of `source` in error messages: its path, or `option` for a DataFrame."""
    return option if isinstance(source, pd.DataFrame) else str(source)


def read_table(source: Source, option: str, header: str | None = None) -> pd.DataFrame:
    """Read a table as stripped strings, with missing values for blank cells.

    Args:
        source: A file of any supported format, a directory or a DataFrame.
        option: The option that `source` was passed to, for error messages.
        header: A column to expect, which helps to find the header row and the sheet.

    Raises:
        InputError: If the table cannot be read, has no rows, or has rows that are wider than its header.
    """
    tables = []
    for part in [source] if isinstance(source, pd.DataFrame) else find_files(source):
        log = ReadLog(get_source_name(part, option))
        tables += [
            strip_cells(block.table).to_pandas()
            for block in read_blocks(part, build_table_hints(header), log)
        ]
        if (
            log.counts["extra_cells"]
            or log.counts["missing_header"]
            or (log.counts["unquoted_separator"] and header != "text")
        ):
            raise InputError(
                f"{log.source_name}: some rows have more cells than the header, as happens when 1,234 is not "
                f"quoted. Save it from a spreadsheet, and pass it to {option} again."
            )
    if not any(map(len, tables)):
        raise InputError(
            f"{get_source_name(source, option)}: no rows in this table. Check that it was saved in full."
        )
    return pd.concat(tables, ignore_index=True)


def read_words(source: WordSource | None) -> list[str]:
    """Read a word list from a text file or a workbook, or return a sequence of words as a list.

    Words are separated by line breaks, spaces, commas or semicolons. A line of a jieba dictionary, such as
    `新冠 30 n`, gives only its word.

    Raises:
        InputError: If the file is missing or cannot be decoded.
    """
    if not isinstance(source, str | os.PathLike):
        return [] if source is None else list(source)
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such file. Pass a text file with one word per line.")
    if is_workbook(path):
        with path.open("rb") as file:
            lines = [" ".join(row) for rows in read_sheet_rows(file, str(path)).values() for row in rows]
    else:
        lines = read_text(path).splitlines()
    return [word for line in lines for word in _WORD.findall(_JIEBA_FIELDS.sub("", " ".join(line.split())))]
