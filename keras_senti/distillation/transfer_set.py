"""The transfer set: the texts that a teacher scores for its student."""

import itertools
import random
import re
from collections.abc import Iterable

import numpy as np

from zoo.layers.student import WINDOW
from zoo.serialization.seen_posts import hash_texts
from zoo.text.cleaning import CLAUSE, clean

_MAX_EXCERPT_CLAUSES = 3
_MIN_DISTINCTIVE_LENGTH = 15  # letters and digits; two authors may write a shorter clause independently


def _strip_punctuation(text: str) -> str:
    return re.sub(r"\W+", "", text) or text


def normalize_texts(texts: Iterable[str]) -> list[str]:
    """Return each cleaned text's letters and digits, which are equal in two crawlers' copies of a post."""
    return list(map(_strip_punctuation, clean(list(texts))))


def select_unseen_posts(posts: list[str], seen: Iterable[str], held_out: Iterable[str]) -> list[str]:
    """Return the distinct non-empty `posts` that are not in `seen` or `held_out`, nor quote the latter.

    A shared distinctive clause identifies a repost, or the full text of a post that a crawler truncated.
    """
    held_out = clean(list(held_out))
    excluded_texts = {"", *normalize_texts(seen), *map(_strip_punctuation, held_out)}
    held_out_clauses: set[str] = set().union(*map(_find_distinctive_clauses, held_out))
    selected: dict[str, str] = {}
    for post, text in zip(posts, clean(posts), strict=True):
        normalized_text = _strip_punctuation(text)
        if normalized_text not in excluded_texts and held_out_clauses.isdisjoint(
            _find_distinctive_clauses(text)
        ):
            selected.setdefault(normalized_text, post)
    return list(selected.values())


def _find_distinctive_clauses(text: str) -> set[str]:
    clauses = map(_strip_punctuation, CLAUSE.findall(text))
    return {clause for clause in clauses if len(clause) >= _MIN_DISTINCTIVE_LENGTH}


def sample_posts(limit: int, posts: list[str]) -> list[str]:
    """Return a pseudo-random sample of `limit` posts. The sample of a larger `limit` is a superset."""
    return [posts[row] for row in np.sort(np.argsort(hash_texts(posts))[:limit])]


def split_excerpts(text: str) -> list[str]:
    """Split a cleaned post into excerpts of a few clauses, deterministically, so that the cache is hit."""
    clause_starts = [0, *[clause.start() for clause in CLAUSE.finditer(text)][1:]]
    generator, boundaries, index = random.Random(text), [], 0
    while index < len(clause_starts):
        boundaries.append(clause_starts[index])
        index += generator.randint(1, _MAX_EXCERPT_CLAUSES)
    return [text[start:end].strip() for start, end in itertools.pairwise([*boundaries, len(text)])]


def build_transfer_set(labelled: list[str], unlabelled: list[str], held_out: list[str]) -> list[str]:
    """Return the unlabelled posts that fit in one student window, and excerpts of all posts.

    The targets of excerpts attribute a post's label to the clauses that cause it.
    """
    cleaned_texts = clean(unlabelled)
    short_posts = [post for post, text in zip(unlabelled, cleaned_texts, strict=True) if len(text) <= WINDOW]
    excerpts = [excerpt for text in [*clean(labelled), *cleaned_texts] for excerpt in split_excerpts(text)]
    return select_unseen_posts([*short_posts, *excerpts], labelled, held_out)
