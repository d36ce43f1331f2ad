import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from data_builders.errors import InputError
from keras_senti.training import checkpoints
from keras_senti.training.run_directory import RunWriter, is_finished, read_run

NAMES = "model.keras", "saved_model/1/saved_model.pb", "run.json", "metrics.json"
METADATA = {
    "model": "student",
    "options": {},
    "package_version": "0.3.0",
    "format_version": 1,
    "data_fingerprint": "",
    "seed": 0,
    "data": {"paths": ["posts.csv"], "text": None, "label": None, "label_map": None, "limit": None},
}


def write_files(directory, version):
    for name in NAMES:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(json.dumps({"version": version}), "utf-8")


def write_run(directory, version, overwrite=True):
    RunWriter(directory, overwrite=overwrite).write_run(
        {"version": version}, lambda _, results_directory: write_files(results_directory, version)
    )


def read_versions(directory):
    return {json.loads((directory / name).read_text("utf-8"))["version"] for name in NAMES}


def test_failed_overwrite_leaves_previous_run_intact(tmp_path):
    def write_until_disk_is_full(checkpoint_directory, results_directory):
        write_files(results_directory, "partial")
        raise OSError

    write_run(tmp_path, "old")
    with pytest.raises(OSError):
        RunWriter(tmp_path, overwrite=True).write_run({}, write_until_disk_is_full)
    assert read_versions(tmp_path) == {"old"}
    write_run(tmp_path, "new")
    assert read_versions(tmp_path) == {"new"}
    assert not (tmp_path / ".unfinished").exists()


def test_run_killed_at_any_rename_never_mixes_two_runs(tmp_path, monkeypatch):
    def snapshot_and_replace(source, target):
        snapshots.append(shutil.copytree(tmp_path / "run", tmp_path / str(len(snapshots))))
        return replace(source, target)

    write_run(tmp_path / "run", "old")
    snapshots, replace = [], Path.replace
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", snapshot_and_replace)
        write_run(tmp_path / "run", "new")
    assert len(snapshots) >= 2 * len(NAMES)
    for snapshot in snapshots:
        if is_finished(snapshot):
            assert read_versions(snapshot) == {"old"}
        write_run(snapshot, "new")
        assert read_versions(snapshot) == {"new"}


@pytest.mark.parametrize("name", ["model.keras", "metrics.json"])
def test_users_file_is_not_replaced_without_overwrite(name, tmp_path):
    (tmp_path / name).write_text("mine", "utf-8")
    with pytest.raises(InputError, match=f"{name} exists"):
        write_run(tmp_path, "new", overwrite=False)


def test_overwrite_replaces_a_0_3_0_run_and_keeps_the_users_files(tmp_path):
    write_files(tmp_path, "old")
    write_files(tmp_path / "student", "old")
    user_files = [tmp_path / name for name in ("student/labels.csv", "saved_model/notes.txt", "notes.txt")]
    for file in user_files:
        file.write_text("mine", "utf-8")
    with pytest.raises(InputError, match="already holds a finished run"):
        write_run(tmp_path, "new", overwrite=False)
    write_run(tmp_path, "new")
    assert read_versions(tmp_path) == {"new"}
    assert [path.name for path in (tmp_path / "student").iterdir()] == ["labels.csv"]
    assert [file.read_text("utf-8") for file in user_files] == ["mine"] * 3


def test_locked_run_directory_raises(tmp_path):
    with pytest.raises(InputError, match="locked by another process"):
        RunWriter(tmp_path).write_run({}, lambda *_: write_run(tmp_path, "second"))


def test_home_directory_is_expanded(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    write_run("~/run", "new")
    assert read_versions(tmp_path / "run") == {"new"}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(METADATA).encode()[:40],
        b"",
        b"\xff\x00\xfe",
        b"[]",
        b"version https://git-lfs.github.com/spec/v1\n",
        json.dumps(METADATA | {"data": {}}).encode(),
        b'{"format_version": 1}',
    ],
)
def test_corrupt_run_json_is_named(content, tmp_path):
    write_files(tmp_path, "old")
    (tmp_path / "run.json").write_text(json.dumps(METADATA), "utf-8")
    assert read_run(tmp_path)["data"] == METADATA["data"] | {"repair_texts": False}
    (tmp_path / "run.json").write_bytes(content)
    with pytest.raises(InputError, match=r"run\.json is truncated or corrupt"):
        read_run(tmp_path)


@pytest.mark.parametrize("corrupt", [lambda data: data[:-100], lambda data: data[:-100] + bytes(100)])
def test_corrupt_checkpoint_is_named(corrupt, tmp_path):
    file, history = tmp_path / "checkpoint.safetensors", np.arange(1000)
    checkpoints.save_variables(file, [], history=history)
    np.testing.assert_array_equal(checkpoints.restore_variables(file, [], "history"), history)
    file.write_bytes(corrupt(file.read_bytes()))
    with pytest.raises(InputError, match=r"checkpoint\.safetensors is truncated or corrupt"):
        checkpoints.restore_variables(file, [], "history")
