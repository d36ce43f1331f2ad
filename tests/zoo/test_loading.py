"""Damaged and foreign `.keras` files get one line that names the file."""

import errno
import json
import zipfile
from pathlib import Path

import keras
import pytest

import zoo
from data_builders.errors import InputError
from zoo.serialization.damaged_files import translate_read_errors
from zoo.serialization.seen_posts import read_seen_posts

SAVED_DIRECTORY = Path(__file__).with_name("saved")
MODEL_FILE = SAVED_DIRECTORY / "student.keras"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


def rewrite_archive(target, edit_config=None, omitted_member=None):
    with zipfile.ZipFile(MODEL_FILE) as source, zipfile.ZipFile(target, "w") as archive:
        members = {name: source.read(name) for name in source.namelist() if name != omitted_member}
        if edit_config:
            config = json.loads(members["config.json"])
            edit_config(config["config"])
            members["config.json"] = json.dumps(config)
        for name, data in members.items():
            archive.writestr(name, data)


def assert_load_fails(load, file, message):
    with pytest.raises(InputError, match=message) as raised:
        load(file)
    assert str(file) in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9000] + bytes(4096) + data[-9000 + 4096 :], "model.weights.h5 fails its CRC"),
        (lambda data: data[: len(data) // 2], "damaged or incomplete"),
        (lambda data: b"", "damaged or incomplete"),
        (lambda data: LFS_POINTER, "git lfs pull"),
    ],
    ids=["zeroed", "truncated", "empty", "lfs_pointer"],
)
def test_load_rejects_a_damaged_file(tmp_path, damage, message):
    (tmp_path / "model.keras").write_bytes(damage(MODEL_FILE.read_bytes()))
    assert_load_fails(zoo.load, tmp_path / "model.keras", message)


def test_load_rejects_a_missing_file_and_missing_weights(tmp_path):
    assert_load_fails(zoo.load, tmp_path / "model.keras", "does not exist")
    rewrite_archive(tmp_path / "model.keras", omitted_member="model.weights.h5")
    assert_load_fails(zoo.load, tmp_path / "model.keras", "has no model.weights.h5")


def test_load_rejects_an_unregistered_layer(tmp_path):
    rewrite_archive(
        tmp_path / "model.keras",
        lambda config: config["layers"][1].update(registered_name="my>Layer", class_name="Mine", module=None),
    )
    assert_load_fails(zoo.load, tmp_path / "model.keras", "register_keras_serializable")


def test_load_rejects_a_newer_format(tmp_path):
    rewrite_archive(tmp_path / "model.keras", lambda config: config["record"].update(format_version=99))
    with pytest.raises(InputError, match=r"^This model was saved by .* format 99.*Upgrade keras-senti"):
        zoo.load(tmp_path / "model.keras")


def test_full_disk_is_not_reported_as_damage():
    with pytest.raises(OSError, match="No space"), translate_read_errors(MODEL_FILE):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_load_rejects_a_plain_keras_model(tmp_path):
    keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]).save(tmp_path / "model.keras")
    assert_load_fails(zoo.load, tmp_path / "model.keras", "zoo.build_classifier")


@pytest.mark.parametrize("size", [0, 50, 200])
def test_read_seen_posts_rejects_a_truncated_file(tmp_path, size):
    (tmp_path / "seen_posts.npy").write_bytes(
        (SAVED_DIRECTORY / "run" / "seen_posts.npy").read_bytes()[:size]
    )
    assert_load_fails(read_seen_posts, tmp_path / "seen_posts.npy", "damaged or incomplete")
