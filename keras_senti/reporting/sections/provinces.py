"""Sentiment by province and stage: maps and a table."""

from functools import partial

from keras_senti.reporting.blocks import Cell, Chart, Section, Table, make_panel_key, make_percent_cell
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.maps import draw_maps
from keras_senti.reporting.figures.outline_map import OutlineMap
from keras_senti.reporting.figures.tile_map import TileMap
from keras_senti.reporting.sections.comparisons import (
    add_group_findings,
    add_independence_test,
    describe_insignificant_maximum,
    format_groups,
)
from keras_senti.reporting.sections.proportion_tables import (
    build_stage_cells,
    build_stage_header,
)
from keras_senti.reporting.statistics.comparisons import GroupComparison
from keras_senti.reporting.statistics.provinces import ProvinceResult


def render_section(context: ReportContext, result: ProvinceResult) -> Section:
    proportions = result.comparison.proportions
    non_personal_fractions = proportions["province"].map(result.non_personal_fractions)
    tables = {"provinces": proportions.assign(news_and_advert_share=non_personal_fractions)}
    if result.comparison.stage_proportions is not None:
        tables["provinces_by_stage"] = result.comparison.stage_proportions
    title = context.translate("By province", "地区分布")
    section = Section(
        "provinces", title, [_build_chart(context, result), _build_table(context, result)], tables
    )
    add_independence_test(section, context, result.comparison.independence_test, "provinces")
    _add_findings(section, context, result.comparison)
    return section


def _build_chart(context: ReportContext, result: ProvinceResult) -> Chart:
    translate, posts_title, outlines = (
        context.translate,
        context.analysis_posts_title,
        context.options.outlines,
    )
    panels = {context.overall_title: result.comparison.overall_tests}
    panels |= {context.format_stage(stage): tests for stage, tests in result.comparison.stage_tests.items()}
    sentences = [
        translate(
            f"{result.coverage:.0%} of {posts_title} have a province.",
            f"{result.coverage:.0%} 的{posts_title}有省份信息。",
        ),
    ]
    if not outlines:
        sentences.append(
            translate(
                "White: no posts. The tiles are a diagram, not a map.", "白色表示没有帖子。方格仅为示意。"
            )
        )
    title = translate(
        f"Share of {posts_title} that are {context.focus_title}",
        f"{posts_title}中的{context.focus_title}占比",
    )
    province_map = OutlineMap.from_outlines(outlines, len(panels)) if outlines else TileMap()
    draw = partial(draw_maps, context=context, province_map=province_map, panels=panels)
    return Chart("provinces", title, draw, translate.join_sentences(sentences))


def _build_table(context: ReportContext, result: ProvinceResult) -> Table:
    translate, comparison = context.translate, result.comparison
    ranked_rows = comparison.overall_tests.sort_values(["meets_min_count", "share"], ascending=False)
    rows = [
        [
            Cell(translate.translate_province(province), panel_key=make_panel_key("province", province)),
            *build_stage_cells(comparison, province),
            make_percent_cell(result.non_personal_fractions[province]),
        ]
        for province in ranked_rows["province"]
    ]
    header = [
        translate("Province", "省份"),
        *build_stage_header(context, comparison),
        translate("News and adverts", "新闻广告占比"),
    ]
    title = translate(
        "Every province, with 95% intervals",
        "各省明细与 95% 置信区间",
    )
    return Table(title, header, rows, collapsed=True)


def _add_findings(section: Section, context: ReportContext, comparison: GroupComparison) -> None:
    translate, focus = context.translate, context.focus_title
    format_name = translate.translate_province
    if len(comparison.ranked_rows) < 2:
        return
    if len(rows := comparison.high_rows):
        provinces = format_groups(context, rows, "province", format_name)
        finding = translate(
            f"The {focus} share is clearly higher than elsewhere in {provinces}.",
            f"{focus}占比显著高于其他地区的有：{provinces}。",
        )
        add_group_findings(section, context, comparison, finding, rows, format_name)
    for stage, rows in comparison.high_rows_by_stage.items():
        provinces = format_groups(context, rows, "province", format_name)
        finding = translate(
            f"In {context.format_stage(stage)}, the {focus} share stands out in {provinces}.",
            f"在{context.format_stage(stage)}，{focus}占比显著偏高的有：{provinces}。",
        )
        add_group_findings(section, context, comparison, finding, rows, format_name, stage)
    if not section.findings:
        summary = translate(
            f"No province is clearly more {focus} than the rest: ",
            f"没有哪个省份的{focus}占比显著高于其他地区：",
        )
        section.findings.append(summary + describe_insignificant_maximum(context, comparison, format_name))
