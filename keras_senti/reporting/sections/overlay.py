"""An external series, such as case counts, beside sentiment."""

from dataclasses import asdict
from functools import partial

import pandas as pd

from keras_senti.reporting.blocks import Cell, Chart, Section, Table, make_count_cell
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.overlay import draw_overlay
from keras_senti.reporting.statistics.correlation import MIN_PAIR_COUNT, Correlation
from keras_senti.reporting.statistics.overlay import OverlayResult
from keras_senti.translation import Translator


def render_section(context: ReportContext, result: OverlayResult) -> Section:
    translate, name = context.translate, result.name
    tables = {"overlay": result.by_period.reset_index()}
    if result.by_province is not None:
        tables["overlay_by_province"] = result.by_province.reset_index()
    tables["correlations"] = pd.DataFrame(
        [{"with": measure, **asdict(correlation)} for measure, correlation in result.correlations.items()]
    )
    chart = Chart(
        "overlay",
        translate(f"Sentiment beside {name}", f"情感与“{name}”对照"),
        partial(draw_overlay, context=context, overlay=result),
        _build_caption(translate, result),
    )
    table = _build_correlation_table(context, result)
    title = translate("Outside series", "外部指标")
    return Section("overlay", title, [chart, table], tables, _list_findings(context, result))


def _build_caption(translate: Translator, result: OverlayResult) -> str:
    sentences = []
    if result.by_province is not None:
        sentences.append(
            translate(
                "Without national rows, provinces are "
                f"{'averaged, unweighted' if result.is_rate else 'summed'}.",
                f"没有全国数值时，取各省的{'简单平均' if result.is_rate else '合计'}。",
            )
        )
    if result.timeline.unit == "week":
        sentences.append(translate("Each week shows the mean of its days.", "每周取日均值。"))
    if result.by_period["value"].isna().any():
        sentences.append(
            translate("The line breaks where values are missing or incomplete.", "数值缺失或不完整处不连线。")
        )
    return translate.join_sentences(sentences)


def _build_correlation_table(context: ReportContext, result: OverlayResult) -> Table:
    translate, focus = context.translate, context.focus_title
    unit = translate.translate_unit(result.timeline.unit)
    measure_titles = {
        "share": translate(f"Share {focus}, by {unit}", f"每{unit}{focus}占比"),
        "change": translate(f"Changes in both, {unit} to {unit}", f"两者的逐{unit}变化量"),
        "volume": translate(f"Number of posts, by {unit}", f"每{unit}发帖量"),
        "provinces": translate(f"Share {focus}, by province (whole period)", f"各省{focus}占比（全时段）"),
    }
    rows = [
        [
            Cell(measure_titles[measure]),
            make_count_cell(correlation.pairs),
            _make_correlation_cell(translate, correlation),
        ]
        for measure, correlation in result.correlations.items()
    ]
    return Table(
        translate(f"Rank correlation of {result.name} with…", f"“{result.name}”与下列指标的秩相关"),
        [translate("Measure", "指标"), translate("Pairs", "样本数"), "Spearman ρ"],
        rows,
        translate(
            "Any two series that drift will correlate: the 95% intervals allow for that, and the changes are "
            f"the stricter test. Correlation is not cause. A dash means under {MIN_PAIR_COUNT} pairs, "
            "or no variation.",
            "两条带趋势的序列总会相关：95% 置信区间已考虑自相关，变化量的相关是更严格的检验。"
            f"相关不代表因果。“–”表示样本不足 {MIN_PAIR_COUNT} 对或数值没有变化。",
        ),
    )


def _make_correlation_cell(translate: Translator, correlation: Correlation) -> Cell:
    if pd.isna(correlation.rho):
        return Cell("–", -2, dimmed=True)
    interval = f"{correlation.low:+.2f} {translate('to', '至')} {correlation.high:+.2f}"
    return Cell(f"{correlation.rho:+.2f}", correlation.rho, interval)


def _list_findings(context: ReportContext, result: OverlayResult) -> list[str]:
    correlation = result.correlations["share"]
    if pd.isna(correlation.rho):
        return []
    focus, name, rho = context.focus_title, result.name, f"ρ = {correlation.rho:+.2f}"
    if correlation.low <= 0 <= correlation.high:
        english, chinese = "has no clear relation to", "没有显著相关"
    else:
        english, chinese = ("moves with", "正相关") if correlation.rho > 0 else ("moves against", "负相关")
    return [
        context.translate(
            f"The {focus} share {english} {name} ({rho}).", f"{focus}占比与“{name}”{chinese}（{rho}）。"
        )
    ]
