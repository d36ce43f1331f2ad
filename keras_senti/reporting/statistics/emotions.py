"""Emotion proportions: overall, within each polarity, by stage and over time."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.statistics.stage_changes import StageChange, find_stage_changes


@dataclass(frozen=True)
class EmotionResult:
    context: ReportContext  # the `sentiment` of its `analysis_posts` is the emotion
    by_polarity: pd.DataFrame  # by `polarity`, the title of the main model's label
    by_stage: pd.DataFrame | None  # None if there is only one stage
    by_period: pd.DataFrame | None
    stage_changes: list[StageChange]


def compute_emotions(context: ReportContext) -> EmotionResult | None:
    if not context.emotions:
        return None
    posts = context.analysis_posts.assign(
        polarity=context.analysis_posts["sentiment"].cat.rename_categories(context.label_titles),
        sentiment=pd.Categorical(context.emotions.table["sentiment"], context.emotions.labels),
    )
    emotion_context = context.replace_analysis_posts(posts)
    estimator = emotion_context.estimator
    by_stage = estimator.estimate(posts, "stage") if context.stages.cuts else None
    return EmotionResult(
        context=emotion_context,
        by_polarity=estimator.estimate(posts, "polarity"),
        by_stage=by_stage,
        by_period=estimator.estimate(posts, "period") if posts["period"].nunique() > 1 else None,
        stage_changes=[] if by_stage is None else find_stage_changes(emotion_context, by_stage) or [],
    )
