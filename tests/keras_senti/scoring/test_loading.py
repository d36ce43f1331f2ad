import pytest

from data_builders.errors import InputError
from keras_senti.scoring.loading import find_model_path, load_classifier, load_scorer


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def test_keras_file_is_preferred_to_saved_model(tmp_path):
    create_files(tmp_path, "model.keras", "saved_model.pb")
    assert find_model_path(tmp_path) == tmp_path / "model.keras"


def test_version_directory_gives_latest_saved_model(tmp_path):
    create_files(tmp_path, "9/saved_model.pb", "10/saved_model.pb", "11/incomplete")
    assert find_model_path(tmp_path) == find_model_path(tmp_path / "10") == tmp_path / "10"


def test_pretrained_name_yields_only_to_a_run_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_files(tmp_path, "weibo_polarity/notes.txt")
    assert find_model_path("weibo_polarity") is None
    create_files(tmp_path, "weibo_polarity/model.keras")
    assert (
        find_model_path("weibo_polarity").resolve() == tmp_path.resolve() / "weibo_polarity" / "model.keras"
    )


def test_unknown_model_error_lists_pretrained_names():
    with pytest.raises(InputError, match=r"no model found.*weibo_polarity"):
        load_scorer("weibo_polarty")


def test_saved_model_outside_a_run_is_not_a_classifier(tmp_path):
    create_files(tmp_path, "sentiment/1/saved_model.pb", "model.keras")
    with pytest.raises(InputError, match="can only score"):
        load_classifier(tmp_path / "sentiment" / "1")


@pytest.mark.slow
def test_pretrained_name_loads_as_scorer():
    scorer = load_scorer("weibo_polarity")
    assert scorer.name == "weibo_polarity"
    assert scorer.labels[scorer.predict_proba(["今天真开心"]).argmax()] == "positive"
