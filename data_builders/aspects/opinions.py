"""Converting files labelled by aspect to one row per text, with one label per aspect."""

import functools
from collections.abc import Callable, Iterable

import pandas as pd

from data_builders.aspects.layouts import UNMENTIONED_VALUES, Opinion, format_location, read_opinions
from data_builders.aspects.lexicon import MAX_ASPECTS, NONE
from data_builders.errors import InputError, make_unknown_name_error
from data_builders.io.cells import normalize_header
from data_builders.labels import (
    POLARITIES,
    POLARITY_CODES,
    LabelMapping,
    normalize_label,
    resolve_parenthesized_codes,
)

LABELS = (NONE, *POLARITIES)


def group_labels_by_aspect(
    posts: pd.DataFrame, aspects: Iterable[str] | None = None, mapping: LabelMapping | None = None
) -> tuple[pd.DataFrame, list[str], int]:
    """Group the opinions in `posts` by text.

    Rows below a file's last label are unlabelled and excluded. Above it, a row without a label mentions no
    aspect.

    Args:
        posts: The result of `read_posts`.
        aspects: The aspect names. Defaults to those in the files, in order of appearance.
        mapping: The value of `--label-map`.

    Returns:
        A frame of `text` and `label` (a tuple of `LABELS`), the aspect names, and the unlabelled row count.

    Raises:
        InputError: If a file has no labels by aspect, or a label is invalid or contradicts another.
    """
    names = {normalize_header(name): name for name in aspects or ()}
    posts = posts.reset_index(drop=True)
    posts.attrs = {}  # pandas deep-copies attrs in every operation
    renames = {normalize_label(old): normalize_label(new) or NONE for old, new in (mapping or {}).items()}
    opinions = read_opinions(posts, set(names), renames)
    texts = _select_labelled_texts(posts, opinions)
    parse_sentiment = _make_sentiment_parser(opinions, renames)
    labels_by_text: dict[str, dict[str, tuple[str, int]]] = {text: {} for text in texts.values() if text}

    def make_error(row_index: int, problem: str) -> InputError:
        return InputError(f"{format_location(posts, row_index)}: {problem}")

    for row_index, aspect, sentiment in opinions:
        label = parse_sentiment(sentiment)
        if normalize_label(aspect) in (None, *UNMENTIONED_VALUES):
            if label == NONE or not pd.isna(aspect) or pd.isna(sentiment):
                continue
            raise make_error(row_index, f"the sentiment {sentiment} has no aspect. Fill it in.")
        if aspects and normalize_header(aspect) not in names:
            hint = make_unknown_name_error("aspect", aspect, names.values())
            raise make_error(row_index, f"{hint} Correct it, or add it to the lexicon.")
        name = names.setdefault(normalize_header(aspect), aspect.strip())
        if len(names) > MAX_ASPECTS:
            raise make_error(row_index, f"over {MAX_ASPECTS} different aspects. Merge them.")
        if label is None or label not in LABELS:
            raise make_error(row_index, _describe_invalid_sentiment(name, sentiment))
        if label == NONE:
            continue
        if not texts[row_index]:
            raise make_error(row_index, f"{name} has a label and no text. Repeat the text on each row.")
        first_label, first_index = labels_by_text[texts[row_index]].setdefault(name, (label, row_index))
        if first_label != label:
            location = format_location(posts, first_index)
            raise make_error(row_index, f"{name} is {label} here, and {first_label} in {location}. Keep one.")
    tuples = [tuple(row.get(name, [NONE])[0] for name in names.values()) for row in labels_by_text.values()]
    grouped = pd.DataFrame({"text": list(labels_by_text), "label": tuples})
    return grouped, list(names.values()), len(posts) - len(texts)


def _select_labelled_texts(posts: pd.DataFrame, opinions: list[Opinion]) -> dict[int, str]:
    """Return the text of each row, by index, up to the last row of its file that has an opinion."""
    has_opinion = posts.index.isin([opinion.row_index for opinion in opinions])
    last_indices = posts.index.to_series().where(has_opinion).groupby(posts["source_file"]).transform("max")
    if last_indices.isna().any():
        raise InputError(
            f"{posts['source_file'][last_indices.isna()].iloc[0]}: no labels by aspect. Add an Opinions "
            "column, an aspect column and a sentiment column, or one column per aspect."
        )
    return posts["text"][posts.index <= last_indices].to_dict()


def _make_sentiment_parser(
    opinions: list[Opinion], renames: dict[str | None, str]
) -> Callable[[object], str | None]:
    """Return a function from a raw sentiment to its label. 0 and 1 are ambiguous without a -1 or -2."""
    values = set(map(normalize_label, {opinion.sentiment for opinion in opinions}))
    numbers = resolve_parenthesized_codes(values)
    codes = POLARITY_CODES if values.union(numbers.values()) & {"-1", "-2"} else {}
    labels = dict.fromkeys(UNMENTIONED_VALUES, NONE) | codes | renames
    labels = {value: labels.get(number, number) for value, number in numbers.items()} | labels
    return functools.cache(lambda sentiment: labels.get(value := normalize_label(sentiment), value))


def _describe_invalid_sentiment(aspect: str, sentiment: object) -> str:
    if normalize_label(sentiment) is None:
        return f"{aspect} has no sentiment. Fill it in, or remove the aspect."
    return (
        f"the sentiment of {aspect}, {str(sentiment)[:20]!r}, is not one of {', '.join(LABELS)}. "
        "Correct it, or map it, as in --label-map 0=negative,1=positive."
    )
