"""`keras-senti sample`."""

from pathlib import Path
from typing import Annotated

import typer

from keras_senti.cli.filtering import IncludeNews, Keyword, Since, Until, WhereOption
from keras_senti.cli.output_options import Overwrite
from keras_senti.cli.reading import CrawledAt, Files, Parent, Place, Text, Time, print_warnings


def run_command(
    files: Files,
    out: Annotated[Path, typer.Option(help="The sheet to write: .xlsx or .csv.")] = Path("sheet.xlsx"),
    size: Annotated[int, typer.Option(help="The number of posts to draw.")] = 400,
    seed: Annotated[int, typer.Option(help="The seed of the random order.")] = 0,
    aspects: Annotated[
        Path | None, typer.Option(help="An aspect lexicon: one column to fill for each.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="Draw the posts that this model is least sure of, for training: not a random sample."
        ),
    ] = None,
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
    overwrite: Overwrite = False,
) -> None:
    """Write a blind random sample to label, to check a report's model or to train your own."""
    from keras_senti.annotation.sampling import sample

    sheet = sample(
        files,
        out,
        size,
        seed=seed,
        aspects=aspects,
        model=model,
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
        overwrite=overwrite,
    )
    print_warnings(sheet.attrs["reading"])
    if model is not None:
        typer.echo(
            f"Wrote the {len(sheet):,} posts that {model} is least sure of to {out}. Label them "
            f"({', '.join(sheet.attrs['labels'])}), and pass the sheet to train with your earlier ones. "
            "It is not a random sample, so report will not correct shares with it."
        )
        return
    typer.echo(f"Wrote {len(sheet):,} of {sheet['drawn_from'].iloc[0]:,} posts to {out}.")
    valid_labels = "negative, neutral, positive; 负面, 中性, 正面; or -1, 0, 1"
    if aspects:
        typer.echo(
            f"From the top, label each aspect that a post mentions ({valid_labels}); leave others blank. "
            f"Then run: keras-senti train bert_multi_aspect {out} --aspects {aspects} --out RUN"
        )
    else:
        typer.echo(
            f"Label the rows from the top, skipping none, with the model's labels ({valid_labels}), "
            f"then run report on the same files and filters with --labelled {out}."
        )
