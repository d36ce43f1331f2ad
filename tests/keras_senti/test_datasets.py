import pytest
from typer.testing import CliRunner

import keras_senti
from data_builders import corpora
from keras_senti.cli import app


@pytest.fixture(autouse=True)
def empty_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_SENTI_DATA", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_datasets_reports_file_availability(tmp_path):
    for path in ["weibo2018/train.txt", "weibo2018/test.txt", "ncov2020/dev.txt"]:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).touch()
    files = keras_senti.datasets().set_index("name")["files"]
    assert set(corpora.CARDS) < set(files.index) < set(corpora.list_names())
    assert files[["weibo2018", "ncov2020", "ncov2020/full"]].tolist() == [
        "on disk",
        "to download",
        "you supply",
    ]


def test_command_prints_every_name_untruncated():
    words = CliRunner().invoke(app, ["datasets"]).output.split()
    assert set(keras_senti.datasets()["name"]) < set(words)


def test_command_prints_the_files_terms_and_citation_of_a_corpus(tmp_path):
    output = CliRunner().invoke(app, ["datasets", "chnsenticorp"]).output
    card = corpora.CARDS["chnsenticorp"]
    url = card.configs["reviews"].downloads[0].url
    assert all(part in output for part in [card.terms, card.citation, url, str(tmp_path / "chnsenticorp")])
    assert "ncov2020" not in output
