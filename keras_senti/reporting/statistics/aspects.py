"""How often each aspect is mentioned, and with which sentiment: by stage, over time and in one region."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.scoring import AspectMentions
from keras_senti.reporting.statistics.comparisons import GroupComparison, compare_groups, compare_with_rest


@dataclass(frozen=True)
class RegionComparison:
    names: list[str]  # of the region, and of the other provinces together
    proportions: pd.DataFrame  # by `aspect` and `region`
    tests: pd.DataFrame  # the region against the other provinces, within each aspect


@dataclass(frozen=True)
class FocusLeader:
    """The aspect that has the largest `fraction` of the mentions with the focus label."""

    stage: str | None  # None for the whole period
    aspect: str
    fraction: float


@dataclass(frozen=True)
class MentionStatistics:
    context: ReportContext  # its `analysis_posts` has one row per mention, with an `aspect` column
    attention: pd.DataFrame  # `stage`, `aspect`, `mentions` and `share`; the most frequent aspect first
    comparison: GroupComparison
    focus_leaders: list[FocusLeader]  # overall, and in the stage with the highest focus proportion
    trend: pd.DataFrame | None
    region: RegionComparison | None


@dataclass(frozen=True)
class AspectResult:
    mentions: AspectMentions
    coverage: float  # the fraction of analysis posts that mention an aspect
    statistics: MentionStatistics | None  # None if no post mentions an aspect


def compute_aspects(context: ReportContext) -> AspectResult | None:
    if not (mentions := context.mentions):
        return None
    coverage = mentions.table.notna().any(axis=1).mean()
    statistics = _compute_mention_statistics(_build_mention_context(context, mentions)) if coverage else None
    return AspectResult(mentions, coverage, statistics)


def _build_mention_context(context: ReportContext, mentions: AspectMentions) -> ReportContext:
    labels = mentions.table.stack().dropna()
    post_index, aspects = (labels.index.get_level_values(level) for level in (0, 1))
    rows = context.analysis_posts.loc[post_index].assign(
        aspect=pd.Categorical(aspects, aspects.value_counts().index),
        sentiment=pd.Categorical(labels, mentions.labels),
    )
    return context.replace_analysis_posts(rows.reset_index(drop=True))


def _compute_mention_statistics(context: ReportContext) -> MentionStatistics:
    mentions = context.analysis_posts
    has_periods = mentions["period"].notna().any()
    return MentionStatistics(
        context=context,
        attention=_count_mentions(context),
        comparison=compare_groups(context, mentions["aspect"], "aspect"),
        focus_leaders=_find_focus_leaders(context),
        trend=context.estimator.estimate(mentions, "aspect", "period") if has_periods else None,
        region=_compare_region(context),
    )


def _count_mentions(context: ReportContext) -> pd.DataFrame:
    mentions = context.analysis_posts
    counts = mentions["aspect"].value_counts(sort=False).to_frame(context.overall_title)
    if context.stages.cuts:
        counts = counts.join(pd.crosstab(mentions["aspect"], mentions["stage"])).fillna(0).astype(int)
    table = counts.rename_axis(columns="stage").unstack().rename("mentions").reset_index()
    return table.assign(share=table["mentions"] / table.groupby("stage")["mentions"].transform("sum"))


def _find_focus_leaders(context: ReportContext) -> list[FocusLeader]:
    mentions = context.analysis_posts
    focus_mentions = mentions[mentions["sentiment"] == context.focus]
    subsets = [(None, focus_mentions)]
    stage_rows = compare_with_rest(context, context.estimator.estimate(mentions, "stage")).query(
        "meets_min_count"
    )
    if len(stage_rows) > 1:
        stage = stage_rows.at[stage_rows["share"].idxmax(), "stage"]
        subsets.append((stage, focus_mentions[focus_mentions["stage"] == stage]))
    leaders = []
    for stage, subset in subsets:
        if len(subset) >= max(context.min_posts, 1) and mentions["aspect"].nunique() > 1:
            fractions = subset["aspect"].value_counts(normalize=True)
            leaders.append(FocusLeader(stage, fractions.idxmax(), fractions.max()))
    return leaders


def _compare_region(context: ReportContext) -> RegionComparison | None:
    """Compare `--region`, by default the most frequent province, with the other provinces."""
    translate, mentions = context.translate, context.analysis_posts.dropna(subset="province")
    if mentions["province"].nunique() < 2:
        return None
    province = context.options.region or mentions["province"].mode()[0]
    names = [translate.translate_province(province), translate("Elsewhere", "其他地区")]
    regions = pd.Categorical.from_codes((mentions["province"] != province).astype(int), names)
    proportions = context.estimator.estimate(mentions.assign(region=regions), "aspect", "region")
    tests = compare_with_rest(context, proportions, within="aspect")
    both_meet_min_count = tests.groupby("aspect", observed=True)["meets_min_count"].transform("all")
    tests["significance_sign"] *= both_meet_min_count & (tests["region"] == names[0])
    return RegionComparison(names, proportions, tests)
