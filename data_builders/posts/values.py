"""Predicates on single cell values, which are the evidence for a column's role."""

import re

from data_builders.labels import POLARITIES, normalize_label
from data_builders.posts.provinces import parse_province
from data_builders.posts.times import UNREADABLE, TimeParser

_NON_PROSE = re.compile(
    r"[-+]?\d[-\d.,/: ]*[万+]*|\W*https?://[!-~]*|\[\]|\[\s*[{'\"].*|\{\s*['\"].*", re.DOTALL
)
_PATH_OR_URL = re.compile(r"[A-Za-z]:[/\\]\S*")
_SENTENCE = re.compile(r"(?:[\u3400-\u9fff][^\u3400-\u9fff]{0,3}){5}|(?:\b[A-Za-z']+[,.!?]? ){2}[A-Za-z]")
_IDENTIFIER = re.compile(r"(?=.*\d)[0-9A-Za-z_]{5,64}")
_CLOCK = re.compile(r"(?:[上下]午 ?)?\d\d?[:：]\d\d")


def is_prose(value: str) -> bool:
    """Return whether `value` is anything but a number, a URL or a serialized list or object."""
    return not _NON_PROSE.fullmatch(value)


def is_sentence(value: str) -> bool:
    """Return whether `value` has five Chinese characters close together, or three consecutive words."""
    return is_prose(value) and _SENTENCE.search(_PATH_OR_URL.sub("", value[:500])) is not None


def is_time(value: str) -> bool:
    return TimeParser().parse_value(value) != UNREADABLE


def is_clock(value: str) -> bool:
    return _CLOCK.match(value) is not None


def is_location(value: str) -> bool:
    return len(value) < 15 and parse_province(value) is not None


def is_identifier(value: str) -> bool:
    return _IDENTIFIER.fullmatch(value) is not None


def is_polarity(value: str) -> bool:
    return normalize_label(value) in POLARITIES
