"""Normalizing labels as people type them, inferring classes, and aligning labels with a model's classes."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

import pandas as pd

from data_builders.errors import InputError
from data_builders.io.numbers import parse_number

type LabelMapping = Mapping[str, str] | Mapping[int, str]

POLARITIES = ("negative", "neutral", "positive")
POLARITY_CODES = dict(zip(("-1", "0", "1"), POLARITIES, strict=True))
_SYNONYMS = {
    "negative": "negative neg 负面 负向 消极 负 差评 贬义 負面 負向 消極 負",
    "neutral": "neutral neu 中性 中立 中 中评",
    "positive": "positive pos 正面 正向 积极 正 好评 褒义 積極",
}
_POLARITY_BY_SYNONYM = {word: polarity for polarity, words in _SYNONYMS.items() for word in words.split()}
_MISSING_VALUES = {"", "nan", "null", "na", "n/a", "#n/a", "<na>"}  # "none" is a class in emotion corpora
_MAX_EXACT_NUMBER = 1e15
_PARENTHESIZED_CODE = re.compile(r"\( ?(-?[0-9]+)(?:\.0+)? ?\)")


def normalize_label(value: object) -> str | None:
    """Return the canonical spelling of one label, or None for a missing value."""
    if pd.isna(value):
        return None
    word = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().replace("−", "-").split())
    word = word.rstrip(".。") or word
    if (number := parse_number(word)) is not None and abs(number) < _MAX_EXACT_NUMBER:
        return f"{number + 0:.15g}"  # adding 0 turns -0 into 0
    return None if word in _MISSING_VALUES else _POLARITY_BY_SYNONYM.get(word, word)


def normalize_labels(values: Iterable[object]) -> pd.Series:
    """Return canonical labels, missing where blank. Polarity words and the code -1/0/1 become `POLARITIES`.

    0 and 1 without -1 are unchanged: 0 is negative in some files and neutral in others.
    """
    labels = _normalize_values(values)
    counts = labels.value_counts()
    numbers = {label for label in counts.index[~_find_rare_labels(counts)] if parse_number(label) is not None}
    return labels.replace(POLARITY_CODES) if "-1" in numbers and numbers <= set(POLARITY_CODES) else labels


def resolve_parenthesized_codes(labels: Collection[str | None]) -> dict[str | None, str]:
    """Return the number that each normalized label such as `(1)` means, or nothing if that is ambiguous.

    Beside unsigned bare numbers, parentheses are a spreadsheet's format for negative numbers. If every number
    has them, they are decoration.
    """
    codes: dict[str | None, str] = {
        label: match[1] for label in labels if label and (match := _PARENTHESIZED_CODE.fullmatch(label))
    }
    bare_numbers = [label for label in labels if label and parse_number(label) is not None]
    if not bare_numbers:  # Beside polarity words, a lone `(1)` could be either.
        return codes if len(codes) > 1 else {}
    if any(number.startswith("-") for number in [*bare_numbers, *codes.values()]) or "0" in codes.values():
        return {}
    return {label: f"-{number}" for label, number in codes.items()}


def parse_mapping(text: str | None) -> dict[str, str] | None:
    """Parse a `--label-map` such as `0=negative,1=positive`. An empty target excludes that label."""
    if text is None:
        return None
    mapping: dict[str, str] = {}
    for pair in re.split("[,;]", unicodedata.normalize("NFKC", text).strip(",; ")):
        old, equals, new = (part.strip() for part in pair.partition("="))
        if not old or not equals or "=" in new or mapping.setdefault(old, new) != new:
            raise InputError(
                f"--label-map: cannot parse {pair.strip()!r}. "
                "Give each label one new name, as in --label-map 0=negative,1=positive."
            )
    return mapping


def infer_classes(
    labels: Iterable[object], mapping: LabelMapping | None = None
) -> tuple[pd.Series, list[str], dict[str, int]]:
    """Return the labels (missing where blank or invalid), the sorted classes, and the excluded row counts."""
    original_labels = _normalize_values(labels)
    mapped_labels = _apply_mapping(original_labels, mapping)
    counts = mapped_labels.value_counts()
    is_invalid = _find_rare_labels(counts) | ((counts == 1) & ~counts.index.isin(POLARITIES))
    classes = sorted(counts.index[~is_invalid], key=_get_sort_key)
    if len(classes) < 2:
        problem = f"only one class, {classes[0]!r}" if classes else "no label that occurs twice"
        raise InputError(
            f"The training data has {problem}. Add rows of at least two classes, "
            "or set --label to another column."
        )
    if code := next(filter(_PARENTHESIZED_CODE.fullmatch, classes), None):
        raise InputError(
            f"The label {code} could be a negative or a positive number. Correct it, or map it, as in "
            f"--label-map '{code}=negative'."
        )
    codes = [label for label in classes if label in POLARITY_CODES]
    if codes and set(classes) & set(POLARITIES):
        raise InputError(
            f"The labels mix words and codes ({_format_labels(classes)}). "
            f"Map the codes, as in --label-map {_suggest_mapping(codes, POLARITIES)}."
        )
    valid_labels = mapped_labels.where(mapped_labels.isin(classes))
    excluded_counts = original_labels[valid_labels.isna()].fillna("(blank)").value_counts()
    return valid_labels, classes, {str(label): int(count) for label, count in excluded_counts.items()}


def align_labels(
    labels: Iterable[object], classes: Sequence[str], mapping: LabelMapping | None = None
) -> pd.Series:
    """Return `labels` spelled as a model's `classes`, and missing where blank or invalid."""
    class_names = {
        **dict(zip(normalize_labels(classes), classes, strict=True)),
        **{normalize_label(name): name for name in classes},
    }
    mapped_labels = _apply_mapping(_normalize_values(labels), mapping)
    counts = mapped_labels.value_counts()
    is_known = counts.index.isin(list(class_names))
    is_singleton = (counts == 1) & ~counts.index.isin([*POLARITIES, *POLARITY_CODES])
    is_invalid = (_find_rare_labels(counts) | is_singleton) & is_known.any()
    if unknown_labels := sorted(counts.index[~is_known & ~is_invalid], key=_get_sort_key):
        used_classes = {class_names[label] for label in counts.index[is_known]}
        suggestion = _suggest_mapping(unknown_labels, [name for name in classes if name not in used_classes])
        raise InputError(
            f"The file's labels {_format_labels(unknown_labels)} are not among the model's "
            f"({_format_labels(classes)}). Map them, as in --label-map {suggestion}; "
            "nothing after an = excludes those rows."
        )
    return mapped_labels.map(class_names).astype("str")


