"""From selected posts to a `ReportContext`: score them, then assign periods, stages and groups."""

from collections import Counter

import pandas as pd

from data_builders.errors import InputError
from data_builders.redaction import Redactor
from keras_senti.metrics.proportions import get_cluster_ids
from keras_senti.preprocessing.selection import Selection, get_sources, select_analysis_posts
from keras_senti.reporting.context import ReportContext, get_overall_title, resolve_focus
from keras_senti.reporting.grouping import assign_groups, make_names_unique
from keras_senti.reporting.inputs.likes import read_likes
from keras_senti.reporting.inputs.options import ReportOptions
from keras_senti.reporting.inputs.stages import Stages
from keras_senti.reporting.scoring import ReportModels, find_stored_aspects, score_aspects, score_sentiment
from keras_senti.reporting.statistics.change_points import detect_change_points
from keras_senti.reporting.timeline import Timeline
from keras_senti.translation import Translator


def build_context(selection: Selection, models: ReportModels, options: ReportOptions) -> ReportContext:
    """Score `selection.posts` with `models`, and derive the columns that statistics group by."""
    source_posts = selection.posts
    if options.focus is not None:
        resolve_focus(options.focus, models.sentiment.labels, options.translate)
    if options.region and not (models.aspect_scorer or find_stored_aspects(source_posts)):
        raise InputError("--region compares one province with the rest by aspect. Set --aspects as well.")
    all_times = source_posts["time"].dropna()
    anchors = options.stages.cuts if options.stages else []
    timeline = Timeline.from_times(all_times, options.unit, anchors) if len(all_times) else None

    scores = score_sentiment(source_posts, models.sentiment)
    posts = source_posts[["text", "kind", "time", "province", "source_file"]].assign(
        sentiment=pd.Categorical(scores.table["sentiment"], scores.labels),
        confidence=scores.table["confidence"],
        cluster=get_cluster_ids(source_posts),
        source=get_sources(source_posts),
        likes=read_likes(source_posts),
    )
    posts = posts.dropna(subset="sentiment")
    analysis_index = select_analysis_posts(posts, options.filters.include_news).index

    if timeline and timeline.assign_periods(posts["time"]).isna().all():
        timeline = None  # only unlabelled rows have a time
    posts["period"] = timeline.assign_periods(posts["time"]) if timeline else posts["time"]
    stages = options.stages or _detect_stages(posts.loc[analysis_index])
    stage_names = _build_stage_names(stages, options.translate)
    posts["stage"] = pd.Categorical.from_codes(stages.assign_indices(posts["time"]), stage_names)

    source_analysis_posts, emotion_scorer = source_posts.loc[analysis_index], models.emotion_scorer
    redact = Redactor(selection.nicknames)
    return ReportContext(
        options=options,
        selection=selection,
        redact=redact,
        posts=posts,
        analysis_posts=posts.loc[analysis_index],
        excludes_non_personal=len(analysis_index) < len(posts),
        excluded_counts=selection.excluded_counts + Counter(unlabelled=len(source_posts) - len(posts)),
        labels=scores.labels,
        probabilities=scores.probabilities,
        model_sources=models.sentiment_sources,
        model_name=scores.model_name,
        region_sources=models.region_sources,
        emotions=score_sentiment(source_analysis_posts, emotion_scorer) if emotion_scorer else None,
        mentions=score_aspects(source_analysis_posts, models),
        groupings={
            column: assign_groups(source_analysis_posts, column, options.translate, redact)
            for column in options.by
        },
        timeline=timeline,
        stages=stages,
    )


def _detect_stages(posts: pd.DataFrame) -> Stages:
    cuts = detect_change_points(pd.crosstab(posts["period"], posts["sentiment"]))
    return Stages([""] * (len(cuts) + 1), cuts, user_supplied=False)


def _build_stage_names(stages: Stages, translate: Translator) -> list[str]:
    names = [
        name or translate(f"Stage {number}", f"第 {number} 阶段")
        for number, name in enumerate(stages.names, start=1)
    ]
    return make_names_unique(names, reserved_name=get_overall_title(translate))
