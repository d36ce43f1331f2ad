"""Scoring files of any size, with one output row per input row."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TypedDict

import pyarrow as pa
import pyarrow.compute as pc

from data_builders.aspects.lexicon import AspectSource, read_aspects
from data_builders.io import writing
from data_builders.io.cells import make_unique_name
from data_builders.io.outputs import OutputFile
from data_builders.posts import Paths, PostReader, ReadOptions, ReadReport
from data_builders.posts.schema import ORIGINAL_SUFFIX, Schema
from keras_senti.progress import create_progress_bar, iterate_chunks
from keras_senti.scoring.loading import ModelSource, load_scorer
from keras_senti.scoring.scorer import ModelScorer, Scorer, score_texts


class PredictionSummary(TypedDict):
    """What `predict` wrote.

    Attributes:
        out: The output file.
        rows: Its number of rows.
        sentiment: The count of each label, summed over any aspects.
        aspects: The aspect names, if any.
        reading: How the input was read.
    """

    out: Path
    rows: int
    sentiment: dict[str, int]
    aspects: list[str]
    reading: ReadReport


def predict(
    files: Paths,
    out: str | os.PathLike[str],
    model: ModelSource | None = None,
    text: str | None = None,
    time: str | None = None,
    place: str | None = None,
    crawled_at: str | date | None = None,
    aspects: AspectSource | None = None,
    *,
    parent: str | None = None,
    overwrite: bool = False,
) -> PredictionSummary:
    """Write the rows of `files` to `out`, with the columns `sentiment`, `confidence` and `p_<label>` added.

    They are empty in a row with no content, such as `转发微博` or a bare mention.

    Args:
        files: A file or directory of posts, or a list of them.
        out: The output file: `.csv`, `.xlsx`, `.jsonl` or `.parquet`.
        model: A pretrained name, run directory, `.keras` file, SavedModel or model object. The default is
            `weibo_polarity`. An aspect model gives the added columns for each aspect.
        text: The column of texts, if it is not detected.
        time: The column of times, if it is not detected.
        place: The column of regions, if it is not detected.
        crawled_at: The reference time for relative times such as `昨天 23:10`.
        aspects: An aspect lexicon. Its keywords are matched, and each aspect gets the added columns.
        parent: The column that identifies the post which each comment belongs to, if it is not detected.
        overwrite: Whether to replace an `out` that was edited, or that `predict` did not write.

    Returns:
        A dict with `out`, `rows`, the label counts in `sentiment`, `aspects` and `reading`.

    Raises:
        InputError: If an input cannot be read, or `out` may not be replaced or cannot hold the table.

    >>> summary = predict("examples/labelled_posts.csv", "scored.csv")
    >>> list(summary["sentiment"])
    ['negative', 'neutral', 'positive']
    """
    lexicon = None if aspects is None else read_aspects(aspects)
    lexicon_paths = [Path(aspects)] if isinstance(aspects, str | os.PathLike) else []
    read_options = ReadOptions(text=text, time=time, place=place, crawled_at=crawled_at, parent=parent)
    reader = PostReader(files, read_options, exclude=lexicon_paths)
    named_paths = [path for path, is_named in reader.files.items() if is_named]
    writing.check_table_format(out)
    output = OutputFile(out, "predict", inputs=[*named_paths, *lexicon_paths], overwrite=overwrite)
    label_counts: Counter[str] = Counter()
    metadata: dict[str, str] = {}
    with output.write(metadata) as temporary_path:
        # All input is read before any is scored, so that an invalid file is reported at once, and the schema
        # and row count are known. It is spooled beside `out`, since the system's /tmp may be in memory.
        spool_paths, row_count = _spool_chunks(reader, temporary_path)
        # Only now is it known which files in a directory are posts, rather than predictions without a record.
        skipped_paths = reader.read_report["skipped"]
        output.add_inputs(path for path in reader.files if str(path) not in skipped_paths)
        scorer = load_scorer(model, lexicon)
        metadata |= {"model": scorer.name, "region": json.dumps(reader.read_report["region"])}
        if isinstance(scorer, ModelScorer) and scorer.path:
            metadata["model_path"] = str(scorer.path)
        if scorer.aspects:
            metadata["aspect_source"] = "model" if lexicon is None else "keywords"
        chunks = _read_spool(
            spool_paths, row_count, reader.schema, cast_dtypes=output.path.suffix.lower() != ".csv"
        )
        writing.write_chunks((_score_chunk(chunk, scorer, label_counts) for chunk in chunks), temporary_path)
    return PredictionSummary(
        out=output.path,
        rows=row_count,
        sentiment={label: label_counts[label] for label in scorer.labels},
        aspects=scorer.aspects,
        reading=reader.read_report,
    )


def _spool_chunks(reader: PostReader, output_path: Path) -> tuple[list[Path], int]:
    """Write each chunk of `reader` to a file beside `output_path`. Returns the files and the row count."""
    spool_paths: list[Path] = []
    row_count = 0
    with create_progress_bar(transient=True) as progress_bar:
        task = progress_bar.add_task("Reading", total=None)
        for index, chunk in enumerate(reader):
            row_count += chunk.num_rows
            writing.check_format_limits(output_path, chunk, row_count)
            spool_paths.append(output_path.with_name(f"{index}.arrow"))
            with spool_paths[-1].open("wb") as file, pa.ipc.new_stream(file, chunk.schema) as stream:
                stream.write_table(chunk)
            progress_bar.update(task, completed=row_count)
    return spool_paths, row_count


def _read_spool(
    spool_paths: list[Path], row_count: int, schema: Schema, cast_dtypes: bool
) -> Iterator[pa.Table]:
    """Yield the spooled rows under the common `schema`, in the chunks of `iterate_chunks`."""
    remaining_paths = iter(spool_paths)
    buffer: list[pa.Table] = []
    for rows in iterate_chunks(row_count, "Scoring"):
        chunk_size = rows.stop - rows.start
        while sum(map(len, buffer)) < chunk_size:
            path = next(remaining_paths)
            spooled_chunk = pa.ipc.open_stream(path.read_bytes()).read_all()
            path.unlink()
            buffer.append(schema.conform(_restore_source_text(spooled_chunk, schema), cast_dtypes))
        table = pa.concat_tables(buffer)
        yield table.slice(0, chunk_size)
        buffer = [table.slice(chunk_size)]


def _restore_source_text(chunk: pa.Table, schema: Schema) -> pa.Table:
    """Undo the trimming of `text` where that column replaces the source's own `text` column."""
    source_name = "text" + ORIGINAL_SUFFIX
    if source_name not in chunk.column_names or source_name in schema.names:
        return chunk
    source_text = pc.coalesce(chunk[source_name], chunk["text"])
    return chunk.set_column(chunk.column_names.index("text"), "text", source_text)


def _score_chunk(chunk: pa.Table, scorer: Scorer, label_counts: Counter[str]) -> pa.Table:
    """Return `chunk` with its predictions, and add their labels to `label_counts`."""
    predictions = score_texts(chunk["text"].to_pandas(), scorer)
    for name in predictions.select_dtypes("str"):
        label_counts.update(predictions[name].value_counts().to_dict())
    return _append_columns(chunk, pa.Table.from_pandas(predictions, preserve_index=False))


def _append_columns(chunk: pa.Table, predictions: pa.Table) -> pa.Table:
    """Append `predictions`, renaming the columns of `chunk` that collide or hold earlier predictions."""
    names, added_names = chunk.column_names, predictions.column_names
    used_names = {*names, *added_names}
    is_rescored = set(added_names[:2]) <= set(names)
    probability_prefixes = ("p_",) if is_rescored and "sentiment" in added_names else ()
    for index, name in enumerate(names):
        if name in added_names or name.startswith(probability_prefixes):
            new_name = f"previous_{name}" if is_rescored else name + ORIGINAL_SUFFIX
            names[index] = make_unique_name(new_name, used_names)
    return pa.table(chunk.columns + predictions.columns, names + added_names)