def _normalize_values(values: Iterable[object]) -> pd.Series:
    series = values if isinstance(values, pd.Series) else pd.Series(list(values), dtype=object)
    series = series.astype("str")  # before `unique`, because True and 1 are equal keys
    labels = {value: normalize_label(value) for value in series.dropna().unique()}
    codes = resolve_parenthesized_codes(set(labels.values()))
    return series.map({value: codes.get(label, label) for value, label in labels.items()}).astype("str")


def _find_rare_labels(counts: pd.Series) -> pd.Series:
    """Return the mask of the labels that are rare enough to be typing errors."""
    proportions = counts / counts.sum()
    return ((counts == 1) & (proportions < 0.05)) | ((counts <= 5) & (proportions < 0.001))


def _apply_mapping(labels: pd.Series, mapping: LabelMapping | None) -> pd.Series:
    if not mapping:
        return normalize_labels(labels)
    renames = {normalize_label(old): normalize_label(new) for old, new in mapping.items()}
    distinct_labels = set(labels.dropna())
    if "-1" in renames and "-1" not in distinct_labels:  # the reader has converted the codes to words
        renames = {
            POLARITY_CODES[old]: new for old, new in renames.items() if old in POLARITY_CODES
        } | renames
    if distinct_labels and not distinct_labels & {*renames, *renames.values()}:
        raise InputError(
            f"--label-map names {_format_labels(list(mapping))}, but the labels are "
            f"{_format_labels(sorted(distinct_labels))}. Put the file's labels before each =."
        )
    return normalize_labels(labels.map({label: renames.get(label, label) for label in distinct_labels}))


def _get_sort_key(label: str) -> tuple[int, float, str]:
    if label in POLARITIES:
        return 0, POLARITIES.index(label), label
    return (2, 0, label) if (number := parse_number(label)) is None else (1, number, label)


def _format_labels(labels: Sequence[object]) -> str:
    return ", ".join(str(label)[:20] for label in labels[:10]) + (", ..." if len(labels) > 10 else "")


def _suggest_mapping(labels: Sequence[str], classes: Sequence[str]) -> str:
    targets = [classes[0], classes[-1]] if len(labels) == 2 and len(classes) > 2 else list(classes)
    return ",".join(f"{old[:20]}={new}" for old, new in zip(labels[:6], targets + [""] * 6, strict=False))
