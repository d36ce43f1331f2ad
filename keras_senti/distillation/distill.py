"""The `distill` command."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

import zoo
from data_builders import read_posts
from data_builders.errors import InputError, make_unknown_name_error
from keras_senti.distillation.embeddings import initialize_embeddings_from_teacher
from keras_senti.distillation.teacher import Teacher
from keras_senti.distillation.teacher_data import TeacherData, load_model_data, load_run_data
from keras_senti.distillation.trade_off import (
    OperatingPoint,
    combine_probabilities,
    compute_operating_points,
    select_operating_point,
)
from keras_senti.distillation.transfer_set import build_transfer_set, sample_posts, select_unseen_posts
from keras_senti.metrics.classification import PairedDifference, compute_paired_difference
from keras_senti.scoring.loading import find_model_path
from keras_senti.training import run_directory
from keras_senti.training.devices import configure_devices
from keras_senti.training.fitting import FitResult, fit_and_calibrate_model
from keras_senti.training.labelled_data import DataPaths, convert_to_paths, drop_zero_counts
from keras_senti.training.results import RunMetrics, estimate_throughput, time_prediction, write_results
from keras_senti.training.splits import DataSplits
from keras_senti.training.train import (
    ModelOptions,
    add_data_options,
    build_run_settings,
)
from zoo.classifiers.cascade import Cascade
from zoo.options import PRECISIONS
from zoo.serialization.metadata import compute_fingerprint

# A large transfer set regularizes as FGM and dropout do, and lets the convolutions learn before the n-grams.
_LARGE_TRANSFER_SET_SIZE = 50_000
RECIPE = {"epochs": 2, "batch_size": 128, "fgm_epsilon": 0.0, "dropout": 0.1, "ngram_gain": 0.5}
_LABELLED_REPEAT_COUNT = 2


class DistillationMetrics(RunMetrics):
    """The content of a distilled run's `metrics.json`."""

    unlabelled_posts: int
    soft_labels: int
    threshold: float
    trade_off: list[OperatingPoint]
    against_teacher: dict[str, PairedDifference]


def distill(
    run: str | os.PathLike[str],
    files: DataPaths,
    out: str | os.PathLike[str],
    *,
    max_loss: float = 0.5,
    limit: int = 100_000,
    data: DataPaths | None = None,
    text: str | None = None,
    teacher_precision: str = "float32",
    seed: int = 0,
    overwrite: bool = False,
    **options: Any,
) -> DistillationMetrics:
    """Train a `student` on a run's labelled posts and on its probabilities for unlabelled ones.

    Args:
        run: The teacher: a run directory, or with `data` a pretrained name or `.keras` file.
        files: Files and directories of unlabelled posts.
        out: The run directory of the fastest cascade within `max_loss`. `out/student` is the student's.
        max_loss: The maximum loss of validation macro-F1 against the teacher, in percentage points.
        limit: The maximum number of unlabelled posts.
        data: The labelled posts of a teacher that is no run, or a run's labelled files if they have moved.
        text: The text column of `files`, if it is not detected.
        teacher_precision: The dtype policy under which the teacher scores the transfer set.
        seed: The seed of the initial weights, the batch order and dropout.
        overwrite: Whether to replace a run in `out`.
        **options: The options of the `student` model.

    Returns:
        The content of the cascade's `metrics.json`.

    Raises:
        InputError: If an argument is invalid, or the teacher's labelled files have changed.
    """
    if not max_loss >= 0:
        raise InputError(f"--max-loss is in points of macro-F1 and must be at least 0, not {max_loss}.")
    if limit < 1:
        raise InputError(f"--limit counts unlabelled posts and must be at least 1, not {limit}.")
    if teacher_precision not in PRECISIONS:
        raise make_unknown_name_error("precision", teacher_precision, PRECISIONS)
    teacher = Teacher(run, out, teacher_precision)
    if isinstance(teacher.model, Cascade):
        raise InputError(f"{run} is a cascade. Distill from the run of its teacher.")
    if teacher.model.aspects:
        raise InputError(f"{run} labels aspects, and a student predicts one label per post.")
    model_path, run_path = find_model_path(run), Path(run).expanduser()
    if model_path == run_path / "model.keras":
        teacher_data = load_run_data(run_path, teacher.model, data)
    else:
        teacher_data = load_model_data(os.fspath(run), teacher.model, data)
    splits, source = teacher_data.splits, teacher_data.source
    labelled, held_out = splits.train["text"].tolist(), [*splits.validation["text"], *splits.test["text"]]
    posts = read_posts(convert_to_paths(files), text=text)
    inputs = [
        *filter(None, [model_path]),
        *splits.files,
        *(Path(file["path"]) for file in posts.attrs["reading"]["files"]),
    ]
    writer = run_directory.RunWriter(out, inputs, overwrite, has_student=True)
    unlabelled, excluded_counts = _select_unlabelled_posts(
        posts["text"].dropna().tolist(), labelled, held_out, limit
    )
    transfer_texts = build_transfer_set(labelled, unlabelled, held_out)
    recipe = RECIPE if len(transfer_texts) >= _LARGE_TRANSFER_SET_SIZE else {}
    options = add_data_options("student", splits, recipe | options | {"seed": seed})
    settings = build_run_settings("student", splits, options)
    settings |= {
        "teacher": teacher.cache_key,
        "files": compute_fingerprint(transfer_texts),
        "max_loss": max_loss,
    }

    def write_run(checkpoint_directory: Path, results_directory: Path) -> None:
        student = _fit_student(teacher, splits, transfer_texts, options, checkpoint_directory)
        student_directory = results_directory / "student"
        student_directory.mkdir()
        write_results(student, splits, source, student_directory)
        cascade, points, threshold = _build_cascade(student, teacher, teacher_data, max_loss)
        if (teacher_probabilities := teacher_data.test_probabilities) is None:
            teacher_probabilities = teacher.predict_proba(splits.test["text"].tolist())
        if threshold and teacher_data.out_of_fold_validation is not None:
            student_probabilities = _read_test_probabilities(student_directory)
            cascade.test_probabilities = combine_probabilities(
                student_probabilities, teacher_probabilities, threshold
            )
        run_metrics = write_results(cascade, splits, source, results_directory)
        true_labels, teacher_labels = splits.get_label_ids(splits.test), teacher_probabilities.argmax(1)
        metrics: DistillationMetrics = {
            **run_metrics,
            "left_out": run_metrics["left_out"] | excluded_counts,
            "unlabelled_posts": len(unlabelled),
            "soft_labels": len(transfer_texts),
            "threshold": threshold,
            "trade_off": points,
            "against_teacher": {
                name: compute_paired_difference(
                    true_labels, _read_test_probabilities(directory).argmax(1), teacher_labels
                )
                for name, directory in (("student", student_directory), ("cascade", results_directory))
            },
        }
        run_directory.write_json(results_directory / "metrics.json", metrics)

    configure_devices()
    return writer.write_run(settings, write_run)


