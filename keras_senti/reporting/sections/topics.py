"""The topics of the posts, with their size, sentiment and course over time, and sudden subjects."""

from functools import partial

import pandas as pd

from keras_senti.reporting.blocks import (
    Cell,
    Chart,
    Note,
    Section,
    Table,
    make_count_cell,
    make_panel_key,
    make_percent_cell,
)
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.proportion_bars import draw_proportion_bars
from keras_senti.reporting.figures.topic_trend import draw_topic_trend
from keras_senti.reporting.sections.proportion_tables import build_label_table
from keras_senti.reporting.sections.words import describe_tokenized_posts
from keras_senti.reporting.statistics.comparisons import compare_with_rest
from keras_senti.reporting.statistics.topics import TopicResult
from keras_senti.reporting.timeline import Timeline
from keras_senti.topic_modeling.methods_paragraph import describe_unassigned_posts
from keras_senti.topic_modeling.term_matrix import MAX_CLUSTERED_POSTS

_BURSTS_IN_FINDING, _TERMS_IN_FINDING = 5, 2


def render_section(context: ReportContext, result: TopicResult) -> Section:
    section = Section("topics", context.translate("Topics", "主题"))
    if len(result.proportions):
        _add_topics(section, context, result)
    if context.timeline and len(result.period_proportions):
        _add_trend(section, context, context.timeline, result.period_proportions)
    if context.timeline and len(result.bursts):
        _add_bursts(section, context, context.timeline, result.bursts)
    return section


def describe_topic_method(context: ReportContext) -> str:
    """Return the sentences of the methods paragraph about topics and causes."""
    if not (topic_count := len(context.post_index.topics)):
        return ""
    return context.translate(
        f"{topic_count} topics were fitted by non-negative matrix factorization of TF-IDF on at most "
        f"{MAX_CLUSTERED_POSTS:,} distinct posts, and a linear classifier assigned every post to one. "
        "Differences were attributed to the words and hashtags that are significantly more frequent among "
        "posts of the same label (binomial tests, Bonferroni-corrected), and split by Kitagawa's "
        "decomposition into the mix of topics and the sentiment within them.",
        f"在至多 {MAX_CLUSTERED_POSTS:,} 条不重复的帖子上，以 TF-IDF 的非负矩阵分解"
        f"得到 {topic_count} 个主题，再由线性分类器为各帖归类。"
        "差异归因于在同一标签的帖子中显著更常见的词与话题标签"
        "（二项检验，Bonferroni 校正），并以 Kitagawa 分解区分主题构成与主题内部情感的作用。",
    )


def _add_topics(section: Section, context: ReportContext, result: TopicResult) -> None:
    translate, proportions, index = context.translate, result.proportions, context.post_index
    posts_title = describe_tokenized_posts(context)
    note = translate(
        f"The {posts_title} are grouped by the words they use. Each topic is named by three keywords.",
        f"按用词对{posts_title}自动聚类，每个主题以它的三个关键词命名。",
    )
    unassigned_note = describe_unassigned_posts(translate, result.unassigned_count, len(index.posts))
    draw = partial(draw_proportion_bars, context=context, proportions=proportions, by="topic")
    section.blocks += [
        Note(translate.join_sentences([note, unassigned_note])),
        Chart("topics", translate("Size and sentiment of each topic", "各主题的规模与情感构成"), draw),
        build_label_table(
            context,
            proportions,
            "topic",
            title=translate("Topics and their keywords, with 95% intervals", "各主题的关键词与 95% 置信区间"),
            heading=translate("Topic", "主题"),
            make_name_cell=lambda name: Cell(
                name, detail=" ".join(index.topics[name]), panel_key=make_panel_key("topic", name)
            ),
            collapsed=True,
        ),
    ]
    section.tables["topics"] = proportions
    high_rows = compare_with_rest(context, proportions).query("significance_sign > 0")
    if len(high_rows):
        row, focus = high_rows.loc[high_rows["share"].idxmax()], context.focus_title
        section.findings.append(
            translate(
                f"The most {focus} topic is “{row['topic']}”: {row['topic_share']:.0%} of the posts, "
                f"of which {row['share']:.0%} are {focus}.",
                f"{focus}占比最高的主题是“{row['topic']}”：占帖子的 {row['topic_share']:.0%}，"
                f"其中 {row['share']:.0%} 为{focus}。",
            )
        )


def _add_trend(
    section: Section, context: ReportContext, timeline: Timeline, proportions: pd.DataFrame
) -> None:
    translate, unit = context.translate, context.translate.translate_unit(timeline.unit)
    section.tables["topic_trend"] = proportions
    title = translate(f"Each topic's share of posts by {unit}", f"各主题的帖子占比（按{unit}）")
    draw = partial(draw_topic_trend, context=context, timeline=timeline, proportions=proportions)
    section.blocks.append(Chart("topic_trend", title, draw))


def _add_bursts(section: Section, context: ReportContext, timeline: Timeline, bursts: pd.DataFrame) -> None:
    translate = context.translate
    section.tables["bursts"] = bursts.assign(terms=bursts["terms"].map(" ".join))
    section.terms += [terms[0] for terms in bursts["terms"]]
    rows = [
        [
            Cell(timeline.format_period(burst.period), panel_key=make_panel_key("period", burst.period)),
            Cell(
                burst.terms[0],
                detail=" ".join(burst.terms[1:]),
                panel_key=make_panel_key("term", burst.terms[0]),
            ),
            make_count_cell(burst.posts),
            make_percent_cell(burst.share),
            make_percent_cell(burst.baseline_share),
        ]
        for burst in bursts.itertuples()
    ]
    header = [
        translate("Time", "时间"),
        translate("Subject", "内容"),
        translate("Posts", "帖子数"),
        translate("Share of posts", "帖子占比"),
        translate("Usual share", "平时占比"),
    ]
    caption = translate(
        "Figures are for the first word or hashtag. A search keyword added to the crawl can show here.",
        "数字针对每行的第一个词或话题标签。采集时临时增加的搜索词也会出现在这里。",
    )
    section.blocks.append(Table(translate("Sudden subjects", "突发内容"), header, rows, caption))
    items = translate("; ", "；").join(
        f"{timeline.format_period(burst.period)} "
        + translate(", ", "").join(f"“{term}”" for term in burst.terms[:_TERMS_IN_FINDING])
        + translate.parenthesize(translate(f"{burst.share:.0%} of posts", f"占帖子的 {burst.share:.0%}"))
        for burst in bursts.head(_BURSTS_IN_FINDING).itertuples()
    )
    section.findings.append(
        translate(f"Subjects that came up suddenly: {items}.", f"突然出现的内容：{items}。")
    )
