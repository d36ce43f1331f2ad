import json
from pathlib import Path

import pytest

from data_builders.errors import InputError
from data_builders.io.output_records import RECORD_DIRECTORY, find_command_outputs, find_record
from data_builders.io.outputs import OutputDirectory, OutputFile


def create_files(directory, contents):
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content, "utf-8")


def read_files(directory):
    files = [file for file in directory.rglob("*") if file.is_file() and RECORD_DIRECTORY not in file.parts]
    return {file.relative_to(directory).as_posix(): file.read_text("utf-8") for file in files}


def write_output_file(path, content, command="predict", metadata=None, **options):
    with OutputFile(path, command, **options).write(metadata) as temporary_path:
        temporary_path.write_text(content, "utf-8")


def write_output_directory(path, contents, command="train", **options):
    with OutputDirectory(path, command, **options).write() as staging:
        create_files(staging, contents)


def test_command_replaces_its_own_unmodified_file(tmp_path):
    write_output_file(tmp_path / "out.csv", "first")
    write_output_file(tmp_path / "out.csv", "second")
    assert read_files(tmp_path) == {"out.csv": "second"}
    assert [path.name for path in (tmp_path / RECORD_DIRECTORY).iterdir()] == ["out.csv.json"]


@pytest.mark.parametrize(
    ("writer", "is_edited", "message"),
    [(None, True, "no record"), ("sample", False, "no record"), ("predict", True, "was modified")],
)
def test_any_other_file_requires_overwrite(tmp_path, writer, is_edited, message):
    path = tmp_path / "out.csv"
    if writer:
        write_output_file(path, "first", writer)
    if is_edited:
        path.write_text("label", "utf-8")
    with pytest.raises(InputError, match=f"{message}.*--overwrite"):
        OutputFile(path, "predict")
    write_output_file(path, "second", overwrite=True)
    assert read_files(tmp_path) == {"out.csv": "second"}


def test_file_edited_while_the_command_runs_is_kept(tmp_path):
    path = tmp_path / "out.csv"
    write_output_file(path, "first")
    with pytest.raises(InputError, match="was modified"), OutputFile(path, "predict").write() as staged:
        staged.write_text("second", "utf-8")
        path.write_text("label", "utf-8")
    assert read_files(tmp_path) == {"out.csv": "label"}


def test_input_is_never_replaced(tmp_path):
    write_output_directory(tmp_path, {"runs.csv": "first"}, "compare")
    options = {"inputs": [tmp_path / "missing" / ".." / "x", tmp_path / "runs.csv"], "overwrite": True}
    with pytest.raises(InputError, match="is an input"):
        OutputFile(tmp_path / "runs.csv", "predict", **options)
    with pytest.raises(InputError, match="is an input"):
        OutputDirectory(tmp_path, "compare", **options)
    with pytest.raises(InputError, match="is an input"):
        write_output_directory(tmp_path, {"runs.csv": "second"}, "topics", **options)
    assert read_files(tmp_path) == {"runs.csv": "first"}


def test_path_of_the_wrong_type_is_rejected(tmp_path):
    create_files(tmp_path, {"file": ""})
    with pytest.raises(InputError, match="is a directory"):
        OutputFile(tmp_path, "predict", overwrite=True)
    with pytest.raises(InputError, match="is a file"):
        OutputDirectory(tmp_path / "file", "train", overwrite=True)


