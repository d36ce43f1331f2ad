"""The output rule across commands, and what a full disk or a killed process leaves behind."""

import contextlib
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import keras_senti
import zoo
from data_builders import read_posts
from data_builders.atomic import TEMPORARY_PREFIX
from data_builders.errors import InputError
from data_builders.io.output_records import RECORD_DIRECTORY

pytestmark = pytest.mark.slow

TINY_OPTIONS = {"epochs": 1, "buckets": 101, "width": 4, "filters": 4}
EXAMPLE_POSTS = Path(__file__).parents[2] / "examples" / "event_posts.csv"
# Per command: its --out, and one file that it writes.
OUTPUTS = {
    "predict": ("out.csv", "out.csv"),
    "sample": ("out.csv", "out.csv"),
    "report": ("out.html", "out.html"),
    "topics": ("out", "out/topics.csv"),
    "train": ("out", "out/metrics.json"),
    "distill": ("out", "out/metrics.json"),
    "compare": ("out", "out/runs.csv"),
}


def read_visible_files(directory):
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    visible_paths = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return {path: (directory / path).read_bytes() for path in visible_paths}


@contextlib.contextmanager
def limit_file_size(byte_count):
    """Simulate a full disk: writing fails once a file has `byte_count` bytes."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, toy_posts):
    """A directory with labelled posts, unlabelled posts and a run."""
    directory = tmp_path_factory.mktemp("inputs")
    pd.DataFrame({"text": toy_posts[0], "label": toy_posts[1]}).to_csv(
        directory / "labelled.csv", index=False
    )
    pd.read_csv(EXAMPLE_POSTS)[["微博正文"]].sample(400, random_state=0).to_csv(
        directory / "posts.csv", index=False
    )
    keras_senti.train("student", directory / "labelled.csv", directory / "run", **TINY_OPTIONS)
    return directory


@pytest.fixture(scope="module")
def model(inputs):
    return zoo.load(inputs / "run" / "model.keras")


@pytest.fixture(scope="module")
def run_command(inputs, model):
    """`run_command(name, out, data=None, **options)`: run a command at a tiny size."""

    def call_function(name, out, data=None, **options):
        data = data or inputs / ("labelled.csv" if name in ("train", "compare") else "posts.csv")
        arguments, defaults = {
            "predict": ([data], {"model": model}),
            "sample": ([data], {"size": 5}),
            "report": ([data], {"model": model}),
            "topics": ([data], {"count": 2}),
            "train": (["student", data], TINY_OPTIONS),
            "distill": ([inputs / "run", data], TINY_OPTIONS | {"limit": 20}),
            "compare": (["student", data], TINY_OPTIONS),
        }[name]
        return getattr(keras_senti, name)(*arguments, out=out, **defaults, **options)

    return call_function


@pytest.mark.parametrize("command", OUTPUTS)
def test_command_follows_the_output_rule(command, run_command, inputs, tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    out, output_file = f"~/{OUTPUTS[command][0]}", tmp_path / OUTPUTS[command][1]
    user_file = tmp_path / "out" / "student" / "labels.csv"
    user_file.parent.mkdir(parents=True)
    for path in user_file, output_file:
        shutil.copy(inputs / "labelled.csv", path)
    shutil.copy(inputs / "posts.csv", tmp_path)
    user_files = read_visible_files(tmp_path)

    with pytest.raises(InputError, match="--overwrite"):
        run_command(command, out)
    if output_file.suffix == ".csv":
        with pytest.raises(InputError, match="is an input"):
            run_command(command, out, output_file, overwrite=True)
    assert read_visible_files(tmp_path) == user_files

    run_command(command, out, overwrite=True)
    assert output_file.read_bytes() != user_file.read_bytes() == (inputs / "labelled.csv").read_bytes()
    posts = read_posts(tmp_path)
    assert {Path(path).name for path in posts["source_file"]} == {"posts.csv", "labels.csv"}

    if command not in ("train", "distill"):  # A finished run always needs `overwrite`.
        run_command(command, out)
    output_file.write_bytes(output_file.read_bytes() + b"\n")
    with pytest.raises(InputError, match="--overwrite"):
        run_command(command, out)


def test_moved_outputs_and_exports_are_not_read_as_posts(run_command, inputs, model, tmp_path):
    crawl = tmp_path / "crawl"
    keras_senti.export(model, crawl / "serving")
    shutil.copy(inputs / "posts.csv", crawl)
    for command in "predict", "sample":
        run_command(command, tmp_path / f"{command}.csv")
        (tmp_path / f"{command}.csv").rename(crawl / f"{command}.csv")
    posts = read_posts(crawl)
    assert len(posts) == 400
    assert all(name in str(posts.attrs["reading"]["warnings"]) for name in ("predict.csv", "sample.csv"))


def test_full_disk_keeps_previous_run(run_command, inputs, tmp_path):
    shutil.copytree(inputs / "run", tmp_path, dirs_exist_ok=True)
    expected = read_visible_files(tmp_path)
    # The first limit stops a checkpoint, and the second the model.
    for byte_count in 50_000, len(expected[Path("model.keras")]) - 1_000:
        with pytest.raises(OSError, match="could not be written"), limit_file_size(byte_count):
            run_command("train", tmp_path, overwrite=True, seed=1)
        assert read_visible_files(tmp_path) == expected


def test_full_disk_adds_no_version(model, tmp_path):
    with pytest.raises(OSError, match="could not be written"), limit_file_size(20_000):
        keras_senti.export(model, tmp_path)
    assert not list(tmp_path.glob("sentiment/*")) and not read_visible_files(tmp_path)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_full_disk_keeps_previous_table(suffix, run_command, tmp_path):
    out = tmp_path / f"out.{suffix}"
    run_command("predict", out)
    expected = out.read_bytes()
    for byte_count in 1_000, len(expected) - 100:
        with pytest.raises(OSError, match="could not be written"), limit_file_size(byte_count):
            run_command("predict", out)
        assert {path.name for path in tmp_path.rglob("*")} == {out.name, RECORD_DIRECTORY, f"{out.name}.json"}
        assert out.read_bytes() == expected


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="requires SIGKILL")
def test_killed_predict_keeps_previous_table_and_releases_lock(run_command, inputs, tmp_path):
    script = """
import sys, time, numpy, keras_senti
class BlockingModel:
    labels, call_count = ["negative", "positive"], 0
    def predict(self, texts, verbose):
        self.call_count += 1
        time.sleep(600 * (self.call_count > 1))
        return numpy.full((len(texts), 2), 0.5)
keras_senti.predict(*sys.argv[1:], BlockingModel())
"""
    out = tmp_path / "out.csv"
    run_command("predict", out)
    expected = read_visible_files(tmp_path)
    with subprocess.Popen([sys.executable, "-c", script, inputs / "posts.csv", out]) as process:
        try:
            while process.poll() is None and not any(tmp_path.rglob(f"{TEMPORARY_PREFIX}*/out.csv")):
                time.sleep(0.01)
            with pytest.raises(InputError, match="locked by another process"):
                run_command("predict", out)
        finally:
            process.kill()
    assert read_visible_files(tmp_path) == expected
    run_command("predict", out)
    assert not any(tmp_path.rglob(f"{TEMPORARY_PREFIX}*"))
