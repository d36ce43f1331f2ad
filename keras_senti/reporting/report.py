"""The public-opinion report: load, select, score, compute statistics, render and write."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from data_builders.aspects.lexicon import AspectSource
from data_builders.auxiliary_inputs import Source, WordSource, read_words
from data_builders.errors import InputError, make_unknown_name_error
from data_builders.labels import parse_mapping
from data_builders.posts import PROVINCES, Paths, ReadOptions
from data_builders.posts.provinces import parse_province
from data_builders.posts.times import Day
from keras_senti.annotation.sheets import read_sheets
from keras_senti.preprocessing.filters import FilterOptions, Where
from keras_senti.preprocessing.loading import load_posts
from keras_senti.preprocessing.selection import select_posts
from keras_senti.reporting.inputs.options import ReportOptions
from keras_senti.reporting.inputs.outlines import read_outlines
from keras_senti.reporting.inputs.overlay import read_overlay
from keras_senti.reporting.inputs.stages import parse_stages
from keras_senti.reporting.output import ReportOutput, create_document_output, get_data_directory
from keras_senti.reporting.pipeline import build_context
from keras_senti.reporting.result import Report, validate_figure_format
from keras_senti.reporting.scoring import load_models
from keras_senti.reporting.sections import build_sections
from keras_senti.reporting.timeline import UNITS
from keras_senti.scoring.loading import ModelSource
from keras_senti.translation import Translator


def report(
    files: Paths | pd.DataFrame,
    out: str | os.PathLike[str] | None = None,
    model: ModelSource | None = None,
    *,
    aspects: AspectSource | ModelSource | None = None,
    emotions: ModelSource | None = None,
    region: str | None = None,
    title: str | None = None,
    language: str = "zh",
    stages: str | Sequence[Day] | None = None,
    unit: str | None = None,
    focus: str | None = None,
    by: str | Sequence[str] | None = None,
    min_posts: int = 30,
    geojson: str | os.PathLike[str] | None = None,
    overlay: Source | None = None,
    overlay_column: str | None = None,
    labelled: Source | Sequence[Source] | None = None,
    label_map: str | dict[str, str] | None = None,
    stop_words: WordSource | None = None,
    dictionary: WordSource | None = None,
    figure_format: str = "svg",
    docx: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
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
) -> Report:
    """Analyze the sentiment of posts by time, province, aspect and group. docs/report.md has the details.

    Args:
        files: Files or directories of posts, or a DataFrame.
        out: The page to write, ending in `.html`. With None, nothing is written.
        model: A pretrained name, run directory, `.keras` file, SavedModel or model. With None, the output
            of `predict` keeps its labels, and other posts are scored with `weibo_polarity`.
        aspects: An aspect model, or a lexicon whose keywords are matched.
        emotions: A second model, whose labels are shown as emotions, or `"none"`. With None, it is
            `weibo_emotion` if a pretrained polarity model scores the posts.
        region: The province that is compared with the rest, by aspect.
        title: The heading of the page.
        language: `zh` or `en`.
        stages: The last day of each stage, optionally named: `early=2020-01-20,late`. With None, stages
            are cut at change points.
        unit: `hour`, `day` or `week`. With None, it is chosen from the time span.
        focus: The label that is mapped and compared. The default is the negative label.
        by: One or more columns whose groups are compared. A numeric column is binned.
        min_posts: The minimum number of posts for a province or group to be compared.
        geojson: A file of province outlines, which replace the tile map.
        overlay: A table with an external series by day, or by day and province.
        overlay_column: The column of `overlay` to use, if it has several numeric ones.
        labelled: One or more sheets from `sample`, with their labels filled in.
        label_map: The model's label for each label of the sheets, as a dict or `0=negative,1=positive`.
        stop_words: Additional words to exclude from word lists: a file or a list.
        dictionary: Words that the tokenizer must not split: a file or a list.
        figure_format: `svg`, `pdf` or `png`, for the saved figures.
        docx: A Word document to write as well, ending in `.docx`.
        overwrite: Whether to replace files that `report` did not write, or that were modified since.
        since: The first day to keep.
        until: The last day to keep.
        keyword: Keep the posts that contain any of these words.
        where: Column conditions, such as `province=湖北,湖南` or `likes>=10`.
        include_news: Whether to analyze news and adverts together with personal posts.
        text: The text column, if it is not detected.
        time: The time column, if it is not detected.
        place: The region column, if it is not detected.
        crawled_at: The time of the crawl, which resolves relative times.
        parent: The column that identifies the post which each comment belongs to, if it is not detected.

    Returns:
        The findings, tables, figures and page.

    Raises:
        InputError: If an input or an option is invalid, or if `out` may not be replaced.

    Example:
        >>> posts = pd.DataFrame({"text": ["好", "差", "很差", "太差"], "confidence": 0.9})
        >>> result = report(posts.assign(sentiment=["positive", "negative", "negative", "negative"]))
        >>> result.tables["overview"].query("kind == 'all'")["share"].tolist()
        [0.75, 0.25]
    """
    # Scoring may take minutes, so every option is validated first.
    if out is not None:
        get_data_directory(out)
    validate_figure_format(figure_format)
    if unit is not None and unit not in UNITS:
        raise make_unknown_name_error("--unit", unit, UNITS)
    if overlay_column and overlay is None:
        raise InputError("--overlay-column names a column of the --overlay file. Set --overlay as well.")
    options = ReportOptions(
        translate=Translator(language),
        title=title,
        filters=FilterOptions.parse(since, until, keyword, where, include_news),
        stages=None if stages is None else parse_stages(stages),
        unit=unit,
        by=list(dict.fromkeys([by] if isinstance(by, str) and by else by or [])),
        focus=focus,
        region=region and _parse_region(region),
        min_posts=min_posts,
        overlay=None if overlay is None else read_overlay(overlay, overlay_column),
        outlines=None if geojson is None else read_outlines(geojson),
        sheet=None if labelled is None else read_sheets(labelled),
        label_map=parse_mapping(label_map) if isinstance(label_map, str) else label_map,
        stop_words=read_words(stop_words),
        dictionary=read_words(dictionary),
    )
    sheets = labelled if isinstance(labelled, list | tuple) else [labelled]
    auxiliary_paths = _list_paths(overlay, geojson, *sheets, stop_words, dictionary, model, aspects, emotions)
    read_options = ReadOptions(text=text, time=time, place=place, crawled_at=crawled_at, parent=parent)
    selection = select_posts(load_posts(files, read_options, exclude=auxiliary_paths), options.filters)
    input_paths = auxiliary_paths + [Path(file["path"]) for file in selection.read_report.get("files", [])]
    if out is not None:
        ReportOutput.create(out, input_paths, overwrite)
    if docx is not None:
        create_document_output(docx, input_paths, overwrite)
    options.validate_against(selection.posts)

    context = build_context(selection, load_models(selection, model, aspects, emotions), options)
    result = Report(context, build_sections(context), input_paths)
    if out is not None:
        result.save(out, figure_format, overwrite=overwrite)
    if docx is not None:
        result.save_docx(docx, overwrite=overwrite)
    return result


def _parse_region(name: str) -> str:
    if not (province := parse_province(name)):
        raise make_unknown_name_error("--region", name, PROVINCES)
    return province


def _list_paths(*sources: object) -> list[Path]:
    return [Path(source).expanduser() for source in sources if isinstance(source, str | os.PathLike)]
