"""Generate docs/api.md from the docstrings of the public interface.

python scripts/generate_api_reference.py            # rewrite the page
python scripts/generate_api_reference.py --check    # exit with status 1 if the page is out of date
"""

import argparse
import functools
import inspect
import pkgutil
import re
import sys
from annotationlib import Format
from collections.abc import Callable, Iterator
from pathlib import Path

import docstring_parser

import keras_senti
import zoo

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """\
# Python API

Generated from the docstrings by `python scripts/generate_api_reference.py`. The tests run the examples, in a
directory that holds a copy of `examples/`.
"""
SECTIONS = {
    "Commands": [f"keras_senti.{name}" for name in dir(keras_senti)],
    "Results": ["keras_senti.reporting.result.Report", "keras_senti.topic_modeling.result.Topics"],
    "Models": [
        *(f"zoo.{name}" for name in zoo.__all__ if callable(getattr(zoo, name))),
        "zoo.registry.register",
        "zoo.text.cleaning.clean",
    ],
    "Data": [
        "data_builders.read_posts",
        "data_builders.corpora.load",
        "data_builders.lexicon.load_lexicon",
        "data_builders.atomic.replacing",
        "data_builders.errors.InputError",
    ],
}
# Methods without a leading underscore that only Keras and the zoo's other modules call.
INTERNAL_NAMES = {
    "batch_tokens",
    "call",
    "create_recipe_loss",
    "get_fgm_tables",
    "get_window_splitter",
    "update_loss_metric",
}
MAX_SIGNATURE_LENGTH = 100


def format_signature(name: str, function: Callable[..., object]) -> str:
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "self"]
    text = signature.replace(parameters=parameters).format(
        max_width=MAX_SIGNATURE_LENGTH - len(name), quote_annotation_strings=False
    )
    text = re.sub(r"\bcollections\.abc\.|\bzoo\.[a-z_.]+", "", text).replace("= Ellipsis", "= ...")
    return f"```text\n{name}{text}\n```"


def format_docstring(member: object) -> Iterator[str]:
    """Yield the Markdown blocks of a Google-style docstring, with its `>>>` examples last."""
    text, *examples = re.split(
        r"(?m)^(?:Examples?:\n\s*)?(?= *>>> )", inspect.getdoc(member) or "", maxsplit=1
    )
    docstring = docstring_parser.parse(text, docstring_parser.Style.GOOGLE)
    yield from filter(None, [docstring.description and docstring.description.strip()])
    for section, heading in ("param", "Argument"), ("attribute", "Attribute"):
        rows = [
            f"| `{parameter.arg_name}` | {join_lines(parameter.description).replace('|', r'\|')} |"
            for parameter in docstring.params
            if parameter.args[0] == section
        ]
        if rows:
            yield "\n".join([f"| {heading} | Description |", "|---|---|", *rows])
    if result := docstring.returns:
        # The parser takes what precedes a colon for a type, which these docstrings leave to the annotations.
        description = ": ".join(filter(None, [result.type_name, join_lines(result.description)]))
        yield f"**{'Yields' if result.is_generator else 'Returns'}:** {description}"
    for error in docstring.raises:
        yield f"**Raises** `{error.type_name}`: {join_lines(error.description)}"
    for example in examples:
        yield f"```pycon\n{example.strip()}\n```"


def join_lines(text: str | None) -> str:
    return " ".join((text or "").split())


def format_member(name: str, member: object, level: int) -> Iterator[str]:
    yield f"{'#' * level} `{name}`"
    if inspect.isfunction(member):
        yield format_signature(name.rpartition(".")[2], member)
    yield from format_docstring(member)
    if inspect.isclass(member):
        for attribute_name, attribute in get_class_attributes(member).items():
            is_documentable = inspect.isfunction(attribute) or isinstance(
                attribute, property | functools.cached_property
            )
            is_public = not attribute_name.startswith("_") and attribute_name not in INTERNAL_NAMES
            if is_documentable and is_public and attribute.__doc__:
                yield from format_member(f"{member.__name__}.{attribute_name}", attribute, level + 1)


def get_class_attributes(member: type) -> dict[str, object]:
    """Return the attributes that `member` defines, or inherits from a class in its own package."""
    package = member.__module__.partition(".")[0]
    bases = [base for base in reversed(member.__mro__) if base.__module__.startswith(f"{package}.")]
    return {name: attribute for base in bases for name, attribute in vars(base).items()}


def resolve_name(name: str) -> object:
    """Return the object at a dotted name. An attribute takes precedence over a submodule of its name."""
    module_name, _, attribute_name = name.rpartition(".")
    return pkgutil.resolve_name(f"{module_name}:{attribute_name}")


def format_page() -> str:
    blocks = [INTRODUCTION.strip()]
    blocks.append(
        "\n".join(
            f"- **{title}:** " + ", ".join(f"[`{name}`](#{name.replace('.', '').lower()})" for name in names)
            for title, names in SECTIONS.items()
        )
    )
    for title, names in SECTIONS.items():
        blocks.append(f"## {title}")
        for name in names:
            blocks += format_member(name, resolve_name(name), 3)
    return "\n\n".join(blocks) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true", help="only check that the page is up to date")
    if not parser.parse_args().check:
        PAGE.write_text(format_page(), "utf-8", newline="\n")
    elif PAGE.read_text("utf-8") != format_page():
        sys.exit(f"{PAGE} is out of date. Run: python scripts/generate_api_reference.py")


if __name__ == "__main__":
    main()
