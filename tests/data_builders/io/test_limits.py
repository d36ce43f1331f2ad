import gzip
import json

import pytest
import xlsxwriter

from data_builders import read_posts
from data_builders.errors import InputError
from data_builders.io import blocks, decoding


def write_workbook(path, cells):
    with xlsxwriter.Workbook(path) as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        for reference, value in {"A1": "text", **cells}.items():
            sheet.write(reference, value, bold)
    return path


def test_far_cell_is_rejected_and_named(tmp_path):
    path = write_workbook(tmp_path / "posts.xlsx", {"A2": "好", "XFD10000": "x"})
    with pytest.raises(InputError, match="extends to XFD10000, which exceeds the limit"):
        read_posts(path)


def test_far_cell_with_only_a_format_is_ignored(tmp_path):
    path = write_workbook(tmp_path / "posts.xlsx", {"A2": "好", "XFD10000": None})
    assert list(read_posts(path)["text"]) == ["好"]


def test_shared_string_expansion_is_limited(tmp_path):
    text = "好" * 30_000
    path = write_workbook(tmp_path / "posts.xlsx", {f"A{row}": text for row in range(2, 1500)})
    with pytest.raises(InputError, match="exceeds the limit of 100 MB"):
        read_posts(path)


def test_gzip_expansion_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_EXPANDED_BYTES", 1_000_000)
    (tmp_path / "posts.csv.gz").write_bytes(gzip.compress(b"text\n" + b"a" * 2_000_000))
    with pytest.raises(InputError, match="exceeds the limit of 1 MB"):
        read_posts(tmp_path / "posts.csv.gz")


@pytest.mark.parametrize(
    "content", [b"text\nfine\n", gzip.compress(b"text\nfine\n")[:-10]], ids=["plain", "truncated"]
)
def test_invalid_gzip_file_is_rejected(tmp_path, content):
    (tmp_path / "posts.csv.gz").write_bytes(content)
    with pytest.raises(InputError, match="invalid gzip file"):
        read_posts(tmp_path / "posts.csv.gz")


def test_oversized_cell_is_rejected_and_not_split_into_rows(tmp_path):
    (tmp_path / "posts.csv").write_text('text,label\n"' + ("a" * 100 + "\n") * 100_000 + '",1\n', "utf-8")
    with pytest.raises(InputError, match="starts on line 2 exceeds the limit of 10,000,000"):
        read_posts(tmp_path / "posts.csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("posts.csv", "text,id" + ",x" * 20 + "\nfine,1\n"),
        ("posts.json", json.dumps([{"text": "fine", f"key{index}": 1} for index in range(20)])),
    ],
    ids=["csv", "json"],
)
def test_column_count_is_limited(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(blocks, "MAX_COLUMNS", 10)
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(InputError, match="columns exceed the limit of 10"):
        read_posts(tmp_path / name)
