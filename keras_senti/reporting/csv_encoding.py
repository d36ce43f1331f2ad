"""Tables as the bytes of a CSV file."""

import tempfile
from pathlib import Path

import pandas as pd

from data_builders.io.writing import write_table


def encode_csv(table: pd.DataFrame) -> bytes:
    """Return the file that `write_table` writes, in which a spreadsheet reads no text as a formula."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        return write_table(table, Path(temporary_directory, "table.csv")).read_bytes()
