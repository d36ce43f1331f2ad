from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table

from keras_senti.cli.metrics_table import format_difference, print_metrics
from keras_senti.cli.model_options import CONTEXT_SETTINGS, OverwriteRun, Seed, parse_data_and_options
from keras_senti.cli.reading import Text

if TYPE_CHECKING:
    from keras_senti.distillation.distill import DistillationMetrics

__all__ = ["CONTEXT_SETTINGS", "run_command"]


def run_command(
    run: Annotated[
        str, typer.Argument(help="The teacher: a run, or with --data a pretrained name or .keras file.")
    ],
    files: Annotated[list[str], typer.Argument(help="Unlabelled posts, then the student's options.")],
    out: Annotated[Path, typer.Option(help="The new run directory. The same command resumes it.")],
    max_loss: Annotated[
        float, typer.Option(help="Points of the teacher's validation macro-F1 that the cascade may lose.")
    ] = 0.5,
    limit: Annotated[int, typer.Option(help="Use at most this many unlabelled posts, at random.")] = 100_000,
    data: Annotated[
        list[str] | None,
        typer.Option(help="Labelled posts, if the teacher is no run or its files have moved."),
    ] = None,
    text: Text = None,
    teacher_precision: Annotated[
        str, typer.Option(help="mixed_bfloat16 or mixed_float16 makes soft labels faster on new hardware.")
    ] = "float32",
    seed: Seed = 0,
    overwrite: OverwriteRun = False,
) -> None:
    """Distill a fast student, and combine it with its teacher in a cascade."""
    from keras_senti.distillation.distill import distill

    paths, options = parse_data_and_options("student", files)
    metrics = distill(
        run,
        paths,
        out,
        max_loss=max_loss,
        limit=limit,
        data=data,
        text=text,
        teacher_precision=teacher_precision,
        seed=seed,
        overwrite=overwrite,
        **options,
    )
    _print_trade_off(metrics)
    print_metrics(metrics["test"], metrics["left_out"])
    for name, result in metrics["against_teacher"].items():
        print(f"Macro-F1 of the {name} minus the teacher's: {format_difference(result)}.")
    subject = "The cascade" if metrics["threshold"] else "No post needs the teacher, so the student"
    print(f"These are the test metrics. {subject} is in {out}, and the student alone in {out / 'student'}.")


def _print_trade_off(metrics: DistillationMetrics) -> None:
    table = Table("deferred", "validation macro-F1", "points lost", "posts/s, estimated", "", box=None)
    for row in metrics["trade_off"]:
        cells = "{passed_on:.1%} {macro_f1:.3f} {points_lost:.1f} {posts_per_second:,.0f}".format(**row)
        table.add_row(*cells.split(), "selected" * (row["threshold"] == metrics["threshold"]))
    Console(highlight=False).print(table, "")
