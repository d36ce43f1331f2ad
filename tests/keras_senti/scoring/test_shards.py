import pandas as pd
import pytest
from typer.testing import CliRunner

import keras_senti
from data_builders.errors import InputError
from data_builders.io.output_records import find_record
from keras_senti.cli import app

pytest.importorskip("apache_beam")
pytestmark = pytest.mark.slow


def test_output_equals_predict_and_job_resumes(tiny_model, toy_posts, tmp_path):
    model, shards, out = tiny_model("bert", max_length=12), tmp_path / "shards", tmp_path / "out"
    model.export(tmp_path / "1")
    (shards / "more").mkdir(parents=True)
    texts = [*toy_posts[0], "", "今天开心," * 20 + "电影失望", "@某人 http://t.cn/x"]
    names = ["a.csv", "more/a.csv", "b.csv"]
    for offset, name in enumerate(names):
        pd.DataFrame({"id": range(33), "正文": texts[offset::3]}).to_csv(shards / name, index=False)
    (shards / "users.csv").write_text("用户id,粉丝数,关注数\n1,2,3\n", "utf-8")
    (shards / "truncated.jsonl").write_text('{"text": "今天开心"}\n{"text": "电影', "utf-8")

    with pytest.raises(InputError, match=r"1 of 5 files .*truncated\.jsonl: line 2"):
        keras_senti.predict_shards(shards, out, tmp_path / "1")
    modification_times = [(out / f"{name}.parquet").stat().st_mtime_ns for name in names]
    (shards / "truncated.jsonl").write_text('{"text": "今天开心"}\n', "utf-8")
    arguments = ["predict-shards", str(shards), "--out", str(out), "--model", str(tmp_path / "1")]
    assert "4 scored files" in CliRunner().invoke(app, arguments, catch_exceptions=False).output
    assert [(out / f"{name}.parquet").stat().st_mtime_ns for name in names] == modification_times

    for name in [*names, "truncated.jsonl"]:
        keras_senti.predict((shards / name).resolve(), tmp_path / "expected.parquet", model)
        expected = pd.read_parquet(tmp_path / "expected.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet(out / f"{name}.parquet"), expected, atol=1e-5)
    with pytest.raises(InputError, match=r"another model.*--overwrite"):
        keras_senti.predict_shards(shards, out, tmp_path / "1", text="id")
    model.save(tmp_path / "model.keras")
    keras_senti.predict_shards(shards, out, tmp_path / "model.keras", overwrite=True)
    assert find_record(out / "a.csv.parquet").metadata["model_path"] == str(
        (tmp_path / "model.keras").resolve()
    )
    with pytest.raises(InputError, match="overlaps the input files"):
        keras_senti.predict_shards(shards, shards / "scored", tmp_path / "1")
