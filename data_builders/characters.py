"""Converting traditional Chinese characters to simplified ones."""

import functools
import importlib.resources
import re


@functools.cache
def load_simplification_table() -> dict[str, str]:
    """Return the most common simplified form of each traditional character, from OpenCC."""
    table = importlib.resources.files("opencc") / "dictionary" / "TSCharacters.txt"
    return {line[0]: line[2] for line in table.read_text("utf-8").splitlines()}


@functools.cache
def _compile_traditional_pattern() -> re.Pattern[str]:
    # Only the Basic Multilingual Plane, for which `re` compiles a set to a bitmap.
    return re.compile(f"[{''.join(key for key in load_simplification_table() if key <= '\uffff')}]")


def simplify_characters(text: str) -> str:
    """Return `text` with each traditional character replaced. This is faster than `str.translate`."""
    return _compile_traditional_pattern().sub(lambda match: load_simplification_table()[match[0]], text)
