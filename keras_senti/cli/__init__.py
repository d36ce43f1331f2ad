"""The `keras-senti` command. Each subcommand is the function `run_command` in the module of its name."""

import importlib
import io
import os
import sys
from collections import Counter
from itertools import takewhile
from typing import Any, override

import typer
from typer.core import TyperCommand, TyperOption

from data_builders.errors import InputError

COMMANDS = (
    "report",
    "topics",
    "sample",
    "label_sheet",
    "predict",
    "predict_shards",
    "inspect",
    "train",
    "evaluate",
    "export",
    "benchmark",
    "models",
    "compare",
    "distill",
    "datasets",
)


class _StrictCommand(TyperCommand):
    """A command that rejects a repeated single-value option, of which Typer would keep only the last."""

    @override
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable_flags = {
            flag
            for option in self.get_params(ctx)
            if isinstance(option, TyperOption) and (option.multiple or option.is_flag)
            for flag in option.opts
        }
        # The raw arguments are counted because a model's options are not declared to Typer.
        options = (argument for argument in takewhile("--".__ne__, args) if argument.startswith("--"))
        for flag, count in Counter(option.partition("=")[0].replace("_", "-") for option in options).items():
            if count > 1 and flag not in repeatable_flags:
                raise InputError(f"{flag} takes one value, but was given {count} times. Give it once.")
        return super().parse_args(ctx, args)


def _build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def select_command() -> None:
        """Sentiment and public-opinion analysis for Chinese posts."""

    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        settings = getattr(module, "CONTEXT_SETTINGS", None)
        register = app.command(name.replace("_", "-"), cls=_StrictCommand, context_settings=settings)
        register(module.run_command)
    return app


app = _build_app()


def _configure_output_streams() -> None:
    """Make any text printable. Redirected output would otherwise use the locale's code page, such as GBK."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def main() -> None:
    """Run the command line, and report invalid input or a failed file operation in one line."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    _configure_output_streams()
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
