import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import keras_senti
from data_builders import read_posts
from data_builders.errors import InputError
from data_builders.io import decoding
from data_builders.io.output_records import RECORD_DIRECTORY, find_record
from keras_senti.cli import app
from keras_senti.scoring import loading

CRAWL = """微博id,昵称,标题,发布时间,IP属地,label,赞
4512345678901231,甲,甲:甲:真好,昨天 23:10,来自湖北,1,3
4512345678901232,乙, ,2022-11-01 08:00,其他,0,
4512345678901233,丙,=太差,,美国,-1,5
"""
OPTIONS = {"text": "标题", "crawled_at": "2022-11-20 12:00"}


class StubModel:
    labels = ("negative", "positive")

    def predict(self, texts, verbose):
        return np.array([[0.1, 0.9] if "好" in text else [0.8, 0.2] for text in texts])


@pytest.fixture
def crawl(tmp_path):
    (tmp_path / "crawl.csv").write_text(CRAWL, "gb18030")
    return tmp_path / "crawl.csv"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_output_reads_back_without_options(crawl, suffix):
    result = keras_senti.predict(crawl, crawl.with_name(f"out.{suffix}"), StubModel(), **OPTIONS)
    source, scored = read_posts(crawl, **OPTIONS), read_posts(result["out"])
    pd.testing.assert_frame_equal(scored[source.columns], source)
    assert list(scored["sentiment"].fillna("")) == ["positive", "", "negative"]
    np.testing.assert_array_equal(
        scored[["confidence", "p_negative"]], [[0.9, 0.1], [np.nan] * 2, [0.8, 0.8]]
    )
    assert (result["rows"], result["sentiment"]) == (3, {"negative": 1, "positive": 1})


def test_rows_keep_their_order_across_chunks_and_files(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BATCH_CHARACTERS", 2000)
    texts = [f" {'好差'[n % 2]}{n}" for n in range(1000)]
    pd.DataFrame({"text": texts, "a": "1.50"}).to_csv(tmp_path / "1.csv", index=False)
    (tmp_path / "2.jsonl").write_text('{"content": "好", "late": 1}', "utf-8")
    keras_senti.predict(tmp_path, tmp_path / "out/all.csv", StubModel())
    out = pd.read_csv(tmp_path / "out/all.csv", dtype=str, keep_default_na=False)
    assert list(out["text"]) == [*texts, "好"]
    assert list(out["sentiment"]) == ["positive", "negative"] * 500 + ["positive"]
    assert out[["a", "late"]].iloc[[0, -1]].to_numpy().tolist() == [["1.50", ""], ["", "1"]]


def test_true_labels_and_earlier_scores_are_kept(tmp_path):
    (tmp_path / "in.csv").write_text("text,sentiment\n好,负面\n", "utf-8")
    keras_senti.predict(tmp_path / "in.csv", tmp_path / "once.csv", StubModel())
    keras_senti.predict(tmp_path / "once.csv", tmp_path / "twice.csv", StubModel())
    row = read_posts(tmp_path / "twice.csv").iloc[0]
    assert list(row[["label", "sentiment", "previous_p_positive"]]) == ["negative", "positive", 0.9]


def test_rows_with_no_content_get_no_label(tmp_path):
    texts = ["转发微博", "@小王", "此用户没有填写评价。", "[怒]", "好"]
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "in.csv", index=False)
    result = keras_senti.predict(tmp_path / "in.csv", tmp_path / "out.csv", StubModel())
    predictions = pd.read_csv(result["out"])[["sentiment", "confidence", "p_positive"]]
    assert predictions.count(axis=1).tolist() == [0, 0, 0, 3, 3]
    assert result["sentiment"] == {"negative": 1, "positive": 1}


def test_input_is_never_replaced(crawl):
    with pytest.raises(InputError, match="is an input"):
        keras_senti.predict(
            crawl.parent, crawl.parent / ".." / crawl.parent.name / crawl.name, StubModel(), overwrite=True
        )
    assert crawl.read_text("gb18030") == CRAWL


def test_predictions_without_a_record_in_the_crawl_are_replaced_with_overwrite(crawl):
    out = crawl.with_name("scored.csv")
    keras_senti.predict(crawl.parent, out, StubModel(), **OPTIONS)
    shutil.rmtree(crawl.with_name(RECORD_DIRECTORY))  # As release 0.3.0 left it.
    with pytest.raises(InputError, match="--overwrite"):
        keras_senti.predict(crawl.parent, out, StubModel(), **OPTIONS)
    assert keras_senti.predict(crawl.parent, out, StubModel(), **OPTIONS, overwrite=True)["rows"] == 3


def test_failure_leaves_only_previous_output(tmp_path):
    class FailingModel(StubModel):
        def predict(self, texts, verbose):
            if "last" in texts:
                raise KeyboardInterrupt
            return super().predict(texts, verbose)

    (tmp_path / "in.txt").write_text("好\n" * 300 + "last", "utf-8")
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        keras_senti.predict(tmp_path / "in.txt", tmp_path / "out.csv", FailingModel(), overwrite=True)
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"in.txt", "out.csv"}


def test_record_holds_model_name_and_region_source(crawl):
    model = StubModel()
    model.name = "stub"
    result = keras_senti.predict(crawl, crawl.with_name("out.csv"), model, **OPTIONS)
    assert result["reading"]["region"]
    expected = {"model": "stub", "region": json.dumps(result["reading"]["region"])}
    assert find_record(result["out"]).metadata == expected


def test_command_prints_counts_and_warnings(crawl, monkeypatch):
    monkeypatch.setattr(loading, "load_model", lambda *_: StubModel())
    arguments = ["predict", str(crawl), "--text", "标题", "--out", str(crawl.with_name("out.csv"))]
    result = CliRunner().invoke(app, arguments)
    assert "1 negative, 1 positive, 1 with no content" in result.stdout
    assert "--crawled-at" in result.stderr
