"""The data of the page's panels: the words and posts of one period, province, group, topic or term."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from keras_senti.reporting.blocks import make_panel_key
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.sections.quotations import quote_posts
from keras_senti.reporting.sections.words import describe_tokenized_posts

_TERM_COUNT = 12
_MAX_QUOTES_PER_PANEL, _QUOTE_BUDGET = 6, 4_000  # the budget bounds the page's size


class Panel(TypedDict):
    key: str
    title: str
    label_counts: list[int]
    terms: list[tuple[str, int]]  # (term, post count)
    quotes: list[tuple[str, str, int]]  # (redacted text, source, label index)


class PanelGroup(TypedDict):
    title: str
    panels: list[Panel]


class PanelData(TypedDict):
    """The JSON that `templates/panels.js` reads."""

    labels: list[tuple[str, str]]  # (title, color)
    posts_title: str
    groups: list[PanelGroup]


type _Subset = tuple[str, str, np.ndarray]  # (panel key, title, rows of the post index)


def build_panel_data(context: ReportContext, terms: Iterable[str]) -> PanelData:
    """Return a panel for every period, stage, province, group and topic, and for each of `terms`."""
    subset_groups = [(title, subsets) for title, subsets in _list_subsets(context, terms) if subsets]
    panel_count = sum(len(subsets) for _, subsets in subset_groups)
    quote_count = int(np.clip(_QUOTE_BUDGET // max(panel_count, 1), 1, _MAX_QUOTES_PER_PANEL))
    label_ids = context.post_index.posts["sentiment"].cat.codes.to_numpy()
    return {
        "labels": [(context.label_titles[label], context.label_colors[label]) for label in context.labels],
        "posts_title": describe_tokenized_posts(context),
        "groups": [
            {
                "title": title,
                "panels": [_build_panel(context, subset, label_ids, quote_count) for subset in subsets],
            }
            for title, subsets in subset_groups
        ],
    }


def _list_subsets(context: ReportContext, terms: Iterable[str]) -> Iterator[tuple[str, list[_Subset]]]:
    translate, index = context.translate, context.post_index
    posts = index.posts
    if context.timeline:
        yield (
            translate("Time", "时间"),
            _split_rows("period", posts["period"], context.timeline.format_period),
        )
    if context.stages.cuts:
        yield translate("Stage", "阶段"), _split_rows("stage", posts["stage"])
    yield (
        translate("Province", "省份"),
        _split_rows("province", posts["province"], translate.translate_province),
    )
    for column, groups in context.groupings.items():
        yield column, _split_rows(column, groups[posts.index])
    topics = pd.Series(pd.Categorical.from_codes(index.topic_ids, list(index.topics)))
    yield translate("Topic", "主题"), _split_rows("topic", topics)
    columns = np.flatnonzero(index.terms.isin(list(terms)))
    columns = columns[np.argsort(-index.term_counts[columns], kind="stable")]
    term_rows = index.matrix[:, columns].T.tocsr()
    yield (
        translate("Word or hashtag", "词或话题标签"),
        [
            (make_panel_key("term", term), term, rows.indices)
            for term, rows in zip(index.terms[columns], term_rows, strict=True)
        ],
    )


def _split_rows(column: str, values: pd.Series, format_value: Callable[[Any], str] = str) -> list[_Subset]:
    rows = pd.Series(np.arange(len(values))).groupby(values.array, observed=True)
    return [(make_panel_key(column, value), format_value(value), group.to_numpy()) for value, group in rows]


def _build_panel(context: ReportContext, subset: _Subset, label_ids: np.ndarray, quote_count: int) -> Panel:
    index, (key, title, rows) = context.post_index, subset
    term_counts = index.count_terms(rows)
    weights = index.weigh_terms(term_counts, len(rows))
    columns = np.flatnonzero(weights)
    columns = columns[np.argsort(-weights[columns], kind="stable")[:_TERM_COUNT]]
    label_counts = np.bincount(label_ids[rows], minlength=len(context.labels))
    # Quotes are apportioned to labels by the Sainte-Laguë method, so that they reflect the proportions.
    quotients = label_counts[:, None] / (2 * np.arange(quote_count) + 1)
    quote_labels = np.argsort(-quotients, axis=None, kind="stable")[:quote_count] // quote_count
    ranked_rows = index.rank_posts(rows, weights)
    return {
        "key": key,
        "title": title,
        "label_counts": label_counts.tolist(),
        "terms": [(index.terms[column], int(term_counts[column])) for column in columns],
        "quotes": [
            (quotation.text, quotation.source, label_id)
            for label_id, count in enumerate(np.bincount(quote_labels).tolist())
            for quotation in quote_posts(context, ranked_rows[label_ids[ranked_rows] == label_id], count)
        ],
    }
