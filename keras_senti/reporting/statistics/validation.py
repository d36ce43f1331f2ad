"""The model's metrics on an annotation sheet."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.annotation.evaluation import AnnotationEvaluation
from keras_senti.metrics.classification import compute_metrics
from keras_senti.metrics.proportions import compute_wilson_interval
from keras_senti.reporting.context import ReportContext


@dataclass(frozen=True)
class SheetMetrics:
    evaluation: AnnotationEvaluation
    overall: pd.DataFrame  # one row: `posts`, `accuracy`, `low`, `high` and `macro_f1`
    by_label: pd.DataFrame  # `posts`, `precision`, `recall` and `f1`, indexed by label


@dataclass(frozen=True)
class ValidationResult:
    sheet_metrics: SheetMetrics | None  # None without `--labelled`


def compute_validation(context: ReportContext) -> ValidationResult:
    evaluation = context.sheet_evaluation
    return ValidationResult(_compute_sheet_metrics(evaluation) if evaluation else None)


def _compute_sheet_metrics(evaluation: AnnotationEvaluation) -> SheetMetrics:
    true_counts, predicted_counts = evaluation.confusion.sum(), evaluation.confusion.sum(axis=1)
    metrics = compute_metrics(evaluation.confusion.to_numpy().T)
    label_metrics = pd.DataFrame({"posts": true_counts}).rename_axis("label")
    denominators = {
        "precision": predicted_counts,
        "recall": true_counts,
        "f1": true_counts + predicted_counts,
    }
    for name, denominator in denominators.items():
        label_metrics[name] = pd.Series(metrics[name], true_counts.index).where(denominator > 0)
    low, high = compute_wilson_interval(evaluation.accuracy, evaluation.labelled_count)
    overall_metrics = {
        "posts": evaluation.labelled_count,
        "accuracy": evaluation.accuracy,
        "low": float(low),
        "high": float(high),
        "macro_f1": float(metrics["macro_f1"]),
    }
    return SheetMetrics(evaluation, pd.DataFrame([overall_metrics]), label_metrics)
