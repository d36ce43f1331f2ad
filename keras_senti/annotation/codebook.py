"""Codebooks: YAML that defines the labels for a language model, and the aspects if there are any.

instructions: Is the author for or against the new fare?
labels:
  favor: Supports the fare, or defends it against critics.
  against: Opposes it.
  none: Takes no side, or is about something else.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from data_builders.aspects.lexicon import NONE
from data_builders.errors import InputError, make_unknown_name_error
from data_builders.io.decoding import read_text
from data_builders.labels import POLARITIES, normalize_label

type CodebookSource = str | os.PathLike[str] | Mapping[str, object]

_FIELDS = ("instructions", "labels", "aspects")
_MAX_FILE_BYTES = 200_000
_MAX_NAME_COUNT = 200
_SYNTAX_HINT = 'Under "labels:", write each label on an indented line, as in "  favor: Supports the fare".'
# The colon after a name as a Chinese input method types it, or without the space that YAML requires.
_NAME_COLON = re.compile(r"(?m)^( *[^\s:：#\"'\[{，。]{1,30})(?:：|:(?=[^\s/]))")
_INDENTATION = re.compile(r"(?m)^[ \t\u3000\xa0]+")


@dataclass(frozen=True)
class Codebook:
    """A user's question.

    Attributes:
        instructions: Free text, possibly empty.
        labels: Each label's definition, possibly empty. With aspects, it includes `NONE`.
        aspects: Each aspect's definition. Empty if a post gets one label.
    """

    instructions: str
    labels: dict[str, str]
    aspects: dict[str, str]

    def match_label(self, value: object) -> str | None:
        """Return the label that `value` spells, or None."""
        normalized_label = normalize_label(value) if isinstance(value, str | int) else None
        return next((label for label in self.labels if normalize_label(label) == normalized_label), None)


def read_codebook(source: CodebookSource) -> Codebook:
    """Read a codebook from a YAML file, or from a mapping with the same fields.

    Raises:
        InputError: If the file is missing or malformed, or defines fewer than two distinct labels.
    """
    name = "codebook" if isinstance(source, Mapping) else str(source)
    fields = source if isinstance(source, Mapping) else _load_yaml(Path(source).expanduser())
    if not isinstance(fields, Mapping) or not {"labels", "aspects"} & set(fields):
        raise InputError(f"{name}: the codebook has no labels. {_SYNTAX_HINT}")
    if unknown_fields := [str(field) for field in fields if field not in _FIELDS]:
        raise InputError(
            f"{name}: {make_unknown_name_error('field', unknown_fields[0], _FIELDS)} {_SYNTAX_HINT}"
        )
    if not isinstance(instructions := fields.get("instructions", ""), str):
        raise InputError(f'{name}: instructions must be text. Write "instructions: |", and indent it below.')
    labels, aspects = (_read_definitions(fields.get(field), f"{name}: {field}") for field in _FIELDS[1:])
    if aspects:
        labels = labels or dict.fromkeys(POLARITIES, "")
        if NONE not in map(normalize_label, labels):
            labels[NONE] = "The post does not mention the aspect."
    if len(labels) < 2:
        raise InputError(f"{name}: a codebook needs at least two labels. {_SYNTAX_HINT}")
    return Codebook(instructions.strip(), labels, aspects)


class _CodebookLoader(yaml.BaseLoader):
    """Keeps `no` and `01` as text, and rejects a repeated name, of which YAML would keep only the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        names = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if len(names) > len(set(names)):
            raise yaml.MarkedYAMLError(problem="a name below is repeated", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def _load_yaml(path: Path) -> object:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Pass a YAML codebook. {_SYNTAX_HINT}")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise InputError(f"{path}: a codebook has at most {_MAX_FILE_BYTES:,} bytes. Shorten it.")
    text = _INDENTATION.sub(
        lambda match: " " * len(match[0].replace("\u3000", "\t").expandtabs(2)), read_text(path)
    )
    try:
        # In YAML a # after a space starts a comment, which would cut a definition short at a hashtag.
        return yaml.load(re.sub(r"(?<=\S) +#(?=\S)", "#", _NAME_COLON.sub(r"\1: ", text)), _CodebookLoader)
    except yaml.MarkedYAMLError as error:
        line_number = mark.line + 1 if (mark := error.problem_mark) else 1
        raise InputError(f"{path}, line {line_number}: {error.problem}. {_SYNTAX_HINT}") from None
    except yaml.YAMLError, RecursionError:
        raise InputError(f"{path}: this is not a YAML codebook. {_SYNTAX_HINT}") from None


def _read_definitions(value: object, location: str) -> dict[str, str]:
    """Read a mapping from names to definitions, or a list of names. A definition may be a list of words."""
    if not value:
        return {}
    if not isinstance(value, Mapping | list | tuple) or len(value) > _MAX_NAME_COUNT:
        raise InputError(f"{location} must list up to {_MAX_NAME_COUNT} names. {_SYNTAX_HINT}")
    definitions: dict[str, str] = {}
    for item in [value] if isinstance(value, Mapping) else value:
        for name, definition in item.items() if isinstance(item, Mapping) else [(item, "")]:
            parts = definition if isinstance(definition, list | tuple) else [definition or ""]
            if not isinstance(name, str | int) or not all(isinstance(part, str) for part in parts):
                raise InputError(f"{location}: a name or a definition is not plain text. {_SYNTAX_HINT}")
            if normalize_label(name) in (None, *map(normalize_label, definitions)):
                raise InputError(f"{location}: {name!r} reads as a blank cell or as another name. Rename it.")
            definitions[str(name).strip()] = ", ".join(parts).strip()
    return definitions
