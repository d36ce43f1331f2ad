import pandas as pd
import pytest

from keras_senti.training.labelled_data import DataSource, read_labelled_posts

EXPECTED = ["negative", "neutral", "positive", "negative"]


def write_sheet(path, **columns):
    keys = [f"k{number:012x}-{number}" for number in range(1, 5)]
    pd.DataFrame({"text": ["太贵", "通知", "好骑", "太慢"], **columns, "key": keys}).to_csv(path, index=False)
    return str(path)


def read_labels(*paths, **options):
    return read_labelled_posts(DataSource(list(paths), **options)).posts["label"].tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"label": EXPECTED},
        {"label": ["-1", "1", "1", "-1"], "final_label": ["", "0", "", ""]},
        {"label": [""] * 4, "最终标注": ["负面", "中性", "正面", "负面"]},
        {"coder A": ["pos", *EXPECTED[1:]], "coder B": EXPECTED, "coder C": ["neg", "pos", "", ""]},
        {"label": ["pos", *EXPECTED[1:]], "labelled_by_model": "some-llm", "label_2": ["neg", "", "", ""]},
    ],
    ids=["one_coder", "final_code", "only_final", "majority", "person_before_model"],
)
def test_coder_columns_of_a_sheet_are_merged(columns, tmp_path):
    assert read_labels(write_sheet(tmp_path / "sheet.csv", **columns)) == EXPECTED


def test_copies_of_a_sheet_are_merged_and_other_files_are_appended(tmp_path):
    first = write_sheet(tmp_path / "first.csv", label=[*EXPECTED[:2], "", ""])
    second = write_sheet(tmp_path / "second.csv", label=["positive", *EXPECTED[1:]])
    (tmp_path / "other.csv").write_text("text,label,key\n很好,positive,a\n真好,positive,a\n", "utf-8")
    assert read_labels(first, second, str(tmp_path / "other.csv")) == [*EXPECTED, "positive", "positive"]


def test_label_option_selects_one_coder(tmp_path):
    path = write_sheet(tmp_path / "sheet.csv", label=["positive"] * 4, final_label=EXPECTED)
    assert read_labels(path, label="label") == ["positive"] * 4
