"""Imports of optional dependencies."""

import importlib
from types import ModuleType

from data_builders.errors import InputError

_INSTALL_INSTRUCTIONS = {
    "apache_beam": 'run: pip install ".[beam]"',
    "openai": 'run: pip install ".[openai]"',
    # PyPI has no wheel of gensim for Python 3.14, and its source distribution does not compile.
    "gensim": "run: conda env create -f environment.yml, and then: conda activate keras-senti",
}


def import_optional(module_name: str, feature: str) -> ModuleType:
    """Import an optional dependency. Call this before any work, so that its absence is reported at once.

    Args:
        module_name: `apache_beam`, `gensim` or `openai`, or a submodule of one.
        feature: What needs the dependency, as the subject of the error message.

    Raises:
        InputError: If the dependency is not installed. The message gives the install command.
    """
    package = module_name.partition(".")[0]
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise InputError(
            f"{feature} requires {package}, which is not installed. In the keras-senti source directory, "
            f"{_INSTALL_INSTRUCTIONS[package]}"
        ) from None
