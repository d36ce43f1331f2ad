"""Evaluation metrics as a table in the terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from keras_senti.metrics.classification import PairedDifference


def print_metrics(metrics: Mapping[str, Any], excluded_counts: dict[str, int]) -> None:
    """Print `ClassificationMetrics` or `AspectMetrics`, and the excluded posts by reason."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(_build_aspect_table(metrics) if "per_aspect" in metrics else _build_class_table(metrics))
    console.print(
        f"Accuracy {metrics['accuracy']:.3f} ({_format_interval(metrics['intervals']['accuracy'])})"
    )
    for reason, count in excluded_counts.items():
        console.print(f"Excluded, {reason}: {count}")


def format_difference(result: PairedDifference) -> str:
    """Return a difference in F1 and its interval, in percentage points."""
    points = (100 * value for value in (result["difference"], *result["interval"]))
    return "{:+.1f} points (95% interval {:+.1f} to {:+.1f})".format(*points)


def _build_class_table(metrics: Mapping[str, Any]) -> Table:
    table = Table("", "precision", "recall", "F1", "95% interval", "posts", box=None)
    names = "precision", "recall", "f1"
    for label, row in metrics["per_class"].items():
        values = (f"{row[name]:.3f}" for name in names)
        table.add_row(label, *values, _format_interval(row["f1_interval"]), str(row["posts"]))
    for average in "macro", "weighted":
        values = (f"{metrics[f'{average}_{name}']:.3f}" for name in names)
        interval = _format_interval(metrics["intervals"][f"{average}_f1"])
        table.add_row(average, *values, interval, str(metrics["posts"]))
    return table


def _build_aspect_table(metrics: Mapping[str, Any]) -> Table:
    table = Table("", "detection F1", "polarity macro-F1", "pair F1", "mentions", box=None)
    names = "detection_f1", "polarity_macro_f1", "pair_f1"
    mention_count = sum(row["mentions"] for row in metrics["per_aspect"].values())
    for aspect, row in [*metrics["per_aspect"].items(), ("all", {**metrics, "mentions": mention_count})]:
        table.add_row(aspect, *(f"{row[name]:.3f}" for name in names), str(row["mentions"]))
    table.add_row("95% interval", *(_format_interval(metrics["intervals"][name]) for name in names))
    return table


def _format_interval(interval: list[float]) -> str:
    return "{:.3f} to {:.3f}".format(*interval)
