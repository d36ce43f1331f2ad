import io
import json
import sys

import pytest
from typer.testing import CliRunner

import keras_senti
from keras_senti import cli


def run_main(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["keras-senti", *map(str, arguments)])
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "3")
    with pytest.raises(SystemExit) as exit_info:
        cli.main()
    return exit_info.value.code


def test_every_command_has_a_function_and_help():
    assert sorted(cli.COMMANDS) == dir(keras_senti)
    for name in cli.COMMANDS:
        assert CliRunner().invoke(cli.app, [name.replace("_", "-"), "--help"]).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        ("predict a.csv --out b.csv --out=c.csv", "--out"),
        ("inspect a.csv --text a --text b", "--text"),
        ("train student a.csv --out run --batch-size 1 --batch_size 2", "--batch-size"),
    ],
)
def test_repeated_single_value_option_is_rejected(monkeypatch, arguments, flag):
    assert run_main(monkeypatch, *arguments.split()).startswith(f"Error: {flag} takes one value")


def test_repeatable_option_is_accepted(monkeypatch, tmp_path):
    (tmp_path / "posts.csv").write_text("text\n今天真开心\n电影太失望\n天气还可以\n", "utf-8")
    keywords = "--keyword", "开心", "--keyword", "失望"
    assert (
        run_main(monkeypatch, "sample", tmp_path / "posts.csv", *keywords, "--out", tmp_path / "s.csv") == 0
    )


@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_redirected_output_is_utf_8(monkeypatch, tmp_path, encoding):
    path = tmp_path / "微博😀.csv"
    path.write_text("正文\n今天真开心\n", "utf-8")
    stdout = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stdout)
    assert run_main(monkeypatch, "inspect", path, "--json") == 0
    assert path.name in str(json.loads(stdout.buffer.getvalue().decode("utf-8")))
