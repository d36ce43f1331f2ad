import runpy
from pathlib import Path

import pytest
import tensorflow as tf

import zoo
from data_builders.io.downloads import Download

EXAMPLE = Path(__file__).parents[2] / "examples" / "fit_with_tfds.py"


@pytest.mark.slow
def test_example_trains_on_a_tfds_corpus_and_logs_the_scheduled_rate(toy_posts, tmp_path, monkeypatch):
    event_accumulator = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    codes = {"negative": -1, "neutral": 0, "positive": 1}
    rows = "".join(f"{text}\t{codes[label]}\n" for text, label in zip(*toy_posts, strict=True))
    monkeypatch.setattr(Download, "read", lambda download: rows.encode())
    monkeypatch.setenv("KERAS_SENTI_DATA", str(tmp_path / "data"))
    run_directory = tmp_path / "run"

    arguments = ["--out", str(run_directory), "--data-dir", str(tmp_path / "tfds"), "--epochs", "2"]
    runpy.run_path(str(EXAMPLE))["main"](arguments)

    assert 0.5 < zoo.load(run_directory / "model.keras").find_seen_posts(toy_posts[0]).mean() < 1
    assert (run_directory / "saved_model" / "1" / "saved_model.pb").is_file()
    events = event_accumulator.EventAccumulator(str(run_directory / "logs" / "train")).Reload()
    first, second = (tf.make_ndarray(event.tensor_proto) for event in events.Tensors("epoch_learning_rate"))
    assert first > second > 0
