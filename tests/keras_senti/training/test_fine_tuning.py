import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import keras_senti
import zoo
from data_builders.errors import InputError
from keras_senti.cli import app
from keras_senti.training.run_directory import read_json

pytestmark = pytest.mark.slow
STANCES = {"negative": "反对", "positive": "支持"}


@pytest.fixture(scope="module", autouse=True)
def skip_export():
    """Exporting takes most of a small run's time, and test_train.py covers it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(zoo.Classifier, "export", lambda *_: None)
        yield


@pytest.fixture(scope="module")
def stance_file(labelled_file, tmp_path_factory):
    file, posts = tmp_path_factory.mktemp("stance") / "stance.csv", pd.read_csv(labelled_file)
    posts.assign(label=posts["label"].map(STANCES)).dropna().to_csv(file, index=False)
    return file


@pytest.fixture(scope="module")
def stance_run(stance_file):
    run = stance_file.with_name("run")
    arguments = ["train", "weibo_polarity", str(stance_file), "--out", str(run)]
    output = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    assert "head was replaced" in output and "cross-validated" in output
    return run


@pytest.fixture(scope="module")
def untrained_file(tiny_model, tmp_path_factory):
    file = tmp_path_factory.mktemp("start") / "untrained.keras"
    tiny_model("bert", labels=["正面", "中性", "负面"], epochs=1).save(file)
    return file


def test_new_labels_replace_the_head_and_use_every_post(stance_run, stance_file):
    metrics, model = read_json(stance_run / "metrics.json"), zoo.load(stance_run / "model.keras")
    assert metrics["training_posts"] == metrics["test"]["posts"] == 64
    assert metrics["test"]["intervals"]["macro_f1"][0] > 0.8
    predicted_ids = model.predict(["新的规定让我很失望", "非常喜欢新的规定"], verbose=0).argmax(1)
    assert [model.labels[index] for index in predicted_ids] == ["反对", "支持"]
    with pytest.raises(InputError, match="trained on every one"):
        keras_senti.evaluate(stance_run, stance_file)
    with pytest.raises(InputError, match="cannot measure it"):
        keras_senti.train(stance_run, stance_file, stance_run.with_name("again"))


def test_student_learns_a_question_that_only_words_answer(labelled_file, tmp_path):
    generator = np.random.default_rng(0)
    names = ["".join(map(chr, generator.integers(0x4E00, 0x5E00, 2))) for _ in range(8)]
    rows = [
        (text + names[index % 8], "ab"[index % 8 < 4])
        for index, text in enumerate(generator.permutation(pd.read_csv(labelled_file)["text"]))
    ]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "posts.csv", index=False)
    assert (
        keras_senti.train("weibo_polarity", tmp_path / "posts.csv", tmp_path / "run")["test"]["accuracy"]
        > 0.9
    )
    predicted_ids = (
        zoo.load(tmp_path / "run" / "model.keras")
        .predict([f"听说{name}" for name in names], verbose=0)
        .argmax(1)
    )
    assert predicted_ids.tolist() == [1] * 4 + [0] * 4


def test_cross_validated_run_can_be_distilled(stance_run, toy_posts, tmp_path):
    pd.DataFrame({"text": [f"{text}了" for text in toy_posts[0]]}).to_csv(tmp_path / "crawl.csv", index=False)
    options = {"epochs": 6, "batch_size": 8, "learning_rate": 1e-2, "buckets": 1009, "fgm_epsilon": 0}
    metrics = keras_senti.distill(stance_run, tmp_path / "crawl.csv", tmp_path / "fast", **options)
    assert (metrics["training_posts"], metrics["validation"]["posts"], metrics["test"]["posts"]) == (
        0,
        32,
        32,
    )
    assert read_json(tmp_path / "fast" / "student" / "metrics.json")["test"]["accuracy"] > 0.8


def test_head_adapts_to_the_users_use_of_the_same_labels(labelled_file, tmp_path):
    posts = pd.read_csv(labelled_file)
    posts["label"] = posts["label"].replace({"neutral": "positive"})
    posts.to_csv(tmp_path / "posts.csv", index=False)
    metrics = keras_senti.train("weibo_polarity", tmp_path / "posts.csv", tmp_path / "run", limit=50)
    summary = metrics["fine_tuning"]
    assert not (summary["new_labels"] or summary["cross_validated"] or summary["kept_starting_weights"])
    assert (metrics["training_posts"], list(metrics["test"]["per_class"])) == (
        50,
        ["negative", "neutral", "positive"],
    )
    assert summary["against_start"]["difference"] > 0.1
    assert metrics["test"]["accuracy"] > 0.85


@pytest.mark.parametrize(("learning_rate", "epochs"), [(1e-9, 1), (1e-2, 10)])
def test_full_fine_tuning_keeps_the_starting_weights_unless_they_improve(
    learning_rate, epochs, untrained_file, labelled_file, tmp_path
):
    options = {
        "learning_rate": learning_rate,
        "encoder_learning_rate": learning_rate,
        "epochs": epochs,
        "batch_size": 4,
    }
    metrics = keras_senti.train(untrained_file, labelled_file, tmp_path, **options)
    start, model = zoo.load(untrained_file), zoo.load(tmp_path / "model.keras")
    is_unchanged = all(map(np.array_equal, start.get_weights(), model.get_weights(), strict=True))
    assert (metrics["fine_tuning"]["method"], len(metrics["epochs"]), model.labels) == (
        "full",
        epochs,
        start.labels,
    )
    assert is_unchanged == metrics["fine_tuning"]["kept_starting_weights"] == (learning_rate < 1e-6)
    assert (metrics["test"]["accuracy"] > 0.8) != is_unchanged


def test_starting_model_is_never_replaced(stance_run, tmp_path):
    pd.DataFrame({"text": [f"第{n}条" for n in range(20)], "label": ["a", "b"] * 10}).to_csv(
        tmp_path / "new.csv"
    )
    with pytest.raises(InputError, match=r"model\.keras is an input"):
        keras_senti.train(stance_run, tmp_path / "new.csv", stance_run, overwrite=True)


@pytest.mark.parametrize(
    ("start", "arguments", "message"),
    [
        ("weibo_polarty", {}, "Did you mean weibo_polarity"),
        ("weibo_polarity", {"encoder_layers": 2}, "Unknown fine-tuning option 'encoder_layers'"),
        ("weibo_polarity", {"epochs": 0}, "epochs must be at least 1"),
        ("weibo_polarity", {"method": "heads"}, "Did you mean head"),
        ("weibo_polarity", {"method": "head", "epochs": 2}, "--epochs has no effect"),
        ("student", {"method": "head"}, "untrained architecture"),
    ],
)
def test_invalid_arguments_raise(start, arguments, message, labelled_file, tmp_path):
    with pytest.raises(InputError, match=message):
        keras_senti.train(start, labelled_file, tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()
