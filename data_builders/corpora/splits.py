"""Building splits that have no text in common."""

import hashlib
from collections.abc import Iterable

import pandas as pd

from data_builders.corpora.corpus import Splits

_SPLIT_BY_REMAINDER = ["train"] * 6 + ["validation"] * 2 + ["test"] * 2


def build_labelled_frame(rows: Iterable[tuple[str, object]]) -> pd.DataFrame:
    """Return a frame of (text, label) rows, with texts stripped and empty ones dropped."""
    return pd.DataFrame(
        [(text.strip(), label) for text, label in rows if text.strip()], columns=["text", "label"]
    )


def by_hash(posts: pd.DataFrame) -> Splits:
    """Split 6:2:2 by hash, so that a text has the same split in a sample and in the full corpus.

    Each text is kept once, and not at all if its labels conflict. Rows come in the order of their hashes,
    because some files are sorted by label.

    Args:
        posts: A frame of `text` and `label`.

    Returns:
        The `train`, `validation` and `test` frames.

    Example:
        >>> splits = by_hash(pd.DataFrame({"text": ["好", "好", "差"], "label": ["1", "1", "0"]}))
        >>> sum(map(len, splits.values()))
        2
    """
    posts = posts.drop_duplicates(["text", "label"]).drop_duplicates("text", keep=False)
    hashes = pd.Series(
        [hashlib.sha1(text.encode()).hexdigest() for text in posts["text"].tolist()], posts.index
    )
    split_names = hashes.sort_values().map(lambda digest: _SPLIT_BY_REMAINDER[int(digest, 16) % 10])
    posts = posts.loc[split_names.index]
    return {
        name: posts[split_names == name].reset_index(drop=True) for name in dict.fromkeys(_SPLIT_BY_REMAINDER)
    }


def without_overlap(splits: Splits) -> Splits:
    """Drop from `train` every text that is also held out, so that the held-out splits stay as published.

    Args:
        splits: Frames with a `text` column, one of them named `train`.

    Returns:
        The same splits, with `train` filtered.

    Example:
        >>> splits = {"train": pd.DataFrame({"text": ["好", "差"]}), "test": pd.DataFrame({"text": ["差"]})}
        >>> without_overlap(splits)["train"]["text"].tolist()
        ['好']
    """
    held_out = pd.concat([posts["text"] for name, posts in splits.items() if name != "train"])
    train = splits["train"]
    return {**splits, "train": train[~train["text"].isin(held_out)].reset_index(drop=True)}
