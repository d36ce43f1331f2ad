import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import keras_senti
from keras_senti.cli import app


@pytest.fixture
def crawl(tmp_path):
    rows = ["内容,情感,发布时间,IP属地", "好,正面,2022-11-01,广东", "好,neg,2022-11-03,广东", ",,,"]
    rows += ["太差了,负面,昨天,其他", "不错,?,,北京", ",,,上海"]
    (tmp_path / "crawl.csv").write_text("\n".join(rows), "utf-8")
    return tmp_path / "crawl.csv"


def test_json_output_has_the_counts(crawl):
    result = json.loads(CliRunner().invoke(app, ["inspect", str(crawl), "--json"]).stdout)
    assert (result["rows"], result["empty_texts"], result["dropped"]) == (5, 1, {"blank": 1})
    assert result["duplicates"] == {"text": 1}
    assert result["labels"] == {
        "counts": {"negative": 2, "positive": 1},
        "left_out": {"?": 1},
        "conflicts": 1,
    }
    assert result["time"] == {"rows": 2, "days": 2, "first": "2022-11-01 00:00", "last": "2022-11-03 00:00"}
    assert result["provinces"] == {"广东": 2, "北京": 1, "上海": 1}
    assert (result["lengths"]["min"], result["lengths"]["max"]) == (1, 3)


def test_the_summary_names_the_region_and_the_fix(crawl):
    output = CliRunner().invoke(app, ["inspect", str(crawl)]).stdout
    assert "4 rows (80%), by IP region: 广东 2" in output
    assert "--crawled-at" in output


def test_single_class_is_reported_and_not_raised(crawl):
    assert "only one class" in keras_senti.inspect(crawl, label_map={"pos": "neg"})["labels"]["problem"]


def test_parent_option_selects_the_parent_column(tmp_path):
    (tmp_path / "comments.csv").write_text("组,内容\n甲,好\n甲,差\n乙,还行\n", "utf-8")
    output = CliRunner().invoke(app, ["inspect", str(tmp_path), "--parent", "组"]).stdout
    assert "2 posts have these comments" in output


def test_tensorflow_is_not_loaded(crawl):
    script = (
        "import sys, keras_senti.cli; keras_senti.inspect(sys.argv[1]); print('tensorflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, crawl], text=True).strip() == "False"
