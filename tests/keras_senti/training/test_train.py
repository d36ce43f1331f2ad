import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import keras_senti
import zoo
from data_builders.errors import InputError
from keras_senti import cli
from keras_senti.training import checkpoints, fitting, results, run_directory
from keras_senti.training.labelled_data import DataSource
from keras_senti.training.splits import load_splits


@pytest.fixture(scope="module")
def options(tiny_encoder):
    learning_rates = {"learning_rate": 0.01, "encoder_learning_rate": 0.003}
    return {
        "encoder": str(tiny_encoder),
        "encoder_layers": 1,
        "epochs": 10,
        "batch_size": 8,
        "seed": 3,
        "max_length": 12,
    } | learning_rates


@pytest.fixture(scope="module")
def run(labelled_file, options, tmp_path_factory):
    directory = tmp_path_factory.mktemp("run")
    flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", str(value))]
    with pytest.raises(SystemExit) as exit_info:
        cli.app(["train", "bert", str(labelled_file), *flags, "--out", str(directory)])
    assert exit_info.value.code == 0
    return directory


@pytest.mark.slow
def test_run_directory_is_complete_and_records_its_settings(run, labelled_file):
    assert [name for name in run_directory.FILE_NAMES if not (run / name).exists()] == ["keywords.yaml"]
    metadata, metrics = run_directory.read_run(run), run_directory.read_json(run / "metrics.json")
    assert (metadata["format_version"], metadata["seed"], metadata["options"]["epochs"]) == (1, 3, 10)
    assert zoo.load(run / "model.keras").record.data_fingerprint == metadata["data_fingerprint"]
    assert (metrics["training_posts"], metrics["validation"]["posts"], metrics["test"]["posts"]) == (
        57,
        21,
        18,
    )
    training_texts = load_splits(DataSource.from_data(labelled_file)).train["text"]
    assert metrics["truncated_proportion"] == (training_texts.str.len() > 10).mean() > 0
    assert metrics["test"]["accuracy"] > 0.8  # chance is a third
    assert metrics["validation"]["macro_f1"] == max(epoch["macro_f1"] for epoch in metrics["epochs"])


@pytest.mark.slow
def test_run_interrupted_mid_epoch_resumes_to_the_same_weights(
    run, labelled_file, options, tmp_path, monkeypatch
):
    save_variables, steps = checkpoints.save_variables, []

    def save_and_interrupt(file, variables, **extra_arrays):
        save_variables(file, variables, **extra_arrays)
        if "history" in extra_arrays:
            steps.append(len(json.loads(extra_arrays["history"].tobytes())["losses"]))
            if steps[-1] == 11:
                raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "CHECKPOINT_INTERVAL_SECONDS", -1)
    monkeypatch.setattr(checkpoints, "save_variables", save_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        keras_senti.train("bert", labelled_file, tmp_path, **options)
    assert not (tmp_path / "model.keras").exists()
    with pytest.raises(InputError, match=r"other settings \(epochs\)"):
        keras_senti.train("bert", labelled_file, tmp_path, **options | {"epochs": 2})
    keras_senti.train("bert", labelled_file, tmp_path, **options)
    assert steps == list(range(1, 81))
    resumed, uninterrupted = (np.load(directory / "test_probabilities.npy") for directory in (tmp_path, run))
    np.testing.assert_allclose(resumed, uninterrupted, atol=1e-5)


@pytest.mark.slow
def test_finished_run_needs_overwrite(run, labelled_file, options):
    with pytest.raises(InputError, match="already holds a finished run"):
        keras_senti.train("bert", labelled_file, run, **options)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["", "model.keras", "saved_model/1"])
def test_evaluate_excludes_seen_posts(name, run, labelled_file, tmp_path):
    # The copy is outside the run, so the model itself has to store the hashes.
    source = (shutil.copytree if (run / name).is_dir() else shutil.copy)(
        run / name, tmp_path / f"copy{Path(name).suffix}"
    )
    metrics = keras_senti.evaluate(source, labelled_file)
    assert metrics["left_out"] == {"seen in training": 78}
    assert metrics["confusion"] == run_directory.read_json(run / "metrics.json")["test"]["confusion"]


@pytest.mark.slow
def test_evaluate_reads_the_seen_posts_file_of_a_0_3_0_run(run, labelled_file, tmp_path):
    shutil.copytree(run, tmp_path, dirs_exist_ok=True)
    model = zoo.load(run / "model.keras")
    model.seen_posts = []
    model.save(tmp_path / "model.keras")
    assert keras_senti.evaluate(tmp_path / "model.keras", labelled_file)["left_out"] == {
        "seen in training": 78
    }
    file = tmp_path / "seen_posts.npy"
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(InputError, match=r"seen_posts\.npy is damaged"):
        keras_senti.evaluate(tmp_path, labelled_file)


@pytest.mark.slow
def test_evaluate_accepts_other_label_spellings(run, labelled_file, tmp_path):
    posts = pd.read_csv(labelled_file)
    posts["label"] = posts["label"].map({"negative": "负面", "neutral": "中性", "positive": "正面"})
    posts.to_csv(tmp_path / "posts.csv", index=False)
    assert keras_senti.evaluate(run, tmp_path / "posts.csv") == keras_senti.evaluate(run, labelled_file)


@pytest.mark.slow
def test_evaluate_accepts_a_pretrained_name(labelled_file):
    metrics = keras_senti.evaluate("weibo_polarity", labelled_file)
    assert metrics["posts"] == len(pd.read_csv(labelled_file))
    assert metrics["accuracy"] > 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ncov202"], "no such file, directory or corpus"),
        (["DATA", "--epoch", "2"], "Did you mean --epochs"),
        (["DATA", "--epochs", "two"], "takes an integer"),
        (["DATA", "--limit", "2"], "at least 9"),
    ],
)
def test_invalid_arguments_give_one_line(arguments, message, labelled_file, tmp_path, monkeypatch):
    arguments = [str(labelled_file) if argument == "DATA" else argument for argument in arguments]
    monkeypatch.setattr(sys, "argv", ["keras-senti", "train", "bert", *arguments, "--out", str(tmp_path)])
    with pytest.raises(SystemExit, match=message):
        cli.main()


@pytest.mark.slow
def test_labels_survive_overwrite_and_windows_export_failure(labelled_file, tmp_path, monkeypatch, capsys):
    def fail_export(model, directory):
        raise UnicodeDecodeError("utf-8", b"\xd5", 0, 1, "invalid continuation byte")

    out = tmp_path / "张三"
    (out / "student").mkdir(parents=True)
    labels = shutil.copy(labelled_file, out / "student" / "labels.csv")
    monkeypatch.setattr(zoo.Classifier, "export", fail_export)
    monkeypatch.setattr(results, "sys", SimpleNamespace(platform="win32", stderr=sys.stderr))
    keras_senti.train("student", labels, out, overwrite=True, epochs=1, buckets=101, fgm_epsilon=0)
    assert labels.read_bytes() == labelled_file.read_bytes()
    assert "non-ASCII" in capsys.readouterr().err
    assert run_directory.is_finished(out) and (out / "model.keras").is_file()
