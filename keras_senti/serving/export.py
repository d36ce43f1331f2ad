"""Adding a model to a TF Serving model repository."""

import functools
import importlib.resources
import json
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from zoo.classifiers.saved_model_scorer import (
    SavedModelScorer,
)  # Before TensorFlow, which `zoo` imports quietly.

# isort: split
import tensorflow as tf
from google.protobuf import text_format
from tensorflow_serving.apis import prediction_log_pb2
from tensorflow_serving.config import model_server_config_pb2

from data_builders.atomic import replacing
from data_builders.errors import InputError
from data_builders.io.outputs import OutputDirectory
from keras_senti.scoring.loading import ModelSource, find_model_path, load_classifier

_MOUNT_POINT = "/repository"  # Where compose.yaml mounts the repository in the container.
_WARM_UP_POST = "回复@某人:今天的COVID-19通报出来了，终于可以安心了[心] #加油# http://t.cn/A6"
_CONFIG_LIST_START = re.compile(r"^[^#\n]*?\bmodel_config_list(?:\s|:|#.*)*[{<]", re.MULTILINE)


def export(run: ModelSource, out: str | os.PathLike[str], name: str = "sentiment") -> Path:
    """Add a model to a TF Serving repository, as the next version of `name`.

    Nothing is replaced: older versions stay, and so do edits to the configuration files.

    Args:
        run: A pretrained name, run directory, `.keras` file, SavedModel or zoo model.
        out: The repository's directory, new or existing.
        name: The model's name in the server's URLs.

    Returns:
        The new version's directory.

    Raises:
        InputError: If `name` cannot be part of a URL, `run` holds no model, `models.config` is invalid, or
            another process is exporting to `out`.

    >>> export("weibo_polarity", "serving").as_posix()
    'serving/sentiment/1'
    """
    if not re.fullmatch(r"[A-Za-z0-9][-\w]*", name, re.ASCII):
        raise InputError(f"--name {name!r} cannot be part of a URL. Use letters, digits, - and _.")
    repository = OutputDirectory(out, "export")
    labels, write_saved_model = _load_exporter(run, repository.path)
    with repository.lock():
        config_path = repository.path / "models.config"
        config_text = _add_model_to_config(name, config_path)
        versions = [int(path.name) for path in (repository.path / name).glob("*") if path.name.isdecimal()]
        version_directory = repository.path / name / str(max(versions, default=0) + 1)
        with replacing(version_directory) as temporary_directory:
            write_saved_model(temporary_directory)
            extra_assets = temporary_directory / "assets.extra"
            (extra_assets / "labels.json").write_text(json.dumps(labels, ensure_ascii=False), "utf-8")
            _write_warm_up_requests(name, extra_assets / "tf_serving_warmup_requests")
        _write_text(config_path, config_text)
        for template in (importlib.resources.files(__package__) / "templates").iterdir():
            if not (repository.path / template.name).exists():
                _write_text(repository.path / template.name, template.read_text("utf-8"))
    return version_directory


def _load_exporter(source: ModelSource, repository: Path) -> tuple[list[str], Callable[[Path], object]]:
    """Return the labels of `source`, and a function that writes it as a SavedModel directory."""
    path = find_model_path(source)
    if path is None or path.is_file():
        model = load_classifier(source)
        return model.labels, model.export
    if repository.resolve().is_relative_to(path.resolve()):
        raise InputError(f"--out is inside the SavedModel {path}. Set it to a directory elsewhere.")
    return SavedModelScorer(path).labels, functools.partial(shutil.copytree, path)


def _add_model_to_config(name: str, path: Path) -> str:
    """Return the text of `models.config` with an entry for `name`, keeping its comments and layout."""
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        config = text_format.Parse(text, model_server_config_pb2.ModelServerConfig())
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be parsed ({error}). Fix it, or delete it for a new one.") from None
    if name in [entry.name for entry in config.model_config_list.config]:
        return text
    entry = model_server_config_pb2.ModelConfigList(
        config=[{"name": name, "base_path": f"{_MOUNT_POINT}/{name}", "model_platform": "tensorflow"}]
    )
    entry_text = "\n" + text_format.MessageToString(entry, indent=2).rstrip()
    if match := _CONFIG_LIST_START.search(text):
        return text[: match.end()] + entry_text + text[match.end() :]
    return f"{text}\nmodel_config_list {{{entry_text}\n}}\n".lstrip()


def _write_warm_up_requests(name: str, path: Path) -> None:
    """Write the requests that the server replays before it takes traffic: one post, and a mixed batch."""
    with tf.io.TFRecordWriter(str(path)) as writer:
        for texts in ["好"], [_WARM_UP_POST * copy_count for copy_count in range(8)]:
            log = prediction_log_pb2.PredictionLog()
            request = log.predict_log.request
            request.model_spec.name, request.model_spec.signature_name = name, "serving_default"
            request.inputs["text"].CopyFrom(tf.make_tensor_proto(texts))
            writer.write(log.SerializeToString())


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary_path:
        temporary_path.write_text(text, "utf-8", newline="\n")