def _select_unlabelled_posts(
    posts: list[str], labelled: list[str], held_out: list[str], limit: int
) -> tuple[list[str], dict[str, int]]:
    """Return distinct posts that are neither labelled nor held out, and the excluded counts by reason."""
    unseen_posts = select_unseen_posts(posts, labelled, held_out)
    if not unseen_posts:
        raise InputError(
            "The files hold no post that the teacher's labelled data lacks. "
            "Pass other posts, or use `keras-senti train student`, which needs only labels."
        )
    excluded_counts = {
        "unlabelled posts that repeat or quote another": len(posts) - len(unseen_posts),
        "unlabelled posts over --limit": len(unseen_posts) - limit,
    }
    return sample_posts(limit, unseen_posts), drop_zero_counts(excluded_counts)


def _fit_student(
    teacher: Teacher,
    splits: DataSplits,
    transfer_texts: list[str],
    options: ModelOptions,
    checkpoint_directory: Path,
) -> FitResult:
    texts = splits.train["text"].tolist() * _LABELLED_REPEAT_COUNT + transfer_texts
    one_hot_labels = np.eye(len(splits.labels), dtype=np.float32)[splits.get_label_ids(splits.train)]
    targets = np.concatenate(
        [one_hot_labels] * _LABELLED_REPEAT_COUNT + [teacher.predict_proba(transfer_texts)]
    )
    student = zoo.get("student", **options)
    initialize_embeddings_from_teacher(student, teacher.model)
    student.compile(student.recipe_optimizer, "categorical_crossentropy")
    result = fit_and_calibrate_model(student, (texts, targets), splits, checkpoint_directory)
    result.model.seen_posts = []  # `write_results` adds the labelled posts; soft labels leak no true label
    return result


def _build_cascade(
    student: FitResult, teacher: Teacher, teacher_data: TeacherData, max_loss: float
) -> tuple[FitResult, list[OperatingPoint], float]:
    """Return the fastest cascade within `max_loss`, every operating point, and the selected threshold."""
    texts, true_labels = teacher_data.splits.get_examples(teacher_data.splits.validation)
    if (teacher_probabilities := teacher_data.out_of_fold_validation) is None:
        teacher_probabilities = teacher.predict_proba(texts.tolist())
    points = compute_operating_points(
        true_labels,
        student.validation_probabilities,
        teacher_probabilities,
        student_throughput=time_prediction(student.model, texts)[1],
        teacher_throughput=estimate_throughput(teacher.model, texts),
    )
    threshold = select_operating_point(points, max_loss)["threshold"]
    model = zoo.cascade(student.model, teacher.model, threshold) if threshold else student.model
    probabilities = combine_probabilities(student.validation_probabilities, teacher_probabilities, threshold)
    return (
        dataclasses.replace(student, model=model, validation_probabilities=probabilities),
        points,
        threshold,
    )


def _read_test_probabilities(run: Path) -> np.ndarray:
    return np.load(run / "test_probabilities.npy")
