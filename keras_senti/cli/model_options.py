"""A model's own options on the command line, such as `--encoder-layers 4` or `--freeze-encoder`."""

import typing
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from data_builders.errors import InputError, make_unknown_name_error

CONTEXT_SETTINGS = {
    "ignore_unknown_options": True
}  # typer then leaves the model's options among the arguments
DataAndOptions = Annotated[
    list[str], typer.Argument(help="A corpus name or files, then the model's options.")
]
Seed = Annotated[int, typer.Option(help="The seed of the initial weights, the batch order and dropout.")]
Limit = Annotated[int | None, typer.Option(help="Train on at most this many posts.")]
OverwriteRun = Annotated[
    bool, typer.Option("--overwrite", help="Replace an existing run, and other files with its file names.")
]
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def parse_data_and_options(model: str, arguments: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """Return the corpus name or paths in `arguments`, and the options of `model` as `zoo.get` takes them."""
    import zoo

    return parse_arguments(arguments, zoo.entry(model).option_types)


def parse_arguments(
    arguments: Sequence[str], option_types: Mapping[str, object]
) -> tuple[list[str], dict[str, Any]]:
    """As `parse_data_and_options`, for the options in `option_types`."""
    paths, raw_options = split_arguments(arguments)
    options = parse_options(raw_options, option_types)
    if not paths:
        raise InputError("No data given. Name a corpus or a file directly after the model.")
    return paths, options


def split_arguments(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Return the positional arguments, and the raw value of each option."""
    positional_arguments: list[str] = []
    raw_options: dict[str, str] = {}
    pending_option = None
    for argument in arguments:
        if argument.startswith("--"):
            name, equals, value = argument[2:].partition("=")
            name = name.replace("-", "_")
            raw_options[name.removeprefix("no_")] = value if equals else str(not name.startswith("no_"))
            pending_option = None if equals else name.removeprefix("no_")
        elif pending_option:
            raw_options[pending_option], pending_option = argument, None
        else:
            positional_arguments.append(argument)
    return positional_arguments, raw_options


def parse_options(raw_options: dict[str, str], option_types: Mapping[str, object]) -> dict[str, Any]:
    """Return each raw value converted to its type in `option_types`."""
    return {name: parse_option_value(name, value, option_types) for name, value in raw_options.items()}


def parse_option_value(name: str, raw_value: str, option_types: Mapping[str, object]) -> bool | float | str:
    """Return `raw_value` converted to the type of the option `name`."""
    if name not in option_types:
        raise make_unknown_name_error("option", _format_flag(name), map(_format_flag, option_types))
    types = typing.get_args(option_types[name]) or (option_types[name],)
    try:
        if bool in types:
            return _BOOLEANS[raw_value.lower()]
        return next(
            (number_type(raw_value) for number_type in (float, int) if number_type in types), raw_value
        )
    except KeyError, ValueError:
        expected = "true or false" if bool in types else "a number" if float in types else "an integer"
        raise InputError(f"{_format_flag(name)} takes {expected}, not {raw_value!r}.") from None


def _format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")
