"""The segmenter's word lists: jieba's dictionary with added words, and stop words."""

import functools
import importlib.resources
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from data_builders.auxiliary_inputs import read_words
from data_builders.errors import InputError
from data_builders.io.decoding import read_text
from zoo.text.cleaning import clean
from zoo.text.lattice import list_prefixes

# jieba looks for words only within runs of these characters.
WORD_CHARACTER = "[\u4e00-\u9fd5a-zA-Z0-9+#&._%-]"
_NEGATOR = re.compile(
    "[不没无非别未莫勿否甭毋]|n't$|^(no|not|nor|never|neither|none|nothing|cannot|without)$"
)


class Dictionary(NamedTuple):
    """`entries` has one `word<TAB>count` per line, and `total` normalizes the counts to probabilities."""

    entries: str
    total: int


def load_dictionary(path: str | None = None, added_words: Iterable[str] = ()) -> Dictionary:
    """Return jieba's dictionary, or the file `path` in its format, with cleaned `added_words` in it."""
    try:
        text = read_text(Path(path).expanduser()) if path else None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Set dictionary to a file in jieba's format.") from None
    return _parse_dictionary(text, path, tuple(sorted(set(added_words))))


@functools.lru_cache(4)
def _parse_dictionary(text: str | None, path: str | None, added_words: tuple[str, ...]) -> Dictionary:
    import jieba

    if text is None:
        text = (importlib.resources.files("jieba") / "dict.txt").read_text("utf-8")
    is_matchable = re.compile(f"{WORD_CHARACTER}+").fullmatch
    counts, total = {}, 0
    for line_number, line in enumerate(text.splitlines(), 1):
        if fields := line.split():
            if len(fields) < 2 or not fields[1].isdecimal():
                raise InputError(
                    f"{path}, line {line_number}: expected a word and its count, as in 疫情 1200."
                )
            total += int(fields[1])
            if is_matchable(fields[0]):
                counts[fields[0]] = int(fields[1])
    if not total:
        raise InputError(f"{path} has no words. Each line needs a word and its count, as in 疫情 1200.")
    if added_words:
        # Initialized directly, because jieba's initializer unmarshals a cache from the temporary directory.
        tokenizer = jieba.Tokenizer()
        tokenizer.FREQ = counts = dict.fromkeys(list_prefixes(counts), 0) | counts
        tokenizer.total, tokenizer.initialized = total, True
        for word in added_words:
            tokenizer.add_word(word)
        total = tokenizer.total
    return Dictionary("\n".join(f"{word}\t{count}" for word, count in counts.items() if count), total)


def load_word_list(source: Sequence[str] | str | None) -> list[str]:
    """Return the cleaned words of a list, or of the word-list file at a path."""
    words = read_words(source)
    return [word for word in clean(words) if word] if words else []


def load_stop_words(use_built_in: bool, extra_words: Sequence[str] | str | None = None) -> list[str]:
    """Return `extra_words` (a list or a path) and, if `use_built_in`, stopwords-iso's; never a negator."""
    words = load_word_list(extra_words)
    if use_built_in:
        import stopwordsiso

        words += load_word_list(list(stopwordsiso.stopwords("zh")))
    return sorted({word for word in words if not _NEGATOR.search(word)})
