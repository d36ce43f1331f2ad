"""Reading a full corpus from a file that the user obtained and may have saved again."""

from collections import Counter
from pathlib import Path

import pandas as pd

from data_builders.corpora.splits import build_labelled_frame
from data_builders.errors import InputError
from data_builders.io.cells import normalize_header
from data_builders.labels import normalize_label
from data_builders.posts import read_raw_tables


def read_full_file(path: Path, *, text: str, label: str, codes: dict[str, str]) -> pd.DataFrame:
    """Read a labelled file without altering its texts. Rows with blank or invalid labels are dropped.

    Args:
        path: The file.
        text: The header of the text column.
        label: The header of the label column.
        codes: The class name of each value in the label column.

    Returns:
        A frame of `text` and `label`.

    Raises:
        InputError: If a column is missing, or the labels do not match `codes`.

    Example:
        >>> _ = Path("toy.csv").write_text("y,review\\n1,真好\\n0,太累", encoding="utf-8")
        >>> read_full_file(Path("toy.csv"), text="review", label="y", codes={"0": "sad", "1": "glad"}).shape
        (2, 2)
    """
    texts: list[str] = []
    raw_labels: list[str] = []
    # Not `read_posts`, which edits texts: a post must hash to the same split here as in the sample.
    for table in read_raw_tables(path, text):
        columns = dict(zip(map(normalize_header, table.column_names), table.columns, strict=True))
        if missing := [name for name in (text, label) if normalize_header(name) not in columns]:
            raise InputError(
                f"{path}: no column {missing[0]}. Found: {', '.join(table.column_names)}. "
                "Use the corpus's labelled file, with its header."
            )
        texts += columns[normalize_header(text)].fill_null("").to_pylist()
        raw_labels += columns[normalize_header(label)].fill_null("").to_pylist()
    classes = {cell: codes.get(normalize_label(cell) or "") for cell in set(raw_labels)}
    posts = build_labelled_frame(
        (post, classes[cell]) for post, cell in zip(texts, raw_labels, strict=True) if classes[cell]
    )
    # If the labels were recoded, as in 0/1/2, the codes that still match would have another meaning.
    invalid_count = sum(1 for cell in raw_labels if cell.strip() and not classes[cell])
    if set(posts["label"]) != set(codes.values()) or invalid_count > len(posts) / 5:
        common_values = (
            ", ".join(repr(cell[:20]) for cell, _ in Counter(raw_labels).most_common(5)) or "nothing"
        )
        raise InputError(
            f"{path}: the column {label} should contain {', '.join(codes)}, but contains {common_values}. "
            "Use the corpus's labelled file as it was published."
        )
    return posts
