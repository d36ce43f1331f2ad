"""Any table that `predict` writes reads back with the same rows."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_senti
from data_builders import read_posts

# Fragments that have a meaning in CSV, JSON, XML, HTML or a spreadsheet, or that the reader repairs.
FRAGMENTS = [
    *"好差😀,，;\t\n\r\"'\\=+-@ <>&#{}[]:：\x01\x1f\x85\u2028\u3000\ufeff",
    *(
        "\r\n",
        "text",
        "NA",
        "null",
        "1.50",
        "007",
        "_x0041_",
        "&amp;",
        "&amp;lt;",
        "<br>",
        "<r>",
        "甲:",
        "2020-01-01",
    ),
]
cells = st.lists(st.sampled_from(FRAGMENTS) | st.characters(categories=["L", "N", "P", "S"]), max_size=6).map(
    "".join
)
times = st.sampled_from(["", "2022-11-01 08:00", "2020-02-29 23:59:59", "昨天"])
rows = st.lists(st.tuples(cells, cells, times, st.sampled_from(["", "甲", "乙"])), max_size=8)


class LengthModel:
    labels = ("negative", "positive")

    def predict(self, texts, verbose):
        return np.array([[1 / (1 + len(text)), 1 - 1 / (1 + len(text))] for text in texts])


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(rows=rows, text_header=st.sampled_from(["text", "微博正文"]))
def test_predictions_read_back_with_the_same_rows(suffix, rows, text_header):
    with tempfile.TemporaryDirectory() as directory:
        source_path = Path(directory, "crawl.csv")
        with source_path.open("w", encoding="utf-8", newline="") as file:
            header, first_row = (
                ("编号", text_header, "备注", "发布时间", "昵称"),
                ("今天真好", "无", "", "甲"),
            )
            numbered_rows = [(index, *row) for index, row in enumerate([first_row, *rows])]
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *numbered_rows])
        summary = keras_senti.predict(source_path, Path(directory, f"out.{suffix}"), LengthModel())
        source, predictions = read_posts(source_path), read_posts(summary["out"])
    assert len(predictions) == summary["rows"] == len(rows) + 1
    pd.testing.assert_frame_equal(predictions[source.columns], source)
    assert predictions["sentiment"].count() == sum(summary["sentiment"].values())
