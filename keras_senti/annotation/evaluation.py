"""Evaluating a model's labels against annotation sheets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from data_builders.coders import resolve_labels
from data_builders.errors import InputError
from data_builders.labels import align_labels
from keras_senti.annotation.agreement import Agreement, compute_agreement
from keras_senti.annotation.correction import UNLABELLED, correct_proportions
from keras_senti.annotation.sheets import AnnotationSheet
from keras_senti.metrics.proportions import ProportionEstimator

MIN_LABELLED_ROWS = 30
type UncorrectedReason = Literal["gaps", "partial_population", "not_random"]
type GroupCorrections = dict[str, tuple[int, pd.DataFrame]]


@dataclass(frozen=True)
class AnnotationEvaluation:
    """A model's agreement with a sheet, and the corrected proportions.

    Attributes:
        confusion: Counts by predicted label (rows) and true label (columns).
        corrected: Each `label` with its `share` of all posts and the interval `low` to `high`, or None.
        by_stage: For each stage with `MIN_LABELLED_ROWS`, its labelled count and corrected proportions.
        by_group: The same for the groups of each grouping.
        uncorrected_reason: Why `corrected` is None. With "gaps", rows were skipped, so the labelled rows
            are not a random sample. With "partial_population", the sheet samples only a part of the posts.
            With "not_random", a model chose every row.
        unused_row_count: Rows that are blank, or are not among the posts.
        skipped_row_count: Rows that were left blank, mapped to no label or deleted before a labelled row.
        non_random_row_count: Labelled rows that were excluded because a model chose them.
        seen_row_count: Labelled rows that were excluded because the model was trained on them.
        seen_post_count: The posts that the model was trained on, or None if that is unknown.
        model_label_counts: For each language model, the rows of `confusion` that have its label.
        agreement: The agreement between coders, or None if no post has two. Its `disagreements` are
            indexed by the sheet's `key`, the post's raw `text` and the `label` that was used.
    """

    confusion: pd.DataFrame
    corrected: pd.DataFrame | None
    by_stage: GroupCorrections
    by_group: dict[str, GroupCorrections]
    uncorrected_reason: UncorrectedReason | None
    unused_row_count: int
    skipped_row_count: int
    non_random_row_count: int
    seen_row_count: int
    seen_post_count: int | None
    model_label_counts: dict[str, int]
    agreement: Agreement | None

    @property
    def labelled_count(self) -> int:
        return int(self.confusion.to_numpy().sum())

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.labelled_count)


def evaluate_sheet(
    sheet: AnnotationSheet,
    posts: pd.DataFrame,
    labels: list[str],
    estimator: ProportionEstimator,
    label_map: Mapping[str, str] | None,
    *,
    probabilities: pd.DataFrame | None = None,
    seen_mask: pd.Series | None = None,
    groupings: Mapping[str, pd.Series] | None = None,
) -> AnnotationEvaluation:
    """Compare `sheet` with the model's labels, and correct their proportions if it is a random sample.

    Args:
        sheet: The labelled sheets.
        posts: The posts to describe, with `text`, `stage`, `cluster`, the model's `sentiment`, and the `key`
            from `match_post_keys`.
        labels: The model's classes.
        estimator: Gives the design effect of clustered posts.
        label_map: Renames the sheet's labels.
        probabilities: One column per label, on the index of `posts`. Where a value is missing, the model's
            label has probability 1.
        seen_mask: The posts that the model was trained on, or None if they are unknown.
        groupings: For each column to correct by, the group of each post.

    Raises:
        InputError: If a label is invalid, or fewer than `MIN_LABELLED_ROWS` rows can be used.
    """
    cells = _align_cells(sheet, labels, label_map)
    posts = posts.assign(is_seen=False if seen_mask is None else seen_mask)
    predictions = posts[["key", "text", "sentiment", "is_seen"]].assign(
        occurrence=posts.groupby("key").cumcount(), post_index=posts.index
    )
    rows = sheet.rows.join(resolve_labels(cells))
    rows = rows.join(predictions.set_index(["key", "occurrence"]), on=["key", "occurrence"], how="inner")
    labelled_rows = rows.dropna(subset="label")
    unseen_rows = labelled_rows[~labelled_rows["is_seen"]]
    seen_row_count, is_random = len(labelled_rows) - len(unseen_rows), unseen_rows["is_random"].any()
    sample = unseen_rows[unseen_rows["is_random"] == is_random]
    _check_sample_size(sheet.name, len(sample), seen_row_count)

    is_skipped = rows["label"].isna() & rows["precedes_label"] & ~rows["is_seen"]
    skipped_row_count = int(is_skipped.sum()) + sheet.deleted_row_count
    reason: UncorrectedReason | None = "gaps" if skipped_row_count else None
    if not is_random:
        reason = "not_random"
    elif _is_partial_population(sheet, int(rows["is_random"].sum()), len(posts)):
        reason = "partial_population"
    corrector = None if reason else _Corrector(posts, sample, labels, estimator, probabilities)
    confusion = pd.crosstab(sample["sentiment"], sample["label"]).rename_axis(index=None, columns=None)
    return AnnotationEvaluation(
        confusion=confusion.reindex(index=labels, columns=labels, fill_value=0),
        corrected=corrector.correct(np.arange(len(posts))) if corrector else None,
        by_stage=corrector.correct_groups(posts["stage"]) if corrector else {},
        by_group={
            column: corrector.correct_groups(groups)
            for column, groups in (groupings or {}).items()
            if corrector
        },
        uncorrected_reason=reason,
        unused_row_count=len(sheet.rows) - len(labelled_rows),
        skipped_row_count=skipped_row_count,
        non_random_row_count=len(unseen_rows) - len(sample),
        seen_row_count=seen_row_count,
        seen_post_count=None if seen_mask is None else int(posts["is_seen"].sum()),
        model_label_counts=sample["model"].value_counts().to_dict(),
        agreement=_measure_agreement(cells, labelled_rows),
    )


def _align_cells(
    sheet: AnnotationSheet, labels: list[str], label_map: Mapping[str, str] | None
) -> pd.DataFrame:
    """Return the rows of `sheet.labels` that hold one of `labels`, in its spelling."""
    aligned = align_labels(sheet.labels["label"], labels, label_map)
    if aligned.isna().any() and not label_map:
        cell = sheet.labels[aligned.isna()].iloc[0]
        raise InputError(
            f"{sheet.name}: the label {cell['label']!r} (key {sheet.rows.at[cell['post'], 'key']}) "
            f"is not among the model's ({', '.join(labels)}). Correct it."
        )
    return sheet.labels.assign(label=aligned).dropna(subset="label")


def _measure_agreement(cells: pd.DataFrame, labelled_rows: pd.DataFrame) -> Agreement | None:
    cells = cells[~cells["is_final"]]
    coders = cells["coder"] + (" (" + cells["model"] + ")").fillna("")
    coder_labels = cells.assign(coder=coders).pivot(index="post", columns="coder", values="label")
    coder_labels = coder_labels.reindex(index=labelled_rows.index, columns=coders.unique())
    index = pd.MultiIndex.from_frame(
        labelled_rows[["row_key", "text", "label"]], names=["key", "text", "label"]
    )
    return compute_agreement(coder_labels.set_axis(index).rename_axis(columns=None))


def _check_sample_size(sheet_name: str, row_count: int, seen_row_count: int) -> None:
    if row_count >= MIN_LABELLED_ROWS:
        return
    if seen_row_count:
        raise InputError(
            f"{sheet_name}: the model was trained on {seen_row_count:,} of these rows, so they cannot "
            f"measure its errors. {row_count} remain, and {MIN_LABELLED_ROWS} are required. Label a new "
            "sheet, drawn by keras-senti sample with another --seed."
        )
    raise InputError(
        f"{sheet_name}: only {row_count} labelled rows are among this report's posts, and "
        f"{MIN_LABELLED_ROWS} are required. Label more rows, and draw the sheet with the same files and "
        "filters as the report."
    )


def _is_partial_population(sheet: AnnotationSheet, matched_count: int, post_count: int) -> bool:
    # If the sheet's population includes all the posts, at least this fraction of its rows should match.
    expected_fraction = 0.95 * post_count / sheet.drawn_from if sheet.drawn_from else 0
    row_count = int(sheet.rows["is_random"].sum())
    return expected_fraction > 1 or bdtrc(matched_count, row_count, expected_fraction) > 0.999


class _Corrector:
    """Applies `correct_proportions` to subsets of the posts."""

    def __init__(
        self,
        posts: pd.DataFrame,
        sample: pd.DataFrame,
        labels: list[str],
        estimator: ProportionEstimator,
        probabilities: pd.DataFrame | None,
    ) -> None:
        self._posts, self._labels, self._estimator = posts, labels, estimator
        one_hot = pd.DataFrame({label: posts["sentiment"] == label for label in labels}, dtype=float)
        if probabilities is not None:
            one_hot.update(probabilities.reindex(columns=labels).dropna())
        self._probabilities = one_hot.to_numpy()
        self._true_ids = np.full(len(posts), UNLABELLED)
        self._true_ids[posts.index.get_indexer(sample["post_index"])] = sample["label"].map(labels.index)

    def correct(self, positions: np.ndarray) -> pd.DataFrame:
        posts = self._posts[["sentiment", "cluster", "is_seen"]].iloc[positions]
        proportions = correct_proportions(
            self._probabilities[positions],
            self._true_ids[positions],
            posts["is_seen"].to_numpy(),
            self._estimator.estimate(posts)["effective_posts"],
        )
        return pd.DataFrame({"label": self._labels, **proportions})

    def correct_groups(self, groups: pd.Series) -> GroupCorrections:
        """Correct each group that has `MIN_LABELLED_ROWS`, unless there is only one group."""
        groups = groups.reindex(self._posts.index).reset_index(drop=True)
        labelled_masks = pd.Series(self._true_ids != UNLABELLED).groupby(groups, observed=True)
        return {
            str(group): (int(labelled_mask.sum()), self.correct(labelled_mask.index.to_numpy()))
            for group, labelled_mask in labelled_masks
            if labelled_mask.sum() >= MIN_LABELLED_ROWS and len(labelled_masks) > 1
        }
