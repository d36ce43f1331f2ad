"""The `topics` command."""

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
from keras_senti.cli.reading import CrawledAt, Files, Parent, Place, Text, Time, print_warnings


def run_command(
    files: Files,
    out: Annotated[Path, typer.Option(help="The output directory for tables, plots and aspects.yaml.")],
    count: Annotated[
        int | None, typer.Option(help="The number of topics. By default it is selected by coherence.")
    ] = None,
    method: Annotated[str, typer.Option(help="The clustering method, such as the paper's lda_bert.")] = "nmf",
    sample: Annotated[int | None, typer.Option(help="Posts to cluster: 20,000, or 3,000 with BERT.")] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Also measure every method.")] = False,
    subject: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="True subjects, for --compare to measure against.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    language: Annotated[str, typer.Option(help="zh or en, for methods.txt and the coherence plot.")] = "zh",
    overwrite: Overwrite = False,
    encoder: Annotated[
        str | None, typer.Option(help="For the BERT methods: a hub name or a directory.")
    ] = None,
    encoder_layers: Annotated[int | None, typer.Option(help="Use only BERT's first layers.")] = None,
    stop_words: StopWords = None,
    dictionary: DictionaryOption = None,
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
    """Cluster posts into topics, and write an aspect lexicon to edit."""
    from keras_senti.topic_modeling.discovery import topics
    from keras_senti.topic_modeling.methods_paragraph import describe_unassigned_posts
    from keras_senti.translation import Translator

    result = topics(
        files,
        out,
        count,
        method=method,
        sample=sample,
        compare=compare,
        subject=subject,
        seed=seed,
        language=language,
        overwrite=overwrite,
        encoder=encoder,
        encoder_layers=encoder_layers,
        stop_words=stop_words,
        dictionary=dictionary,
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
    for row in result.table.itertuples():
        typer.echo(f"{row.topic:3} {row.share:4.0%}  {row.keywords}")
    if result.unassigned_count:
        typer.echo(describe_unassigned_posts(Translator("en"), result.unassigned_count, len(result.posts)))
    if result.comparison is not None:
        typer.echo(result.comparison.round(3).to_string(index=False))
    typer.echo(f"Wrote {out}. Edit {out / 'aspects.yaml'}, then pass it to report or sample with --aspects.")
