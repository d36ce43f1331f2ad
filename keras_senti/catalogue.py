"""Listing the zoo's models and their options."""

import ast
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

_MODELS_DIRECTORY = Path(__file__).parents[1] / "zoo" / "models"


def models(name: str | None = None) -> pd.DataFrame:
    """List the registered models, or the options of one.

    Args:
        name: A model's name, or None for the list.

    Returns:
        Without `name`, one row per model: `model`, `paper` and `what it is`. With it, one row per option:
        `option`, and its value in the `default` and `paper` recipes.

    Raises:
        InputError: If no model is called `name`.

    >>> models().set_index("model").loc["bigru", "paper"]
    'bert_fgm_bigru'
    >>> models("bert_fgm_bigru").set_index("option").loc["--fgm-epsilon", "default"]
    0.25
    """
    if name is not None:
        return _list_options(name)
    # Importing `zoo` takes seconds, and until it is imported only its own models can be registered.
    rows = _describe_registered_models() if "zoo" in sys.modules else _parse_builder_sources()
    return pd.DataFrame(
        [(model, paper, (docstring or "").partition("\n")[0]) for model, paper, docstring in rows],
        columns=["model", "paper", "what it is"],
    )


def _describe_registered_models() -> Iterator[tuple[str, str, str | None]]:
    import zoo

    for name in zoo.names():
        yield name, zoo.entry(name).paper.name, inspect.getdoc(zoo.entry(name).builder)


def _parse_builder_sources() -> Iterator[tuple[str, str, str | None]]:
    """Yield what `_describe_registered_models` does, from the source. A test compares the two."""
    paper_names: dict[str, str] = {}
    builders: list[tuple[ast.FunctionDef, str]] = []
    for path in sorted(_MODELS_DIRECTORY.glob("*.py")):
        for node in ast.parse(path.read_bytes()).body:
            match node:
                case ast.Assign([ast.Name(variable)], ast.Call(ast.Name("Paper"), [paper_name, *_])):
                    paper_names[variable] = ast.literal_eval(paper_name)
                case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("register"), [ast.Name(variable)])]):
                    builders.append((node, variable))
    for builder, variable in builders:
        yield builder.name, paper_names[variable], ast.get_docstring(builder)


def _list_options(name: str) -> pd.DataFrame:
    import zoo

    default_values, paper_values = map(zoo.entry(name).get_defaults, ("default", "paper"))
    rows = [
        ("--" + option.replace("_", "-"), default_values[option], paper_values[option])
        for option in default_values
        if option not in ("labels", "corpus")
    ]
    return pd.DataFrame(rows, columns=["option", "default", "paper"], dtype=object)
