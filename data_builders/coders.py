"""The label columns of an annotation sheet, and merging several coders' labels into one per post."""

import re

import pandas as pd

from data_builders.io.cells import normalize_header
from data_builders.labels import normalize_label
from data_builders.posts.headers import classify_header

MODEL_COLUMN = "labelled_by_model"  # the language model that labelled the row, if one did

# These three match normalized headers.
_FINAL_HEADER = re.compile("(final|agreed)(label)?|label(final|agreed)|最终(标注|标签|结果)?")
_CODER_HEADER = re.compile("(label|coder|annotator|rater|(标注|编码)[员者人]?+|标签).+")
_METADATA_HEADER = re.compile(
    "^label(l?(ed|er|ing))|(notes?|comments?|reasons?|confidence|name|time|date|id|source)$"
    "|备注|说明|理由|原因|依据|时间|日期|姓名|置信|人员"
)


def list_label_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of `table` that are named like a label or a coder, such as `label_2` or 标注员A."""
    return [
        column
        for column, header in zip(table, map(normalize_header, table), strict=True)
        if ((column_header := classify_header(column)) and column_header.role == "label")
        or _FINAL_HEADER.fullmatch(header)
        or (_CODER_HEADER.fullmatch(header) and not _METADATA_HEADER.search(header))
    ]


def get_primary_column(label_columns: list[str]) -> str:
    """Return the column that `label-sheet` fills: `label`, unless it has been renamed."""
    return next((name for name in label_columns if normalize_header(name) == "label"), label_columns[0])


def tabulate_label_columns(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return a frame on the index of `table` for each label column that is not empty.

    Its columns are `label` (missing if blank), `is_final` (whether the column settles disagreements) and
    `model` (the language model that gave the label, else missing).
    """
    label_columns, blank_column = list_label_columns(table), pd.Series(None, table.index, "str")
    columns = {normalize_header(column): column for column in table}
    models = table.get(columns.get(normalize_header(MODEL_COLUMN)), blank_column)
    labels = table[label_columns].where(table[label_columns].map(normalize_label).notna())
    return {
        column: pd.DataFrame(
            {
                "label": labels[column],
                "is_final": bool(_FINAL_HEADER.fullmatch(normalize_header(column))),
                # `label-sheet` fills the primary column. Any other holds a person's labels.
                "model": models if column == get_primary_column(label_columns) else blank_column,
            }
        )
        for column in labels.dropna(axis=1, how="all")
    }


def resolve_labels(cells: pd.DataFrame) -> pd.DataFrame:
    """Return one `label` and `model` per `post`: the final label, else the people's, else the models'.

    The majority decides among those, and the first coder breaks a tie. Excluding ties would bias the sample.

    Args:
        cells: One row per filled cell, with `post` and the columns of `tabulate_label_columns`.
    """
    cells = cells.assign(is_human=cells["model"].isna())
    cells["vote_count"] = cells.groupby(["post", "is_final", "is_human", "label"]).transform("size")
    ranked = cells.sort_values(["is_final", "is_human", "vote_count"], ascending=False, kind="stable")
    return ranked.drop_duplicates("post").set_index("post")[["label", "model"]]
