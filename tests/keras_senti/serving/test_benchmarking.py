import pandas as pd
import pytest
from typer.testing import CliRunner

import keras_senti
from data_builders.errors import InputError
from keras_senti.cli import app


@pytest.mark.slow
def test_command_times_an_architecture_on_named_columns(toy_posts, tmp_path):
    texts, labels = toy_posts
    pd.DataFrame({"text": "无", "b": texts, "c": labels}).to_csv(tmp_path / "posts.csv", index=False)
    flags = [
        "--text",
        "b",
        "--label",
        "c",
        "--posts",
        "8",
        "--buckets",
        "101",
        "--width",
        "4",
        "--filters",
        "4",
    ]
    result = CliRunner().invoke(
        app, ["benchmark", "student", str(tmp_path / "posts.csv"), *flags], catch_exceptions=False
    )
    header, row = result.stdout.splitlines()
    assert "fit, posts/s" in header
    assert row.split()[1] == "float32" and len(row.split()) == 6


@pytest.mark.slow
def test_saved_model_is_timed_on_unlabelled_posts(repository, toy_posts, tmp_path):
    pd.DataFrame({"text": toy_posts[0]}).to_csv(tmp_path / "posts.csv", index=False)
    table = keras_senti.benchmark(repository / "sentiment", tmp_path / "posts.csv", posts=4)
    assert list(table) == ["device", "precision", "SavedModel, posts/s", "one post, ms"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"posts": 0}, "at least 1"), ({"precisions": ["half"]}, "Unknown precision"), ({"width": 4}, "fixed")],
)
def test_invalid_option_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        keras_senti.benchmark("weibo_polarity", "posts.csv", **options)
