from pathlib import Path
from typing import Annotated

import typer

from keras_senti.cli.filtering import (
    DictionaryOption,
    IncludeNews,
    Keyword,
    Since,
    StopWords,
    Until,
    WhereOption,
)
from keras_senti.cli.output_options import Overwrite
from keras_senti.cli.reading import CrawledAt, Files, LabelMap, Parent, Place, Text, Time, print_warnings


def _make_option(metavar: str, description: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=description)


def run_command(
    files: Files,
    out: Annotated[
        Path, _make_option("FILE", "The page. Tables and figures are written to a directory beside it.")
    ] = Path("report.html"),
    model: Annotated[
        str | None,
        _make_option("MODEL", "A pretrained name, run, .keras file or SavedModel. Overrides stored scores."),
    ] = None,
    aspects: Annotated[
        str | None, _make_option("FILE|MODEL", "An aspect model, or a lexicon whose keywords are matched.")
    ] = None,
    emotions: Annotated[
        str | None,
        _make_option("MODEL|none", "An emotion model. Default: weibo_emotion, if weibo_polarity runs."),
    ] = None,
    region: Annotated[str | None, _make_option("PROVINCE", "Compare it with the rest, by aspect.")] = None,
    title: Annotated[str | None, _make_option("TEXT", "The heading of the page.")] = None,
    language: Annotated[str, _make_option("zh|en", "The language of the page.")] = "zh",
    stages: Annotated[
        str | None,
        _make_option("DATE,...", "Each stage's last day, optionally named: early=2020-01-20,late."),
    ] = None,
    unit: Annotated[str | None, _make_option("hour|day|week", "The time unit. Default: automatic.")] = None,
    focus: Annotated[str | None, _make_option("LABEL", "The label to compare. Default: negative.")] = None,
    by: Annotated[
        list[str] | None, _make_option("COLUMN", "Compare its groups, binned if numeric. May be repeated.")
    ] = None,
    min_posts: Annotated[int, _make_option("N", "Do not compare provinces or groups with fewer posts.")] = 30,
    geojson: Annotated[Path | None, _make_option("FILE", "Province outlines, instead of tiles.")] = None,
    overlay: Annotated[
        Path | None, _make_option("FILE", "An external series by day, or by day and province.")
    ] = None,
    overlay_column: Annotated[str | None, _make_option("COLUMN", "The column of --overlay to use.")] = None,
    labelled: Annotated[
        list[Path] | None,
        _make_option("FILE", "A sheet from sample, with labels filled in. May be repeated."),
    ] = None,
    label_map: LabelMap = None,
    stop_words: StopWords = None,
    dictionary: DictionaryOption = None,
    figure_format: Annotated[str, _make_option("svg|pdf|png", "The format of the saved figures.")] = "svg",
    docx: Annotated[Path | None, _make_option("FILE", "Also write an editable Word document.")] = None,
    overwrite: Overwrite = False,
    since: Since = None,
    until: Until = None,
    keyword: Keyword = None,
    where: WhereOption = None,
    include_news: IncludeNews = False,
    text: Text = None,
    time: Time = None,
    place: Place = None,
    crawled_at: CrawledAt = None,
    parent: Parent = None,
) -> None:
    """Write one web page on how people felt, when, where and about what."""
    from keras_senti.reporting.output import get_data_directory
    from keras_senti.reporting.report import report

    result = report(
        files,
        out,
        model,
        aspects=aspects,
        emotions=emotions,
        region=region,
        title=title,
        language=language,
        stages=stages,
        unit=unit,
        focus=focus,
        by=by,
        min_posts=min_posts,
        geojson=geojson,
        overlay=overlay,
        overlay_column=overlay_column,
        labelled=labelled,
        label_map=label_map,
        stop_words=stop_words,
        dictionary=dictionary,
        figure_format=figure_format,
        docx=docx,
        overwrite=overwrite,
        since=since,
        until=until,
        keyword=keyword,
        where=where,
        include_news=include_news,
        text=text,
        time=time,
        place=place,
        crawled_at=crawled_at,
        parent=parent,
    )
    print_warnings(result.reading)
    typer.echo(f"Wrote {out}, and its tables and figures in {get_data_directory(out)}.")
    if docx:
        typer.echo(f"Wrote {docx}.")
