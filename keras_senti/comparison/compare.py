"""The `compare` command."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from rich.console import Console

import zoo
from data_builders.errors import InputError
from data_builders.io.outputs import OutputDirectory
from data_builders.io.writing import write_table
from keras_senti.comparison.baseline import list_baselines
from keras_senti.comparison.chart import draw_chart
from keras_senti.comparison.plan import Configuration, plan_configurations, resolve_model_names
from keras_senti.comparison.runs import Run
from keras_senti.comparison.summary import summarize_runs, tabulate_runs
from keras_senti.comparison.typesetting import format_latex, format_markdown
from keras_senti.training.devices import configure_devices
from keras_senti.training.input_digests import list_option_files
from keras_senti.training.labelled_data import DataPaths, DataSource, convert_to_paths
from keras_senti.training.splits import DataSplits
from keras_senti.training.train import ModelOptions, load_model_splits

_FILE_NAMES = ("comparison.md", "comparison.tex", "comparison.png", "runs.csv", "comparison.csv")


def compare(
    models: str | Sequence[str],
    data: DataPaths,
    out: str | os.PathLike[str],
    *,
    seeds: int = 1,
    sweep: Mapping[str, Sequence[object]] | None = None,
    limit: int | None = None,
    text: str | None = None,
    label: str | None = None,
    label_map: dict[str, str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Train and test each model as `train` does, and write the tables and a chart.

    Runs that `out` already holds are reused. A failed run is named in the `error` column, and the others
    continue.

    Args:
        models: Model names, or `paper:NAME` for all models of a paper.
        data: A corpus name, or labelled files and directories.
        out: The output directory.
        seeds: The number of seeds for each model.
        sweep: The values to try for each option, one option at a time, as in `{"dropout": [0.2, 0.6]}`.
        limit: The maximum number of training posts.
        text: The text column, if it is not detected.
        label: The label column, if it is not detected.
        label_map: New names for the labels in the files, as in `{"0": "negative"}`.
        overwrite: Whether to replace tables that `compare` did not write, or that were modified since.
        **options: Model options, each of which is passed to the models that accept it.

    Returns:
        The table of `comparison.csv`, with one row per model and swept value.

    Raises:
        InputError: If a model, an option or the data is invalid, or a table may not be replaced.
            Nothing has been trained then.
    """
    if not isinstance(seeds, int) or seeds < 1:
        raise InputError(f"--seeds is the number of seeds, and must be at least 1, not {seeds!r}.")
    if "aspects" in (sweep or {}):
        raise InputError("--sweep aspects would change the labels. Run one comparison for each lexicon.")
    model_names = resolve_model_names(models)
    configurations = plan_configurations(model_names, options, sweep or {})
    for configuration in configurations:  # raises on an invalid option before any data is read
        zoo.entry(configuration.model).build_options(**configuration.options)
    source = DataSource(convert_to_paths(data), text, label, label_map, limit)
    splits = load_model_splits(model_names, source, options)
    all_options = [options, *(configuration.options for configuration in configurations)]
    inputs = [*splits.files, *(file for each in all_options for file in list_option_files(each))]
    output = OutputDirectory(out, "compare", names=_FILE_NAMES, inputs=inputs, overwrite=overwrite)
    runs_directory = output.path / "runs"
    # Seeds are the outer loop, so that an interrupted comparison has a result for every configuration.
    runs = [Run(Configuration(name), 0, splits, runs_directory) for name in list_baselines(splits)]
    runs += [Run(each, seed, splits, runs_directory) for seed in range(seeds) for each in configurations]
    with output.lock():
        configure_devices()
        _execute_runs(runs)
        run_table = tabulate_runs(runs, splits)
        table, caption = summarize_runs(runs, run_table, splits), _format_caption(splits, options)
        with output.write() as directory:
            (directory / "comparison.md").write_text(format_markdown(table, caption), "utf-8")
            (directory / "comparison.tex").write_text(format_latex(table, caption), "utf-8")
            draw_chart(table, directory / "comparison.png")
            write_table(table, directory / "comparison.csv")
            write_table(run_table, directory / "runs.csv")
    return table


def _format_caption(splits: DataSplits, options: ModelOptions) -> str:
    task = f"{len(splits.aspects)} aspects" if splits.aspects else f"{len(splits.labels)} classes"
    return (
        f"{len(splits.train):,} training, {len(splits.validation):,} validation and "
        f"{len(splits.test):,} test posts; {task}. Options: "
        f"{', '.join(f'{name}={value}' for name, value in options.items()) or 'the defaults'}."
    )


def _execute_runs(runs: list[Run]) -> None:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if finished_count := sum(run.is_finished for run in runs):
        console.print(f"{finished_count} of the {len(runs)} runs are already finished.")
    for number, run in enumerate(runs, 1):
        if run.is_finished:
            continue
        console.print(f"Run {number} of {len(runs)}: {run.configuration.title}, seed {run.seed}")
        try:
            run.train_and_test()
        except Exception as error:  # one model's failure must not discard the other results
            prefix = "" if isinstance(error, InputError | OSError) else f"{type(error).__name__}: "
            run.error = " ".join(f"{prefix}{error}".split())
            console.print(f"{run.configuration.title} failed. {run.error}")
