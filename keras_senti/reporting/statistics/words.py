"""The frequent and the distinctive words of each label and stage."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.reporting.context import ReportContext

_MAX_WORDS = 100
_MIN_Z_SCORE, _MIN_POST_COUNT = 2, 3


@dataclass(frozen=True)
class WordResult:
    """The columns are `label` or `stage`, `list` (frequent or distinctive), `word`, `posts` and `z`."""

    by_label: pd.DataFrame
    by_stage: pd.DataFrame | None


def compute_words(context: ReportContext) -> WordResult | None:
    by_label = _rank_words(context, "sentiment")
    if by_label is None:
        return None
    by_stage = _rank_words(context, "stage") if context.stages.cuts else None
    return WordResult(by_label.rename(columns={"sentiment": "label"}), by_stage)


def _rank_words(context: ReportContext, column: str) -> pd.DataFrame | None:
    groups, tables = context.tokenized_sample[column], []
    for group in groups.cat.categories:
        words = context.vocabulary.compute_word_statistics((groups == group).to_numpy())
        if words.empty:
            continue
        words = words.drop(columns="all_posts")
        significant_words = words[(words["z"] >= _MIN_Z_SCORE) & (words["posts"] >= _MIN_POST_COUNT)]
        rankings = {
            "frequent": words.nlargest(_MAX_WORDS, "posts"),
            "distinctive": significant_words.nlargest(_MAX_WORDS, "z"),
        }
        tables += [pd.DataFrame({column: group, "list": name, **rows}) for name, rows in rankings.items()]
    return pd.concat(tables, ignore_index=True) if tables else None
