"""`keras-senti datasets`."""

from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table


def run_command(
    name: Annotated[
        str | None, typer.Argument(help="A corpus, to see its labels, files, terms and citation.")
    ] = None,
) -> None:
    """List the public corpora that train, evaluate and compare take by name."""
    from data_builders.corpora import resolve
    from data_builders.corpora.listing import datasets

    listing = datasets()
    if name is not None:
        listing = listing[listing["corpus"] == resolve(name)[0].name]
    table = Table(
        Column("name", no_wrap=True), "classes", Column("files", no_wrap=True), "contents", box=None
    )
    for entry in listing.itertuples():
        table.add_row(entry.name, str(len(entry.labels)), entry.files, entry.description)
    Console().print(table)
    if name is not None:
        typer.echo(_format_details(name))


def _format_details(name: str) -> str:
    from data_builders.corpora import resolve
    from data_builders.io.downloads import list_search_paths

    card, config_name = resolve(name)
    config = card.configs[config_name]
    lines = ["", card.description, f"Labels: {', '.join(config.labels)}"]
    if card.aspects:
        lines.append(f"Aspects: {', '.join(card.aspects)}")
    lines += [f"Home: {card.homepage}", f"Terms: {card.terms}", "Files:"]
    lines += [
        f"  {download.find_local_path() or list_search_paths(download.path)[0]}\n    from {download.url}"
        for download in config.downloads
    ]
    if config.own_file:
        lines.append(f"  {list_search_paths(f'{card.name}/{config.own_file}')[0]}\n    from {card.homepage}")
    return "\n".join([*lines, "", card.citation])
