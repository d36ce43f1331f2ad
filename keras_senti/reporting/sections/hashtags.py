"""The most frequent hashtags, and the sentiment of their posts."""

from functools import partial

from keras_senti.reporting.blocks import Cell, Chart, Note, Section, make_panel_key
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.proportion_bars import draw_proportion_bars
from keras_senti.reporting.sections.proportion_tables import build_label_table
from keras_senti.reporting.statistics.hashtags import HashtagResult

_MAX_PLOTTED_HASHTAGS = 12


def render_section(context: ReportContext, result: HashtagResult) -> Section:
    translate, proportions, count = context.translate, result.proportions, len(result.hashtags)
    section = Section("hashtags", translate("Hashtags", "话题"), tables={"hashtags": proportions})
    section.terms += [f"#{hashtag}#" for hashtag in result.hashtags]
    is_frequent = proportions["hashtag"].isin(result.hashtags[:_MAX_PLOTTED_HASHTAGS])
    if len(plotted_rows := proportions[is_frequent & (proportions["posts"] >= context.min_posts)]):
        posts_title = context.analysis_posts_title
        title = translate(f"The commonest hashtags in {posts_title}", f"{posts_title}中最常见的话题")
        plotted_rows = plotted_rows.assign(term="#" + plotted_rows["hashtag"].astype("str") + "#")
        draw = partial(draw_proportion_bars, context=context, proportions=plotted_rows, by="term")
        section.blocks.append(Chart("hashtags", title, draw))
    table = build_label_table(
        context,
        proportions,
        "hashtag",
        title=translate(f"Hashtags, with 95% intervals ({count})", f"话题明细与 95% 置信区间（{count} 个）"),
        heading=translate("Hashtag", "话题"),
        make_name_cell=lambda hashtag: Cell(hashtag, panel_key=make_panel_key("term", f"#{hashtag}#")),
        collapsed=bool(section.blocks),
    )
    section.blocks.append(table)
    if result.omitted_count:
        note = translate(
            f"Frequent hashtags omitted: {result.omitted_count}. Most of their posts are bulletins of "
            "figures, fan campaigns, copied lists of hashtags or the work of one account.",
            f"另有 {result.omitted_count} 个常见话题未列出："
            "其帖子多为数据通报、粉丝活动、复制的话题串或出自同一账号。",
        )
        section.blocks.append(Note(note))
    return section
