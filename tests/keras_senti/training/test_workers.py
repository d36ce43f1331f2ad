"""Distributed training makes the same updates as a single device."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed_training import compile_with_sgd, flatten_variables

import keras_senti
import zoo
from data_builders.errors import InputError
from keras_senti.training import checkpoints

SCRIPT = Path(__file__).parents[2] / "support" / "distributed_training.py"
# Workers listen on every interface, so they run where loopback is the only one.
NAMESPACE_COMMAND = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "sh", "-ec"]
MODEL = "bert_bilstm_attention_cnn"  # it has batch norm


def assert_same_update(update, expected):
    assert np.linalg.norm(update - expected) < 1e-3 * np.linalg.norm(expected)


@pytest.fixture
def job(tmp_path, tiny_options, toy_posts, toy_opinions):
    def get_options(name):
        return tiny_options(name) | {"dropout": 0, "fgm_epsilon": 1.0}

    pd.DataFrame({"text": toy_posts[0], "label": toy_posts[1]}).to_csv(tmp_path / "posts.csv", index=False)
    train = {"model": MODEL, "data": str(tmp_path / "posts.csv"), "limit": 15, "batch_size": 5, "epochs": 2}
    job = {
        "train": train | {name: value for name, value in get_options(MODEL).items() if name != "labels"},
        # The first gives the two devices unequal batch sizes, and the second gives one an empty batch.
        "fits": {
            MODEL: [get_options(MODEL), *(column[:10] for column in toy_posts), 5],
            "bert_pair": [
                get_options("bert_pair") | {"unmentioned_share": 1},
                *(column[4:6] for column in toy_opinions),
                1,
            ],
        },
    }
    (tmp_path / "job.json").write_text(json.dumps(job), "utf-8")
    return job


@pytest.mark.slow
def test_two_devices_match_one(job, tmp_path):
    process = subprocess.run([sys.executable, SCRIPT, "mirrored", tmp_path], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    for name in job["fits"]:
        single_device_update, mirrored_update = np.load(tmp_path / f"{name}.npy")
        assert_same_update(mirrored_update, single_device_update)
    assert len(json.loads((tmp_path / "mirrored" / "metrics.json").read_text("utf-8"))["epochs"]) == 2


@pytest.mark.slow
def test_two_workers_resume_the_chiefs_run(job, tmp_path, monkeypatch):
    if not shutil.which("unshare") or subprocess.run([*NAMESPACE_COMMAND, "ip link set lo up"]).returncode:
        pytest.skip("network namespaces are unavailable")

    # One device trains for two epochs. The workers resume from a copy of its first checkpoint.
    states, save_variables = [], checkpoints.save_variables

    def record_checkpoint(file, variables, **extra_arrays):
        save_variables(file, variables, **extra_arrays)
        if "history" in extra_arrays:
            states.append(flatten_variables(variables))
            if len(states) == 1:
                shutil.copytree(tmp_path / "one" / ".unfinished", tmp_path / "0" / ".unfinished")

    monkeypatch.setattr(checkpoints, "save_variables", record_checkpoint)
    monkeypatch.setattr(zoo.Classifier, "compile_recipe", compile_with_sgd)
    keras_senti.train(**job["train"], out=tmp_path / "one")

    cluster = {"worker": ["localhost:23456", "localhost:23457"]}
    configs = {
        f"CONFIG_{index}": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        for index in range(2)
    }
    shell_script = 'ip link set lo up; TF_CONFIG=$CONFIG_1 "$@" 1 & TF_CONFIG=$CONFIG_0 "$@" 0; wait $!'
    command = [*NAMESPACE_COMMAND, shell_script, "sh", sys.executable, SCRIPT, "worker", tmp_path]
    process = subprocess.run(command, env=os.environ | configs, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    assert "Resuming after step 3 of 6" in process.stderr
    assert_same_update(np.load(tmp_path / "state.npy") - states[0], states[1] - states[0])
    assert (tmp_path / "0" / "metrics.json").is_file()
    assert not (tmp_path / "1").exists()


def test_multi_worker_requires_tf_config(monkeypatch, tmp_path):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    with pytest.raises(InputError, match="needs TF_CONFIG"):
        keras_senti.train("bert", "ncov2020", tmp_path, strategy="multi_worker")
