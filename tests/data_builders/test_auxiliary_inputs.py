import pandas as pd
import pytest
import xlsxwriter

from data_builders.auxiliary_inputs import read_table, read_words
from data_builders.errors import InputError


@pytest.mark.parametrize(
    "header",
    [["date", "Number of reported cases per day (all)"], ["日期", "新增，含无症状"], ["day", "# of cases"]],
)
def test_long_or_punctuated_header_is_found(tmp_path, header):
    (tmp_path / "cases.csv").write_text(",".join(header) + "\n2025-04-07,49\n2025-04-08,64\n", "utf-8")
    table = read_table(tmp_path / "cases.csv", "--overlay")
    assert (list(table), list(table[header[1]])) == (header, ["49", "64"])


def test_row_of_group_names_above_the_header_is_dropped(tmp_path):
    (tmp_path / "cases.csv").write_text("基本,统计\n日期,新增\n2025-04-07,49\n2025-04-08,64\n", "utf-8")
    assert list(read_table(tmp_path / "cases.csv", "--overlay")) == ["日期", "新增"]


def test_frame_is_read_as_stripped_strings_with_its_named_index():
    frame = pd.DataFrame({"cases": [" 1", ""]}, pd.Index(["a", "b"], name="key"))
    assert read_table(frame, "--overlay").fillna("missing").to_dict("list") == {
        "key": ["a", "b"],
        "cases": ["1", "missing"],
    }


def test_unquoted_thousands_separator_is_rejected(tmp_path):
    (tmp_path / "cases.csv").write_text("date,cases\n2025-04-07,49\n2025-04-08,1,234\n", "utf-8")
    with pytest.raises(InputError, match="more cells than the header"):
        read_table(tmp_path / "cases.csv", "--overlay")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_word_list_separators_and_jieba_fields(tmp_path, encoding):
    (tmp_path / "words.txt").write_text('疫情，口罩\r\n\r\n核酸  30 n\n方舱,5\n"封控"、健康码 nz\n', encoding)
    assert read_words(tmp_path / "words.txt") == ["疫情", "口罩", "核酸", "方舱", "封控", "健康码"]


def test_word_list_in_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "words.xlsx") as workbook:
        workbook.add_worksheet().write_column(0, 0, ["疫情", "口罩"])
    assert read_words(tmp_path / "words.xlsx") == ["疫情", "口罩"]
