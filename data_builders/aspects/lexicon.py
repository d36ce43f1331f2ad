"""Aspect lexicons: YAML that lists each aspect's keywords. Aspects may be nested under topics.

价格: [优惠, 太贵]
驾驶:
  动力: [加速, 发动机]
  操控: 底盘、方向盘
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import yaml

from data_builders.aspects.lexicon_yaml import (
    MAX_FILE_BYTES,
    SYNTAX_HINT,
    compose_lexicon,
    format_lexicon,
    get_scalar_text,
)
from data_builders.errors import InputError
from data_builders.io.cells import normalize_header

__all__ = ["MAX_ASPECTS", "NONE", "AspectSource", "Aspects", "format_lexicon", "read_aspects"]

Aspects = dict[str, list[str]]
AspectSource = str | os.PathLike[str] | Mapping[str, Iterable[str]] | Iterable[str]

NONE = "none"  # the label of an aspect that a post does not mention
MAX_ASPECTS = 200
# A space or a slash separates keywords, except between ASCII characters, as in turbo lag and km/h.
_BOUNDARY = r"(?:#|[^\x00-\x7f])"
_SEPARATOR = re.compile(f"[,，、;；\n]|(?<={_BOUNDARY}) | (?={_BOUNDARY})|(?<=#)(?=#)")
_SLASH = re.compile(f"[／|｜]|(?<={_BOUNDARY})/|/(?={_BOUNDARY})")


class _Entry(NamedTuple):
    source: str
    line_number: int | None
    name: str
    keywords: list[str]

    @property
    def location(self) -> str:
        return f"{self.source}, line {self.line_number}" if self.line_number else self.source


def read_aspects(source: AspectSource) -> Aspects:
    """Read an aspect lexicon.

    Args:
        source: A YAML file, a mapping from aspects to keywords, or a list of aspect names.

    Returns:
        The keywords of each aspect, in order.

    Raises:
        InputError: If the file is malformed, a name is empty or duplicated, or a limit is exceeded.

    Example:
        >>> read_aspects({"价格": "优惠、太贵", "车况": ["刹车"]})
        {'价格': ['优惠', '太贵'], '车况': ['刹车']}
    """
    if isinstance(source, str | os.PathLike):
        source_name, all_entries = str(source), _iterate_file_entries(Path(source).expanduser())
    else:
        mapping = source if isinstance(source, Mapping) else dict.fromkeys(source, ())
        source_name, all_entries = "aspects", _iterate_mapping_entries(mapping)
    entries = list(islice(all_entries, MAX_ASPECTS + 1))
    if not 0 < len(entries) <= MAX_ASPECTS:
        count = f"over {MAX_ASPECTS}" if entries else "0"
        raise InputError(f"{source_name}: {count} aspects. List from 1 to {MAX_ASPECTS}. {SYNTAX_HINT}")
    first_entries: dict[str, _Entry] = {}
    for entry in entries:
        if not entry.name:
            raise InputError(f"{entry.location}: an aspect has no name. {SYNTAX_HINT}")
        first = first_entries.setdefault(normalize_header(entry.name), entry)
        if first is not entry:
            original = f"line {first.line_number}" if first.line_number else first.name
            raise InputError(
                f"{entry.location}: the aspect {entry.name} is a duplicate ({original}). "
                "To merge two aspects, put all their keywords under one name."
            )
    return {entry.name: entry.keywords for entry in entries}


def _split_keywords(texts: Iterable[str]) -> list[str]:
    parts = _SEPARATOR.split(",".join(texts))
    return list(dict.fromkeys(keyword for part in parts if (keyword := part.strip())))


def _iterate_mapping_entries(mapping: Mapping[str, Iterable[str] | None]) -> Iterator[_Entry]:
    for name, keywords in mapping.items():
        texts = _SLASH.split(keywords) if isinstance(keywords, str) else map(str, keywords or ())
        yield _Entry("aspects", None, str(name).strip(), _split_keywords(texts))


def _iterate_file_entries(path: Path) -> Iterator[_Entry]:
    character_count = 0

    def make_error(node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{path}, line {node.start_mark.line + 1}: {problem}. {SYNTAX_HINT}")

    def read_scalar(node: yaml.Node, *, split_slashes: bool) -> str:
        nonlocal character_count
        if not isinstance(node, yaml.ScalarNode):
            raise make_error(node, "expected a name or keywords, at most two levels deep")
        character_count += len(node.value) + 1
        if character_count > 2 * MAX_FILE_BYTES:
            raise make_error(node, f"aliases expand the lexicon to over {2 * MAX_FILE_BYTES:,} characters")
        text = get_scalar_text(node)
        return _SLASH.sub(",", text) if split_slashes and node.style not in ('"', "'") else text

    def iterate_entries(mapping: yaml.Node, *, is_nested: bool) -> Iterator[_Entry]:
        if not isinstance(mapping, yaml.MappingNode):
            raise make_error(mapping, "expected an aspect's name and a colon")
        for key, value in mapping.value:
            if isinstance(value, yaml.MappingNode) and not is_nested:
                yield from iterate_entries(value, is_nested=True)
                continue
            items = value.value if isinstance(value, yaml.SequenceNode) else [value]
            keywords = _split_keywords(read_scalar(item, split_slashes=True) for item in items)
            name = read_scalar(key, split_slashes=False).strip()
            yield _Entry(str(path), key.start_mark.line + 1, name, keywords)

    if (root := compose_lexicon(path)) is not None:
        yield from iterate_entries(root, is_nested=False)
