import pandas as pd
import pytest

from data_builders.errors import InputError
from data_builders.lexicon import DUT_TERMS, USER_SUPPLIED_TERMS, load_lexicon

WEIGHTS = {"开心": 5.0, "难过": -2.5, "内容": 1.0, "666": 3.0}
ROWS = "开心,5\n难过,-2.5\n内容,1\n666,3\n"


def write_lexicon(tmp_path, text, name="words.csv", encoding="utf-8"):
    path = tmp_path / name
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "word,weight\n" + ROWS,
        "词语,情感\nword,weight\n" + ROWS + "合计,6.5\n",
        "我的词典\n\n情感词,分值\n" + ROWS + ",\n情感词,分值\n开心,5.0\n",
        ROWS.replace(",", "\t").replace("\n", "\r\n"),
        ROWS.replace(",", "  "),
        ROWS.replace(",", "\u3000"),
        ROWS.replace(",", "，").replace("-2", "－２"),
        ROWS.replace(",", ", "),
        ROWS.replace(",", ";").replace(".", ","),
        '"开心","+5"\n"难过","−2.5"\n"内容","1e0"\n"666","3"',
        "Score,备注,Word\n5,,开心\n-2.5,常见,难过\n1,,内容\n3,,666\n",
    ],
)
def test_load_lexicon_accepts_every_separator_and_header(tmp_path, text):
    lexicon = load_lexicon(write_lexicon(tmp_path, text, "words.txt"))
    assert (lexicon.weights, lexicon.terms) == (WEIGHTS, USER_SUPPLIED_TERMS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_load_lexicon_decodes_common_encodings(tmp_path, encoding):
    assert load_lexicon(write_lexicon(tmp_path, ROWS, encoding=encoding)).weights == WEIGHTS


def test_load_lexicon_reads_every_sheet_with_numbers(tmp_path):
    path = tmp_path / "words.xlsx"
    sheets = {"说明": [["自己整理的"]], "正": [["开心", 5], ["内容", "1"], [666, 3]], "负": [["难过", -2.5]]}
    with pd.ExcelWriter(path) as workbook:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(
                workbook, sheet_name=name, header=False, index=False, startrow=2, startcol=1
            )
    assert load_lexicon(path).weights == WEIGHTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("开心,五\n难过,-2\n", "row 1: '开心 | 五'"),
        ("word,weight\n\n开心,5\n难过,\n", "row 4: '难过'"),
        ("开心,5\n,3\n", "row 2"),
        ("开心,5\n难过,nan\n", "row 2"),
        ("开心,5\n难过,-2,5\n", "row 2"),
        ("开心\t5\n难过\t1,000\n", "row 2"),
        ("开心,5\n难过,1e99\n", "row 2.*beyond 1000"),
        ("开心,5\n难过,-2\n开心,3\n", "row 3: '开心' has weight 3 here and 5 in .*row 1"),
        ("词语,强度,极性\n难过,5,2\n", "no word and weight columns"),
        ("开心\n难过\n", "row 1"),
        ("word,weight\n", "no words"),
        ("", "no words"),
    ],
)
def test_invalid_row_error_names_the_row(tmp_path, text, message):
    with pytest.raises(InputError, match=message.replace("|", r"\|")):
        load_lexicon(write_lexicon(tmp_path, text))


def test_missing_and_damaged_files_are_rejected(tmp_path):
    with pytest.raises(InputError, match="no such lexicon"):
        load_lexicon(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="workbook"):
        load_lexicon(write_lexicon(tmp_path, "PK\x03\x04 cut short", "words.xlsx"))


def test_ontology_layout_is_signed_by_polarity_and_keeps_its_terms(tmp_path):
    header = "词语,词性种类,词义数,词义序号,情感分类,强度,极性,辅助情感分类,强度,极性\n"
    rows = "甲,adj,1,1,PA,5,1,NB,9,2\n乙 ,adj,1,1,NB,7,2\n丙,adj,1,1,PC,3,0\n"
    rows += "丁,adj,1,1,PC,3,3\n戊,adj,1,1,PA,0,1\n"
    senses = "己,adj,3,3,PA,9,1\n己,adj,3,2,NB,3,2\n己,adj,3,1,PC,5,0\n"
    lexicon = load_lexicon(write_lexicon(tmp_path, header + rows + header + senses))
    assert (lexicon.weights, lexicon.terms) == ({"甲": 5, "乙": -7, "己": -3}, DUT_TERMS)


def test_real_ontology_loads_by_default_and_by_path(real_data):
    lexicon = load_lexicon()
    assert len(lexicon.weights) == 21927
    assert lexicon.weights["开心"] > 0 > lexicon.weights["脏乱"]
    assert lexicon == load_lexicon(real_data / "dut_lexicon" / "情感词汇.xlsx")
    assert lexicon.terms == DUT_TERMS
