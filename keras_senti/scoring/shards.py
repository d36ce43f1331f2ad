"""Scoring many files on many machines, as an Apache Beam pipeline with one element per file."""

import functools
import importlib.metadata
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from data_builders.atomic import replacing
from data_builders.errors import InputError
from data_builders.io import writing
from data_builders.io.files import Paths, find_files
from data_builders.io.output_records import RECORD_DIRECTORY, compute_digest
from data_builders.io.outputs import OutputDirectory, OutputFile
from data_builders.optional import import_optional
from data_builders.posts import NoTextError
from keras_senti.scoring.loading import DEFAULT_MODEL, find_model_path, load_scorer
from keras_senti.scoring.predict import predict
from keras_senti.scoring.scorer import Scorer

# Beam's default runner downloads an executable.
_LOCAL_RUNNER = "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"


@dataclass(frozen=True)
class _Job:
    """What the workers need besides the files: the model's name or absolute path, and `predict`'s options."""

    model: str
    model_fingerprint: bytes
    read_options: dict[str, Any]
    overwrite: bool


def predict_shards(
    shards: Paths,
    out: str | os.PathLike[str],
    model: str | os.PathLike[str] | None = None,
    *,
    format: str = "parquet",
    beam_options: Sequence[str] = (),
    overwrite: bool = False,
    text: str | None = None,
    time: str | None = None,
    place: str | None = None,
    crawled_at: str | date | None = None,
    parent: str | None = None,
) -> list[Path]:
    """Write what `predict` would for each input file. Files that are scored and unchanged are skipped.

    Args:
        shards: A file or directory of posts, or a list of them.
        out: The output directory. Every worker must see it, `shards` and `model` at the same paths.
        model: A pretrained name, run directory, `.keras` file or SavedModel. The default is `weibo_polarity`.
        format: `parquet`, `csv`, `jsonl` or `xlsx`.
        beam_options: Beam's pipeline options, such as `--runner=FlinkRunner`.
        overwrite: Whether to replace outputs that were edited, or that another model or program wrote.
        text: The column of texts, if it is not detected.
        time: The column of times, if it is not detected.
        place: The column of regions, if it is not detected.
        crawled_at: The reference time for relative times such as `昨天 23:10`.
        parent: The column that identifies the post which each comment belongs to, if it is not detected.

    Returns:
        The output files.

    Raises:
        InputError: If Beam is not installed, `out` holds another job's outputs, or a file failed. One failed
            file does not stop the others.

    >>> [path.name for path in predict_shards("examples/labelled_posts.csv", "scored")]
    ['labelled_posts.csv.parquet']
    """
    beam = import_optional("apache_beam", "predict-shards")
    output_directory = Path(out).expanduser().resolve()
    is_named = {path.resolve(): named for path, named in find_files(shards).items()}
    root = Path(os.path.commonpath([path.parent for path in is_named]))
    if any(output_directory in path.parents for path in is_named) or root in output_directory.parents:
        raise InputError(f"{output_directory} overlaps the input files. Set --out to a directory elsewhere.")
    targets = {path: output_directory / f"{path.relative_to(root)}.{format}" for path in is_named}
    writing.check_table_format(next(iter(targets.values())))
    read_options = {"text": text, "time": time, "place": place, "crawled_at": crawled_at}
    read_options |= {"parent": parent} if parent else {}  # The default keeps 0.3.0's job fingerprint.
    job = _Job(*_identify_model(model or DEFAULT_MODEL), read_options, overwrite)

    with OutputDirectory(output_directory, "predict-shards").lock():
        job_fingerprint = job.model_fingerprint + repr([root, read_options]).encode()
        _register_job(output_directory, job_fingerprint, targets.values(), overwrite)
        pending_shards = [
            (str(path), str(target), is_named[path])
            for path, target in targets.items()
            if not target.exists() or target.stat().st_mtime < path.stat().st_mtime
        ]
        for _, target, _ in pending_shards:  # So that no worker removes one that another is about to use.
            Path(target).with_name(RECORD_DIRECTORY).mkdir(parents=True, exist_ok=True)
        with beam.Pipeline(argv=[_LOCAL_RUNNER, *beam_options]) as pipeline:
            _ = pipeline | beam.Create(pending_shards) | beam.Map(_score_shard, job)
    if error_files := list(filter(Path.exists, map(_get_error_path, targets.values()))):
        raise InputError(
            f"{len(error_files)} of {len(targets)} files could not be scored; repeating the command retries "
            f"them. {error_files[0].read_text('utf-8')}"
        )
    return list(filter(Path.exists, targets.values()))


def _identify_model(model: str | os.PathLike[str]) -> tuple[str, bytes]:
    """Return the name or absolute path that the workers load, and a fingerprint of the weights."""
    path = find_model_path(model)
    if path is None:
        return str(model), f"{model} {importlib.metadata.version('keras-senti')}".encode()
    fingerprint = (path / "fingerprint.pb").read_bytes() if path.is_dir() else compute_digest(path).encode()
    return str(Path(model).expanduser().resolve()), fingerprint


def _register_job(directory: Path, fingerprint: bytes, targets: Collection[Path], overwrite: bool) -> None:
    """Store the job's fingerprint, so that `directory` never mixes the outputs of two jobs."""
    fingerprint_path = directory / ".job"
    if fingerprint_path.exists() and fingerprint_path.read_bytes() == fingerprint:
        return
    if fingerprint_path.exists():
        outputs = {path for path in directory.rglob("[!.]*") if path.is_file()}
        outputs = {path for path in outputs if RECORD_DIRECTORY not in path.parts}
        is_replaceable = outputs <= set(targets)
        if outputs and not (overwrite and is_replaceable):
            raise InputError(
                f"{directory} holds the outputs of another model, input directory or options. "
                f"Change --out{', or add --overwrite to replace them' if is_replaceable else ''}."
            )
    existing_targets = [OutputFile(path, "predict", overwrite=overwrite) for path in targets if path.exists()]
    for target in existing_targets:  # They would otherwise be skipped as already scored.
        target.path.unlink()
    with replacing(fingerprint_path) as temporary_path:
        temporary_path.write_bytes(fingerprint)


def _get_error_path(target: Path) -> Path:
    return target.with_name(f".{target.name}.error")


@functools.lru_cache(1)
def _load_cached_scorer(model: str, model_fingerprint: bytes) -> Scorer:
    return load_scorer(model)


def _score_shard(shard: tuple[str, str, bool], job: _Job) -> None:
    """Score one file. Its error is written beside the target, so that one file cannot stop thousands."""
    source, target, is_named = shard
    error_path = _get_error_path(Path(target))
    error_path.unlink(missing_ok=True)
    try:
        scorer = _load_cached_scorer(job.model, job.model_fingerprint)
        predict(source, target, scorer, **job.read_options, overwrite=job.overwrite)
    except InputError as error:
        if is_named or not isinstance(error, NoTextError):  # Crawlers keep tables of users beside the posts.
            error_path.write_text(str(error), "utf-8", "backslashreplace")
