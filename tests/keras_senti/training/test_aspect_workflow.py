"""The aspect workflow, from an annotation sheet to an exported model."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import keras_senti
from data_builders import read_posts
from data_builders.aspects.lexicon import format_lexicon, read_aspects
from data_builders.errors import InputError
from data_builders.io.writing import write_table
from keras_senti.cli import app
from keras_senti.training.labelled_data import DataSource
from keras_senti.training.splits import load_aspect_splits


def run_command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def directory(tmp_path_factory, tiny_options, toy_opinions):
    directory, aspects = tmp_path_factory.mktemp("aspects"), tiny_options("bert_multi_aspect")["aspects"]
    (directory / "aspects.yaml").write_text(format_lexicon(aspects), "utf-8")
    write_table(pd.DataFrame({"text": toy_opinions[0]}), directory / "posts.csv")
    run_command(
        "sample",
        directory / "posts.csv",
        "--aspects",
        directory / "aspects.yaml",
        "--out",
        directory / "blank.xlsx",
    )
    sheet = read_posts(directory / "blank.xlsx").drop(columns="source_file")
    assert list(sheet.columns[sheet.isna().all()]) == list(aspects)
    labels = pd.DataFrame(toy_opinions[1], toy_opinions[0], list(aspects)).replace("none", None)
    write_table(sheet.assign(**labels.loc[sheet["text"]].reset_index(drop=True)), directory / "sheet.xlsx")
    return directory


@pytest.fixture(scope="module")
def run(directory, tiny_encoder):
    output = run_command(
        *("train", "bert_multi_aspect", directory / "sheet.xlsx", "--out", directory / "run"),
        *("--aspects", directory / "aspects.yaml", "--encoder", tiny_encoder, "--encoder-layers", 1),
        *("--encoder-learning-rate", 0.01, "--learning-rate", 0.02, "--epochs", 25, "--batch-size", 8),
        *("--max-length", 16),
    )
    assert "detection F1" in output
    return directory / "run"


@pytest.mark.slow
def test_train_learns_and_evaluate_agrees(run, directory):
    metrics = json.loads((run / "metrics.json").read_text("utf-8"))
    assert metrics["test"]["pair_f1"] > 0.8
    assert read_aspects(run / "keywords.yaml") == read_aspects(directory / "aspects.yaml")
    evaluation = keras_senti.evaluate(run, directory / "sheet.xlsx")
    assert evaluation["confusion"] == metrics["test"]["confusion"]
    assert evaluation["left_out"]["seen in training"] > evaluation["posts"]
    assert (
        keras_senti.evaluate(run / "saved_model" / "1", directory / "sheet.xlsx")["confusion"]
        == evaluation["confusion"]
    )


@pytest.mark.slow
def test_predict_export_and_report_agree(run, directory, tmp_path):
    texts = ["电影失望", "", "这个手机" * 7 + "天气开心"]
    write_table(pd.DataFrame({"id": range(3), "text": texts}), tmp_path / "new.csv")
    assert "3 aspects each" in run_command(
        "predict", tmp_path / "new.csv", "--model", run, "--out", tmp_path / "a.csv"
    )
    scored = pd.read_csv(tmp_path / "a.csv")
    assert scored["电影_sentiment"].fillna("").tolist() == ["negative", "", "none"]
    assert scored["天气_sentiment"][2] == "positive"  # past the first window

    keras_senti.predict(tmp_path / "new.csv", tmp_path / "b.csv", run / "saved_model" / "1")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "b.csv"), scored, atol=1e-5)

    by_model, by_columns = (
        keras_senti.report(tmp_path / "new.csv", model=run),
        keras_senti.report(tmp_path / "a.csv"),
    )
    pd.testing.assert_frame_equal(by_model.tables["aspects"], by_columns.tables["aspects"])
    assert "由模型 run 判断" in by_model.methods


@pytest.mark.slow
def test_single_label_commands_reject_an_aspect_model(run, directory):
    with pytest.raises(InputError, match="labels aspects"):
        keras_senti.distill(run, directory / "posts.csv", directory / "fast")
    with pytest.raises(InputError, match="Compare each type separately"):
        keras_senti.compare(["bert", "bert_pair"], directory / "sheet.xlsx", directory / "tables")


@pytest.mark.slow
def test_compare_includes_three_baselines(directory, tiny_encoder):
    options = {
        "encoder": tiny_encoder,
        "encoder_layers": 1,
        "epochs": 1,
        "aspects": directory / "aspects.yaml",
    }
    table = keras_senti.compare("bert_pair", directory / "sheet.xlsx", directory / "tables", **options)
    table = table.set_index("model")
    assert list(table.index) == ["tfidf_baseline", "keyword_baseline", "always_none", "bert_pair"]
    assert table["error"].isna().all()
    assert table.loc[["keyword_baseline", "always_none"], "detection_f1"].tolist() == [1, 0]
    assert "pair F1" in (directory / "tables" / "comparison.md").read_text("utf-8")


def test_keywords_are_mined_from_the_training_posts(directory):
    splits = load_aspect_splits(DataSource.from_data(directory / "sheet.xlsx"))
    assert {"电影", "比赛"} <= set(splits.keywords["电影"])
    assert not {"失望", "开心", "天气"} & set(splits.keywords["电影"])
    assert not set(splits.train["text"]) & set(splits.test["text"])
