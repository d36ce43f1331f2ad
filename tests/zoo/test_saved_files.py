"""Files saved by a release must keep loading, with the same predictions.

`saved/` holds tiny models trained on the toy posts, and a run directory without its figures and export.
Add a file for each new layer or format, and never regenerate one.
"""

import json
import re
import zipfile
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import keras_senti
import zoo

SAVED_DIRECTORY = Path(__file__).with_name("saved")
EXPECTED = json.loads((SAVED_DIRECTORY / "expected.json").read_text("utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED["probabilities"])
def test_saved_model_gives_the_same_predictions(name):
    model = keras.models.load_model(SAVED_DIRECTORY / name)
    assert isinstance(model, zoo.Classifier)
    assert model.labels == ["none"] * bool(model.aspects) + ["negative", "neutral", "positive"]
    np.testing.assert_allclose(
        model(tf.constant(EXPECTED["posts"])), EXPECTED["probabilities"][name], atol=1e-5
    )


@pytest.mark.slow
def test_saved_model_reads_whole_posts():
    model = zoo.load(SAVED_DIRECTORY / "bert_fgm_bigru.keras")
    window_size = model.record.options["max_length"] - 2
    windows = [(word * window_size)[:window_size] for word in ("开心", "失望")]
    expected = model(tf.constant(windows), truncate=True)
    assert np.ptp(expected, axis=0).max() > 1e-3
    np.testing.assert_allclose(model.predict("".join(windows), verbose=0)[0], np.mean(expected, 0), atol=1e-5)


@pytest.mark.slow
def test_saved_run_excludes_its_seen_posts(toy_posts, tmp_path):
    pd.DataFrame({"text": toy_posts[0], "label": toy_posts[1]}).to_csv(tmp_path / "posts.csv", index=False)
    metrics = keras_senti.evaluate(SAVED_DIRECTORY / "run", tmp_path / "posts.csv")
    recorded = json.loads((SAVED_DIRECTORY / "run" / "metrics.json").read_text("utf-8"))
    assert metrics["confusion"] == recorded["test"]["confusion"]


def test_every_layer_is_in_some_saved_model():
    files = SAVED_DIRECTORY.rglob("*.keras")
    configs = "".join(zipfile.Path(file, "config.json").read_text("utf-8") for file in files)
    registered = {name for name in keras.saving.get_custom_objects() if name.startswith("zoo>")}
    assert registered - set(re.findall(r"zoo>\w+", configs)) == set()
