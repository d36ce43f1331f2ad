import csv
import json
import zipfile
from datetime import date
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from data_builders import read_posts
from data_builders.errors import InputError
from data_builders.io import xlsx_writing
from data_builders.io.writing import write_table

SPECIAL_TEXTS = [
    "=1+1",
    "+86",
    "-_-",
    "@小王 你好",
    "'=quoted",
    "{=SUM(1)}",
    "<r>a & b</r>",
    "a\r\nb\x01",
    "_x0041_",
]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_texts_round_trip(tmp_path, suffix):
    path = write_table(
        pd.DataFrame({"text": SPECIAL_TEXTS, "=n": -1, "id": 2**62 + 1}), tmp_path / f"t.{suffix}"
    )
    posts = read_posts(path)
    assert list(posts["text"]) == SPECIAL_TEXTS
    assert (posts["=n"][0], posts["id"][0]) == (-1, str(2**62 + 1))


def test_csv_has_bom_and_escapes_formulas(tmp_path):
    path = write_table(pd.DataFrame({"@who": [*SPECIAL_TEXTS[:4], "\t=1", "-1"]}), tmp_path / "t.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    cells = [row[0] for row in csv.reader(path.read_text("utf-8-sig").splitlines())]
    assert cells == ["'@who", "'=1+1", "'+86", "'-_-", "'@小王 你好", "'\t=1", "-1"]


def test_xlsx_has_local_times_and_no_formulas(tmp_path):
    time = pd.Timestamp("2022-11-20 08:05", tz="Asia/Shanghai")
    path = write_table(pd.DataFrame({"text": SPECIAL_TEXTS, "time": time}), tmp_path / "t.xlsx")
    with zipfile.ZipFile(path) as archive:
        assert b"</f>" not in archive.read("xl/worksheets/sheet1.xml")
    rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[1] == ["=1+1", time.tz_localize(None)]


def test_xlsx_cells_keep_their_types(tmp_path):
    frame = pd.DataFrame(
        {
            "flag": [True, None],
            "count": pd.array([None, -3], "Int64"),
            "id": [10**15 - 1, 10**15],
            "p": np.float32([0.9, 1e-9]),
            "day": [date(2020, 2, 29), None],
            "text": ["", " _x0041_x0042_\x00 "],
            "empty": None,
        }
    )
    path = write_table(frame, tmp_path / "t.xlsx")
    with zipfile.ZipFile(path) as archive:
        assert len(ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml")).find("{*}sheetData")) == 3
    assert CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python() == [
        list(frame),
        [True, "", 10**15 - 1, 0.9, date(2020, 2, 29), "", ""],
        ["", -3, str(10**15), 1e-9, "", frame["text"][1], ""],
    ]


def test_jsonl_is_valid_for_any_dtype(tmp_path):
    columns = {0: np.float32([0.9, np.inf]), "mixed": [1, "a"], "category": pd.Categorical(["x", None])}
    lines = write_table(pd.DataFrame(columns), tmp_path / "t.jsonl").read_text("utf-8").splitlines()
    expected = [{"0": 0.9, "mixed": "1", "category": "x"}, {"0": None, "mixed": "a", "category": None}]
    assert list(map(json.loads, lines)) == expected


def test_empty_frame_keeps_header(tmp_path):
    assert write_table(pd.DataFrame(columns=["a", "b"]), tmp_path / "t.csv").read_text("utf-8-sig") == "a,b\n"


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("t.xls", {"text": ["a"]}, "End the file name in"),
        ("t.xlsx", {"text": ["a" * 40_000]}, "32,767"),
        ("t.xlsx", {"text": ["a"] * 4}, "3 rows"),
        ("t.xlsx", {"a": [1], "b": [2], "sentiment": ["x"]}, "2 columns"),
    ],
)
def test_table_exceeding_format_limit_is_rejected(tmp_path, monkeypatch, name, columns, message):
    monkeypatch.setattr(xlsx_writing, "MAX_ROW_COUNT", 3)
    monkeypatch.setattr(xlsx_writing, "MAX_COLUMN_COUNT", 2)
    with pytest.raises(InputError, match=message):
        write_table(pd.DataFrame(columns), tmp_path / name)
    assert not list(tmp_path.iterdir())
