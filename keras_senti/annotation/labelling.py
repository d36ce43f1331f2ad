"""Filling in an annotation sheet with a language model."""

import dbm.sqlite3
import os
import sys
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager

import pandas as pd

from data_builders.auxiliary_inputs import Source, get_source_name, read_table
from data_builders.coders import MODEL_COLUMN, get_primary_column, list_label_columns
from data_builders.errors import InputError
from data_builders.io import writing
from data_builders.io.cells import normalize_header
from data_builders.io.files import find_files
from data_builders.io.output_records import RECORD_DIRECTORY
from data_builders.io.outputs import OutputFile
from data_builders.posts.headers import is_text_header
from data_builders.redaction import Redactor
from keras_senti.annotation.codebook import Codebook, CodebookSource, read_codebook
from keras_senti.annotation.endpoint import Endpoint
from keras_senti.annotation.labeller import Labeller
from keras_senti.annotation.prompts import Prompt, estimate_tokens
from keras_senti.annotation.sheets import (
    MAX_TEXT_LENGTH,
)
from keras_senti.preprocessing.selection import list_nicknames
from keras_senti.progress import create_progress_bar

_ANSWERS_FILE = "label-sheet-answers.sqlite"
_MAX_BATCH_SIZE = 100


def label_sheet(
    sheet: Source,
    out: str | os.PathLike[str] | None = None,
    *,
    codebook: CodebookSource,
    base_url: str,
    llm: str,
    api_key_env: str | None = None,
    batch_size: int = 10,
    context_length: int = 4096,
    proxy: str | None = None,
    dry_run: bool = False,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Have a language model label the blank rows of a sheet, through an OpenAI-compatible endpoint.

    Only the codebook and the redacted texts are sent, after their size has been printed to standard error.

    Args:
        sheet: A sheet from `sample`, as a file or a DataFrame.
        out: The `.xlsx` or `.csv` file to write, if any. Answers are saved beside it as they arrive, and are
            never requested again.
        codebook: A YAML file or a mapping, with `instructions`, `labels` and optionally `aspects`.
        base_url: The endpoint's URL, before `/chat/completions`. No other is contacted.
        llm: The provider's name for the model.
        api_key_env: The environment variable that holds the API key. Defaults to `OPENAI_API_KEY`.
        batch_size: The maximum number of posts in a request.
        context_length: The model's context in tokens. Longer batches are split, and longer posts truncated.
        proxy: The URL of an HTTP proxy. Proxies in the environment are ignored.
        dry_run: Whether to print what would be sent, and neither send nor write anything.
        overwrite: Whether `out` may replace a file other than an unchanged one that `label_sheet` wrote.

    Returns:
        The sheet with its labels, and `labelled_by_model` set to `llm` on the rows that the model labelled.
        `attrs["blank_rows"]` lists the `row` (2 is the first, as in a spreadsheet), `text` and `reason` of
        each row that is still blank.

    Raises:
        InputError: If an option or file is invalid, the endpoint fails, or no post gets a label.

    Example:
        >>> sheet = pd.DataFrame({"text": ["太贵了", "很好骑"], "label": [None, "favor"]})
        >>> codebook = {"instructions": "For or against the fare?", "labels": ["favor", "against"]}
        >>> url = "http://localhost:8080/v1"
        >>> label_sheet(sheet, codebook=codebook, base_url=url, llm="qwen", dry_run=True).columns.tolist()
        ['text', 'label', 'labelled_by_model']
    """
    if not 1 <= batch_size <= _MAX_BATCH_SIZE:
        raise InputError(f"--batch-size must be from 1 to {_MAX_BATCH_SIZE}, not {batch_size}.")
    if not llm.strip():
        raise InputError("--llm is empty. Pass the provider's name for the model.")
    output = None if out is None else _prepare_output(out, sheet, codebook, overwrite)
    prompt = Prompt(read_codebook(codebook))
    table, label_columns, texts = _read_blank_rows(sheet, prompt.codebook)
    sent_texts = texts.map(lambda text: prompt.truncate_post(text[:MAX_TEXT_LENGTH], context_length))

    with (
        Endpoint(base_url, llm, api_key_env, proxy) as endpoint,
        _open_answers(output, dry_run) as saved_answers,
    ):
        labeller = Labeller(endpoint, prompt, context_length, f"{endpoint.host} {llm}", saved_answers)
        distinct_texts = list(filter(None, sent_texts.unique()))
        new_texts = [text for text in distinct_texts if not labeller.is_saved(text)]
        batches = prompt.build_batches(new_texts, batch_size, context_length)
        _announce(labeller, batches, len(distinct_texts) - len(new_texts), int((sent_texts != texts).sum()))
        if dry_run:
            table.attrs["blank_rows"] = []
            return table
        _label_batches(labeller, batches, is_resumable=output is not None)
        answers = sent_texts.map(labeller.get_answer).dropna()
        failures = sent_texts.drop(answers.index).map(labeller.get_failure)
    if answers.empty and len(texts) == len(table):
        raise InputError(f"No post got a label ({failures.iloc[-1]}). Check --llm and the codebook.")

    if len(answers):
        table.loc[answers.index, [*label_columns, MODEL_COLUMN]] = [[*answer, llm] for answer in answers]
    if prompt.codebook.aspects:  # Above the last label, `train` reads a blank row as mentioning no aspect.
        table = pd.concat([table.drop(failures.index), table.loc[failures.index]])
    blank_rows = [
        {"row": table.index.get_loc(index) + 2, "text": texts[index], "reason": reason}
        for index, reason in failures.items()
    ]
    table = table.reset_index(drop=True)
    if output is not None:
        with output.write() as temporary_path:
            writing.write_table(table, temporary_path)
    table.attrs["blank_rows"] = blank_rows
    return table


def _prepare_output(
    out: str | os.PathLike[str], sheet: Source, codebook: CodebookSource, overwrite: bool
) -> OutputFile:
    writing.check_table_format(out)
    sheet_paths = [] if isinstance(sheet, pd.DataFrame) else list(find_files(sheet))
    codebook_paths = [codebook] if isinstance(codebook, str | os.PathLike) else []
    return OutputFile(out, "label-sheet", inputs=[*sheet_paths, *codebook_paths], overwrite=overwrite)


def _read_blank_rows(sheet: Source, codebook: Codebook) -> tuple[pd.DataFrame, list[str], pd.Series]:
    """Return the sheet with the columns to fill, their names, and the redacted text of each row to label."""
    table, name = read_table(sheet, "sheet", "text"), get_source_name(sheet, "sheet")
    columns = {normalize_header(column): column for column in table}
    text_column = columns.get("text") or next(filter(is_text_header, table), None)
    if text_column is None:
        raise InputError(f"{name}: no text column. Pass a sheet that keras-senti sample wrote.")
    label_columns = [columns.get(normalize_header(aspect), aspect) for aspect in codebook.aspects]
    if not label_columns and (coder_columns := list_label_columns(table)):
        label_columns = [get_primary_column(coder_columns)]
    if not label_columns or not set(label_columns) <= set(table) - {text_column, "key", "drawn_from"}:
        raise InputError(
            f"{name}: the codebook needs the columns {', '.join(codebook.aspects) or 'label'}, but the "
            f"sheet has {', '.join(table.columns[:30])}. List aspects in the codebook only if the sheet was "
            "drawn with --aspects."
        )
    table = table.reindex(columns=table.columns.union([MODEL_COLUMN], sort=False)).astype("str")
    is_labelled = table[label_columns].notna().any(axis=1)
    if codebook.aspects:  # Above the last label, a blank row is a person's answer that no aspect occurs.
        is_labelled = is_labelled[::-1].cummax()[::-1]
    texts = table.loc[~is_labelled, text_column].fillna("")
    return table, label_columns, texts.map(Redactor(list_nicknames(table.drop(columns=label_columns))))


@contextmanager
def _open_answers(output: OutputFile | None, dry_run: bool) -> Iterator[MutableMapping]:
    """Yield the answers saved in the output's directory. Each assignment is committed at once."""
    path = None if output is None else output.path.parent / RECORD_DIRECTORY / _ANSWERS_FILE
    if output is None or path is None or (dry_run and not path.exists()):
        yield {}
        return
    with output.lock(), dbm.sqlite3.open(path, "c") as saved_answers:
        yield saved_answers


def _announce(labeller: Labeller, batches: list[list[str]], saved_count: int, truncated_count: int) -> None:
    prompt, post_count = labeller.prompt, sum(map(len, batches))
    input_count = sum(
        estimate_tokens(prompt.system_message + prompt.format_posts(batch)) for batch in batches
    )
    output_count = post_count * estimate_tokens(prompt.max_length_reply)
    lines = [
        f"To send to {labeller.endpoint.host}: {post_count:,} posts in {len(batches):,} requests, about "
        f"{input_count:,} tokens. The replies take about {output_count:,} tokens, plus any reasoning."
    ]
    if saved_count:
        lines.append(f"{saved_count:,} posts were answered earlier, and are not sent again.")
    if truncated_count:
        lines.append(
            f"{truncated_count:,} long posts are truncated to fit --context-length {labeller.context_length}."
        )
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def _label_batches(labeller: Labeller, batches: list[list[str]], is_resumable: bool) -> None:
    with create_progress_bar(transient=True) as progress_bar:
        task = progress_bar.add_task("Labelling", total=sum(map(len, batches)))
        for batch in batches:
            try:
                labeller.label_batch(batch)
            except InputError as error:
                hint = (
                    " Any answers so far are saved: run the command again to resume." if is_resumable else ""
                )
                raise InputError(f"{error}{hint}") from None
            progress_bar.advance(task, len(batch))
