"""The result of `topics`."""

from dataclasses import dataclass

import pandas as pd

from data_builders.aspects.lexicon import Aspects
from data_builders.posts import ReadReport


@dataclass(frozen=True)
class Topics:
    """The tables that `topics` writes.

    Attributes:
        table: Each topic's number, name, post count, proportion of all posts, and keywords.
        posts: The analyzed posts, unredacted, with `topic` and `topic_name`.
        typical_posts: Five redacted posts per topic.
        comparison: The metrics of every method, if `compare` was set.
        aspects: Each topic's keywords, as a lexicon for `report`, `sample` or `train`.
        reading: The reader's report on the input files.
        coherence: The coherence and diversity of each candidate number of topics, if `count` was not set.
        unassigned_count: The number of posts without a topic, because they have no word of the vocabulary.
        methods: A paragraph that describes the analysis, for a paper's methods section.
    """

    table: pd.DataFrame
    posts: pd.DataFrame
    typical_posts: pd.DataFrame
    comparison: pd.DataFrame | None
    aspects: Aspects
    reading: ReadReport
    coherence: pd.DataFrame | None
    unassigned_count: int
    methods: str
