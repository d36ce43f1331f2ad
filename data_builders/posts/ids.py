"""Normalizing ids, which spreadsheets and pandas reformat as if they were quantities."""

import re
import unicodedata
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from data_builders.io.cells import map_distinct

# These patterns are valid in both `re` and RE2.
_IRREGULAR = r"(?i)[^0-9a-z_]|^(nan|na|null|none)$|0{10}$"
_PLACEHOLDER = r"(?i)(nan|n/?a|null|none|无|#.*|-+)"
_ROUNDED = r"^(\d([.,]\d+)?[Ee]\+\d+|\d{6}0{10,})$"

_FORMATTED_INTEGER = re.compile(r"(\d+|\d{1,3}(?:[,. ]\d{3}){2,})(?:\.0{1,2})?")
_SCIENTIFIC = re.compile(r"(\d)[.,](\d+)[Ee]\+(\d\d?)")
_MAX_EXACT_DIGITS = 15


def _restore_digits(value: str) -> str:
    value = unicodedata.normalize("NFKC", value)
    if match := _FORMATTED_INTEGER.fullmatch(value):
        return re.sub(r"\D", "", match[1])
    if (match := _SCIENTIFIC.fullmatch(value)) and len(match[2]) == int(match[3]) < _MAX_EXACT_DIGITS:
        return match[1] + match[2]
    return value


def normalize_id(value: str) -> str | None:
    """Return the id without number formatting, or None for a placeholder or an id that was rounded."""
    value = _restore_digits(value)
    return None if re.fullmatch(_PLACEHOLDER, value) or re.match(_ROUNDED, value) else value


def normalize_ids(ids: pa.Array, counts: Counter[str]) -> pa.Array:
    """Apply `normalize_id` to `ids`, and count the rounded ones in `counts`."""
    irregular_mask = pc.match_substring_regex(ids, _IRREGULAR).fill_null(False)
    if not irregular_mask.true_count:
        return ids
    irregular_ids = map_distinct(ids.filter(irregular_mask), _restore_digits)
    counts["rounded_id"] += pc.match_substring_regex(irregular_ids, _ROUNDED).true_count
    return pc.replace_with_mask(ids, irregular_mask, map_distinct(irregular_ids, normalize_id))
