"""The sections of the page, in order.

A section is two functions: `statistics/NAME.py` computes a typed result from the `ReportContext`, or None if
the section does not apply, and `sections/NAME.py` renders that result as text, tables and figures. To add
one, write both, put each figure in its own module under `figures`, and add the pair to `_SECTIONS`.
"""

from collections.abc import Callable
from typing import Any

from keras_senti.reporting.blocks import Section
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.sections import (
    aspects,
    cooccurrence,
    emotions,
    groups,
    hashtags,
    methods,
    overlay,
    overview,
    provinces,
    quotes,
    topics,
    trend,
    validation,
    words,
)
from keras_senti.reporting.statistics.aspects import compute_aspects
from keras_senti.reporting.statistics.cooccurrence import compute_cooccurrence
from keras_senti.reporting.statistics.emotions import compute_emotions
from keras_senti.reporting.statistics.groups import compute_groups
from keras_senti.reporting.statistics.hashtags import compute_hashtags
from keras_senti.reporting.statistics.methods import compute_methods
from keras_senti.reporting.statistics.overlay import compute_overlay
from keras_senti.reporting.statistics.overview import compute_overview
from keras_senti.reporting.statistics.provinces import compute_provinces
from keras_senti.reporting.statistics.quotes import compute_quotes
from keras_senti.reporting.statistics.topics import compute_topics
from keras_senti.reporting.statistics.trend import compute_trend
from keras_senti.reporting.statistics.validation import compute_validation
from keras_senti.reporting.statistics.words import compute_words

_SECTIONS: list[tuple[Callable[[ReportContext], Any], Callable[[ReportContext, Any], Section]]] = [
    (compute_overview, overview.render_section),
    (compute_trend, trend.render_section),
    (compute_emotions, emotions.render_section),
    (compute_provinces, provinces.render_section),
    (compute_topics, topics.render_section),
    (compute_aspects, aspects.render_section),
    (compute_groups, groups.render_section),
    (compute_overlay, overlay.render_section),
    (compute_words, words.render_section),
    (compute_cooccurrence, cooccurrence.render_section),
    (compute_hashtags, hashtags.render_section),
    (compute_quotes, quotes.render_section),
    (compute_validation, validation.render_section),
    (compute_methods, methods.render_section),
]


def build_sections(context: ReportContext) -> list[Section]:
    """Compute every section's result, then render the sections that apply."""
    results = [(compute(context), render) for compute, render in _SECTIONS]
    return [render(context, result) for result, render in results if result is not None]
