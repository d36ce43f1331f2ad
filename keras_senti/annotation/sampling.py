"""Drawing a blind sheet of posts for annotation: at random, or where a model is least confident."""

import os
from collections.abc import Sequence
from datetime import date

import pandas as pd

from data_builders.aspects.lexicon import AspectSource, read_aspects
from data_builders.errors import InputError
from data_builders.io import writing
from data_builders.io.files import find_files
from data_builders.io.outputs import OutputFile
from data_builders.posts import Paths, ReadOptions
from data_builders.posts.headers import is_text_header
from data_builders.posts.schema import DERIVED_COLUMNS
from data_builders.posts.times import Day
from data_builders.redaction import Redactor
from keras_senti.annotation.sheets import MAX_TEXT_LENGTH, NOT_RANDOM, compute_row_keys
from keras_senti.annotation.training_overlap import find_training_posts
from keras_senti.preprocessing.filters import FilterOptions, Where
from keras_senti.preprocessing.loading import load_posts
from keras_senti.preprocessing.selection import select_analysis_posts, select_posts
from keras_senti.scoring.loading import ModelSource, load_scorer
from keras_senti.scoring.scorer import Scorer

_MAX_SEED = 2**32 - 1


def sample(
    files: Paths | pd.DataFrame,
    out: str | os.PathLike[str] | None = None,
    size: int = 400,
    *,
    seed: int = 0,
    aspects: AspectSource | None = None,
    model: ModelSource | None = None,
    since: Day | None = None,
    until: Day | None = None,
    keyword: str | Sequence[str] | None = None,
    where: Where | None = None,
    include_news: bool = False,
    text: str | None = None,
    time: str | None = None,
    place: str | None = None,
    crawled_at: str | date | None = None,
    parent: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Draw a blind annotation sheet from the posts that `report` analyses under the same filters.

    The sheet shows no prediction, time, region or nickname. Its order is random, so annotation may stop at
    any row, and a larger sheet with the same `seed` begins with the same posts.

    Args:
        files: Files or directories of posts, or a DataFrame.
        out: The `.xlsx` or `.csv` file to write, if any.
        size: The maximum number of posts to draw.
        seed: The seed of the random order.
        aspects: An aspect lexicon. The sheet then has one empty column per aspect instead of `label`.
        model: A pretrained name, run, `.keras` file, SavedModel or model. The sheet then holds varied posts
            on which it is least confident and was not trained. Such a sheet is for training only: it is
            marked as not random, and `report` never corrects with it.
        since: The first day to keep.
        until: The last day to keep.
        keyword: Keep posts that contain any of these words.
        where: Conditions such as `"likes>=10"`, or a mapping from columns to accepted values.
        include_news: Whether to sample news and adverts together with personal posts.
        text: The text column. Detected by default.
        time: The time column. Detected by default.
        place: The region column. Detected by default.
        crawled_at: The time of the crawl, which resolves relative times such as 昨天.
        parent: The column that identifies the post which each comment belongs to.
        overwrite: Whether `out` may replace a file other than an unchanged sheet that `sample` wrote.

    Returns:
        The sheet: redacted `text`, an empty `label`, and `key` and `drawn_from` for `report(labelled=...)`.
        With `model`, `attrs["labels"]` holds its labels.

    Raises:
        InputError: If an option or file is invalid, no post passes the filters, or `out` is in use.

    Example:
        >>> sheet = sample(pd.DataFrame({"text": ["太贵了", "很好骑", "还行吧"]}), size=2)
        >>> sheet.shape, sheet.columns.tolist()
        ((2, 4), ['text', 'label', 'key', 'drawn_from'])
    """
    if size < 1:
        raise InputError(f"--size must be at least 1, not {size}.")
    if not 0 <= seed <= _MAX_SEED:
        raise InputError(f"--seed must be from 0 to {_MAX_SEED}, not {seed}.")
    output = None if out is None else _prepare_output(out, files, overwrite)
    label_columns = ["label"] if aspects is None else _list_aspect_columns(aspects)
    filters = FilterOptions.parse(since, until, keyword, where, include_news)
    read_options = ReadOptions(text=text, time=time, place=place, crawled_at=crawled_at, parent=parent)
    selection = select_posts(load_posts(files, read_options, exclude=[aspects]), filters)
    posts = select_analysis_posts(selection.posts, filters.include_news)
    shuffled_posts, redact = posts.sample(frac=1, random_state=seed), Redactor(selection.nicknames)
    scorer = None if model is None else load_scorer(model)
    if scorer is None:
        sampled_posts = shuffled_posts.head(size).reset_index(drop=True)
    else:
        indices = _choose_next_posts(shuffled_posts["text"], scorer, redact, size)
        sampled_posts = posts.loc[indices].reset_index(drop=True)
        label_columns = scorer.aspects if scorer.aspects and aspects is None else label_columns
    sheet = pd.DataFrame(
        {
            "text": [redact(post)[:MAX_TEXT_LENGTH] for post in sampled_posts["text"]],
            **dict.fromkeys(label_columns, pd.Series(None, sampled_posts.index, "str")),
            "key": compute_row_keys(sampled_posts, is_random=scorer is None),
            "drawn_from": len(posts) if scorer is None else NOT_RANDOM,
        }
    )
    if output is not None:
        with output.write() as temporary_path:
            writing.write_table(sheet, temporary_path)
    sheet.attrs["reading"] = selection.read_report
    if scorer is not None:
        sheet.attrs["labels"] = scorer.labels
    return sheet


def _choose_next_posts(texts: pd.Series, scorer: Scorer, redact: Redactor, post_count: int) -> pd.Index:
    from keras_senti.annotation.uncertainty import choose_uncertain_posts  # scikit-learn is slow to import

    seen_mask = find_training_posts([scorer], texts, redact)
    unseen_texts = texts if seen_mask is None else texts[~seen_mask]
    if unseen_texts.empty:
        raise InputError("--model was trained on every one of these posts. Pass other files or filters.")
    return choose_uncertain_posts(unseen_texts, scorer, post_count)


def _prepare_output(out: str | os.PathLike[str], files: Paths | pd.DataFrame, overwrite: bool) -> OutputFile:
    writing.check_table_format(out)
    input_paths = [] if isinstance(files, pd.DataFrame) else list(find_files(files))
    return OutputFile(out, "sample", inputs=input_paths, overwrite=overwrite)


def _list_aspect_columns(aspects: AspectSource) -> list[str]:
    names = list(read_aspects(aspects))
    for name in names:
        if name in (*DERIVED_COLUMNS, "key", "drawn_from") or is_text_header(name):
            raise InputError(f"The aspect name {name} collides with another column of the sheet. Rename it.")
    return names
