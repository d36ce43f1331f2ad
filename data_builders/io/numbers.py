"""Parsing numbers as they are typed in cells and options."""

import re
import unicodedata

# A comma is a decimal separator, except in 1,000, where it may be a thousands separator.
_PLAIN = re.compile(r"[-+]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)([eE][-+]?\d{1,2})?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?")
_DOT_GROUPED = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+")
_UNIT = re.compile(r" ?(%|万|亿)\+?$")
_MULTIPLIERS = {"%": 1, "万": 10_000, "亿": 100_000_000}


def _normalize_number(value: str) -> str:
    return unicodedata.normalize("NFKC", value).replace("−", "-").strip().lstrip("'")


def parse_number(value: str, *, formatted: bool = False) -> float | None:
    """Parse a number with ASCII or full-width digits, and a decimal point or comma.

    Args:
        value: A cell or an option value.
        formatted: Also accept thousands separators (`1,234`), `万`, `亿` and `%` (`61%` is 61).

    Returns:
        The number, or None if `value` is not a number or is ambiguous.

    Example:
        >>> parse_number("0,5"), parse_number("1,234"), parse_number("1,234", formatted=True)
        (0.5, None, 1234.0)
    """
    value, multiplier = _normalize_number(value), 1
    if formatted:
        if unit := _UNIT.search(value):
            value, multiplier = value[: unit.start()], _MULTIPLIERS[unit[1]]
        if _GROUPED.fullmatch(value):
            value = re.sub("[, ]", "", value)
    if not _PLAIN.fullmatch(value):
        return None
    number = float(value.replace(",", "."))
    return number if multiplier == 1 else round(number * multiplier, 6)


def parse_count(value: str) -> int | None:
    """Parse a non-negative integer, in which `1.234`, `1,234` and `1 234` all mean 1234; else None."""
    value = _normalize_number(value)
    number = parse_number(value.replace(".", "") if _DOT_GROUPED.fullmatch(value) else value, formatted=True)
    return int(number) if number is not None and number >= 0 and number.is_integer() else None
