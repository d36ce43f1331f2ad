"""The labelled posts of a distillation, split so that the teacher's held-out metrics are unbiased."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd

import zoo
from data_builders.errors import InputError
from keras_senti.training.labelled_data import DataPaths, DataSource, convert_to_paths
from keras_senti.training.run_directory import RunMetadata, read_run
from keras_senti.training.splits import DataSplits, compute_quantiles, load_splits
from zoo.serialization.damaged_files import translate_read_errors


@dataclasses.dataclass
class TeacherData:
    """The student's splits, and the teacher's probabilities on them where its run has stored those.

    Attributes:
        splits: The labelled posts.
        source: Their origin, for the student's `run.json`.
        test_probabilities: The teacher's, or None if it must score the test posts.
        out_of_fold_validation: The teacher's validation probabilities if it was cross-validated. Both arrays
            are then out-of-fold, since the teacher itself was trained on every post.
    """

    splits: DataSplits
    source: DataSource
    test_probabilities: np.ndarray | None = None
    out_of_fold_validation: np.ndarray | None = None


def load_run_data(run: Path, teacher: zoo.Classifier, data: DataPaths | None) -> TeacherData:
    """Return the splits of the teacher's run without its `limit`. `data` names files that have moved."""
    metadata = read_run(run)
    splits, source = _reproduce_splits(run, metadata, teacher, data)
    splits = splits.align_labels(teacher.labels) or splits
    fine_tuning = metadata.get("fine_tuning")
    is_cross_validated = fine_tuning is not None and fine_tuning["cross_validated"]
    test = splits.concatenate_posts() if is_cross_validated else splits.test
    test = test.iloc[
        np.delete(np.arange(len(test)), fine_tuning["excluded_test_rows"] if fine_tuning else [])
    ]
    with translate_read_errors(file := run / "test_probabilities.npy"):
        probabilities = np.load(file).reshape(len(test), len(splits.labels))
    if not is_cross_validated:
        return TeacherData(dataclasses.replace(splits, test=test), source, probabilities)
    # The teacher has absorbed the few labels, so all of them can be held out from the student.
    test_mask = compute_quantiles(test, teacher) > 0.5
    splits = dataclasses.replace(
        splits, train=test.iloc[:0], validation=test[~test_mask], test=test[test_mask]
    )
    return TeacherData(splits, source, probabilities[test_mask], probabilities[~test_mask])


def load_model_data(name: str, teacher: zoo.Classifier, data: DataPaths | None) -> TeacherData:
    """Return the splits of `data` for a teacher that has no run. Posts that it has seen are not held out."""
    if not data:
        raise InputError(f"{name} is not a run, so its labelled posts are unknown. Name some with --data.")
    source = DataSource.from_data(data)
    if (splits := load_splits(source).align_labels(teacher.labels)) is None:
        raise InputError(
            f"{source.paths[0]} has labels that {name} lacks. Use only {', '.join(teacher.labels)}."
        )
    frames = splits.validation, splits.test
    masks = [teacher.find_seen_posts(frame["text"]) for frame in frames]
    if any(mask.all() for mask in masks):
        raise InputError(
            f"{name} was trained on the posts of --data. Name other posts, or distill from its run."
        )
    train = pd.concat([splits.train, *(frame[mask] for frame, mask in zip(frames, masks, strict=True))])
    validation, test = (frame[~mask] for frame, mask in zip(frames, masks, strict=True))
    return TeacherData(dataclasses.replace(splits, train=train, validation=validation, test=test), source)


def _reproduce_splits(
    run: Path, metadata: RunMetadata, teacher: zoo.Classifier, data: DataPaths | None
) -> tuple[DataSplits, DataSource]:
    run_source = DataSource(**metadata["data"])
    source = dataclasses.replace(run_source, paths=convert_to_paths(data or run_source.paths), limit=None)
    try:
        splits = load_splits(source, teacher)
    except (InputError, OSError) as error:
        hint = "If they have moved, name them with --data."
        raise InputError(f"Cannot read the posts that {run} was trained on. {error} {hint}") from error
    if splits.apply_limit(run_source.limit, teacher).fingerprint != metadata["data_fingerprint"]:
        raise InputError(
            f"{', '.join(source.paths)}: not the posts that {run} was trained on, so its test posts are "
            f"unknown. Pass the unchanged files as --data, or distill {run / 'model.keras'} with --data."
        )
    return splits, source