def test_home_directory_is_expanded(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    write_output_file("~/out.csv", "a")
    write_output_directory("~/run", {"model": "b"})
    assert read_files(tmp_path) == {"out.csv": "a", "run/model": "b"}


def test_directory_deletes_only_unmodified_files_of_its_previous_output(tmp_path):
    write_output_directory(tmp_path, {"model": "1", "student/model": "1", "old/a": "1", "keywords": "1"})
    user_files = {"student/labels.csv": "label", "keywords": "edited"}
    create_files(tmp_path, user_files)
    with pytest.raises(InputError, match="keywords was modified"):
        OutputDirectory(tmp_path, "train")
    write_output_directory(tmp_path, {"model": "2"}, overwrite=True)
    assert read_files(tmp_path) == {"model": "2"} | user_files
    assert not (tmp_path / "old").exists()


def test_conflict_with_a_declared_name_is_reported_before_any_work(tmp_path):
    create_files(tmp_path, {"saved_model/1/a": "user"})
    with pytest.raises(InputError, match="no record"):
        OutputDirectory(tmp_path, "train", names=["saved_model"])


def test_failure_leaves_nothing_behind(tmp_path):
    with pytest.raises(ZeroDivisionError), OutputDirectory(tmp_path / "a" / "b", "train").write() as staging:
        create_files(staging, {"model": "1"})
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failing_move", range(7))
def test_interrupted_replacement_never_mixes_two_runs(tmp_path, monkeypatch, failing_move):
    names = ["model", "curves", "metrics"]
    write_output_directory(tmp_path, dict.fromkeys(names, "old"), names=names)
    moves, replace = iter(range(100)), Path.replace

    def replace_or_fail(path, target):
        if next(moves) == failing_move:
            raise PermissionError("open in another program")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises(InputError, match="cannot be written"):
        write_output_directory(tmp_path, dict.fromkeys(names, "new"), names=names)
    files = read_files(tmp_path)
    if failing_move < len(names):
        assert files == dict.fromkeys(names, "old")
    else:
        assert "old" not in files.values() and "metrics" not in files
    write_output_directory(tmp_path, dict.fromkeys(names, "new"), names=names)
    assert read_files(tmp_path) == dict.fromkeys(names, "new")


def test_unreadable_input_is_not_reported_as_an_output_error(tmp_path):
    with pytest.raises(PermissionError), OutputFile(tmp_path / "out.csv", "predict").write():
        raise PermissionError


def test_lock_is_reentrant_and_excludes_other_writers(tmp_path):
    output = OutputDirectory(tmp_path, "train")
    with output.lock():
        with output.write() as staging:
            create_files(staging, {"model": "1"})
        with pytest.raises(InputError, match="locked by another process"):
            write_output_directory(tmp_path, {"model": "2"})
    write_output_directory(tmp_path, {"model": "3"})
    assert read_files(tmp_path) == {"model": "3"}


@pytest.mark.parametrize(
    ("command", "legacy_files"),
    [
        ("report", {".report-contents": "trend.csv\nold.csv", "trend.csv": "", "old.csv": ""}),
        (
            "train",
            dict.fromkeys(["run.json", "metrics.json", "student/run.json", "student/metrics.json"], ""),
        ),
        ("topics", dict.fromkeys(["topics.svg", "topics.csv", "topic_methods.csv"], "")),
    ],
)
def test_output_of_release_0_3_0_is_replaced_with_overwrite(tmp_path, command, legacy_files):
    create_files(tmp_path, legacy_files | {"student/labels.csv": "label"})
    assert find_command_outputs(tmp_path) == {tmp_path / name: command for name in legacy_files}
    with pytest.raises(InputError, match="--overwrite"):
        OutputDirectory(tmp_path, command)
    write_output_directory(tmp_path, {"trend.csv": "new"}, command, overwrite=True)
    assert read_files(tmp_path) == {"trend.csv": "new", "student/labels.csv": "label"}


@pytest.mark.parametrize("template", ["{{", "[]", '{{"command": "train", "metadata": {{}}, "digests": {}}}'])
def test_invalid_record_deletes_nothing(tmp_path, template):
    write_output_file(tmp_path / "outside", "user")
    digests = json.dumps({"../outside": find_record(tmp_path / "outside").digests["outside"]})
    create_files(tmp_path / "run" / RECORD_DIRECTORY, {"train.json": template.format(digests)})
    write_output_directory(tmp_path / "run", {"model": "1"})
    assert read_files(tmp_path) == {"outside": "user", "run/model": "1"}


def test_outputs_in_a_crawl_are_found_even_if_edited(tmp_path):
    write_output_file(tmp_path / "a" / "sheet.csv", "blank", "sample")
    export_files = {"m/1/saved_model.pb": "", "m/1/assets.extra/labels.json": ""}
    create_files(tmp_path, {"posts.csv": "", "a/sheet.csv": "filled in"} | export_files)
    expected = {tmp_path / "a" / "sheet.csv": "sample"} | {tmp_path / name: "export" for name in export_files}
    assert find_command_outputs(tmp_path) == expected


def test_metadata_follows_a_renamed_file_but_not_an_edited_one(tmp_path):
    write_output_file(tmp_path / "out.csv", "scores", metadata={"model": "run"})
    path = (tmp_path / "out.csv").rename(tmp_path / "final.csv")
    assert find_record(path).metadata == {"model": "run"}
    path.write_text("labels", "utf-8")
    assert find_record(path) is None
