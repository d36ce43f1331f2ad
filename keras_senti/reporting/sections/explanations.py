"""The cause sentence of a finding, and the block that shows its evidence."""

import pandas as pd

from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import (
    Cell,
    Details,
    Note,
    PageBlock,
    Quotes,
    Section,
    Table,
    make_panel_key,
    make_percent_cell,
)
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.sections.quotations import quote_posts
from keras_senti.reporting.statistics.explanations import Cause, explain_difference

_QUOTE_COUNT = 3
_DOMINANT_FRACTION = 2 / 3
_SIMILAR_PROPORTION_RATIO = 1.5


def add_explained_finding(
    section: Section,
    context: ReportContext,
    finding: str,
    *,
    title: str,
    target_mask: pd.Series,
    baseline_mask: pd.Series,
    label: str,
) -> None:
    """Append `finding` and its cause, if one is significant, to `section`, with a block of evidence.

    Args:
        section: Also receives the rows of the table `<section.name>_causes`.
        context: The report's context.
        finding: The sentence that states the difference. If empty, the cause sentence stands alone.
        title: A short name of the target, such as a date or a province.
        target_mask: The posts of the target, on the index of `context.analysis_posts`.
        baseline_mask: The posts that the target was compared with.
        label: The label whose proportion differs.
    """
    translate = context.translate
    explanation = explain_difference(context.post_index, target_mask, baseline_mask, label)
    cause = explanation.cause if explanation else None
    cause_sentence = _describe_cause(context, cause, title, label) if cause else ""
    if text := translate.join_sentences([finding, cause_sentence]):
        section.findings.append(text)
    if not explanation:
        return
    blocks: list[PageBlock]
    if cause:
        note = translate.join_sentences([cause_sentence, _describe_mix(context, cause)])
        blocks = [Note(note), _build_factor_table(context, cause, title, label)]
        table_name = f"{section.name}_causes"
        rows = pd.DataFrame(
            {"target": title, "label": label, **cause.factors, "mix_share": cause.mix_fraction}
        )
        section.tables[table_name] = pd.concat([section.tables.get(table_name), rows], ignore_index=True)
        section.terms += cause.factors.query("kind != 'topic'")["name"].tolist()
    else:
        note = translate(
            "No word or hashtag stands out enough to account for the difference.",
            "没有哪个词或话题标签明显到足以解释这一差异。",
        )
        blocks = [Note(note)]
    if quotations := quote_posts(context, explanation.ranked_rows, _QUOTE_COUNT):
        quotes = [
            (
                quotation.text,
                " · ".join(filter(None, [context.label_titles[quotation.label], quotation.source])),
            )
            for quotation in quotations
        ]
        blocks.append(Quotes(translate("Typical posts", "典型帖子"), canvas.MUTED_COLOR, quotes))
    section.blocks.append(Details(translate(f"Why: {title}", f"原因分析：{title}"), blocks))


def _describe_cause(context: ReportContext, cause: Cause, title: str, label: str) -> str:
    translate, statistics = context.translate, cause.statistics
    target_proportion, baseline_proportion = statistics["target_share"], statistics["baseline_share"]
    explained = min(statistics["explained"], 1)
    terms = translate(", ", "").join(f"“{term}”" for term in cause.terms)
    label_title = context.label_titles[label].lower()
    target_rate, baseline_rate = statistics["target_label_share"], statistics["baseline_label_share"]
    if max(target_proportion, baseline_proportion) < _SIMILAR_PROPORTION_RATIO * min(
        target_proportion, baseline_proportion
    ):
        english = f"{target_rate:.0%} of them are {label_title}, against {baseline_rate:.0%}"
        chinese = f"这类帖子的{label_title}占比为 {target_rate:.0%}，对照为 {baseline_rate:.0%}"
    else:
        english = f"they are {target_proportion:.0%} of its posts, against {baseline_proportion:.0%}"
        chinese = f"这类帖子占 {target_proportion:.0%}，对照为 {baseline_proportion:.0%}"
        if target_proportion < baseline_proportion:
            return translate(
                f"For {title}, fewer posts mention {terms}, which accounts for {explained:.0%} of the "
                f"difference: {english}.",
                f"就“{title}”而言，提到{terms}的帖子较少，可解释差异的 {explained:.0%}：{chinese}。",
            )
    return translate(
        f"For {title}, posts that mention {terms} account for {explained:.0%} of the difference: {english}.",
        f"就“{title}”而言，差异的 {explained:.0%} 来自提到{terms}的帖子：{chinese}。",
    )


def _describe_mix(context: ReportContext, cause: Cause) -> str:
    translate, mix, within = context.translate, cause.mix_fraction, 1 - cause.mix_fraction
    if mix >= _DOMINANT_FRACTION:
        verdict = translate("Mainly, people wrote about other things", "主要是讨论的内容不同")
    elif within >= _DOMINANT_FRACTION:
        verdict = translate(
            "Mainly, people felt differently about the same things", "主要是对同样内容的情感不同"
        )
    else:
        verdict = translate("Both the subjects and the feelings differ", "讨论的内容与情感都有不同")
    return translate(
        f"{verdict}: {mix:.0%} of the difference lies in the mix of topics, and {within:.0%} within topics.",
        f"{verdict}：差异的 {mix:.0%} 在于主题构成，{within:.0%} 在于各主题内部的情感。",
    )


def _build_factor_table(context: ReportContext, cause: Cause, title: str, label: str) -> Table:
    translate, label_title = context.translate, context.label_titles[label]
    factor_type_titles = {
        "word": translate("Word", "词"),
        "hashtag": translate("Hashtag", "话题标签"),
        "topic": translate("Topic", "主题"),
    }
    headings = {
        "explained": translate("Part of the difference", "解释的差异"),
        "target_share": translate("Share of posts", "帖子占比"),
        "baseline_share": translate("Share of posts (baseline)", "帖子占比（对照）"),
        "target_label_share": label_title,
        "baseline_label_share": translate(f"{label_title} (baseline)", f"{label_title}（对照）"),
    }
    rows = []
    for _, factor in cause.factors.iterrows():
        panel_key = make_panel_key("topic" if factor["kind"] == "topic" else "term", factor["name"])
        name_cell = Cell(factor["name"], detail=factor_type_titles[factor["kind"]], panel_key=panel_key)
        rows.append([name_cell, *(make_percent_cell(factor[column]) for column in headings)])
    caption = translate(
        "The baseline is the posts that these were compared with. A post can count in several rows, so rows "
        "do not add up. This shows where the difference lies, which is not proof of what caused it.",
        "对照指与之比较的其余帖子。一条帖子可计入多行，各行不能相加。此表说明差异集中在哪里，不能证明因果关系。",
    )
    table_title = translate(f"What accounts for the difference: {title}", f"差异的来源：{title}")
    return Table(table_title, [translate("Subject", "内容"), *headings.values()], rows, caption)
