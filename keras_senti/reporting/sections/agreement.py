"""The agreement between the coders of a sheet, and the posts on which they disagree."""

import pandas as pd

from keras_senti.annotation.agreement import Agreement
from keras_senti.plotting.canvas import truncate_text
from keras_senti.reporting.blocks import Cell, Note, Section, Table, make_count_cell, make_percent_cell
from keras_senti.reporting.context import ReportContext
from keras_senti.translation import Translator

_MAX_LISTED_DISAGREEMENTS = 200
_MAX_TEXT_LENGTH = 200


def describe_agreement(translate: Translator, agreement: Agreement) -> str:
    count, alpha = agreement.post_count, _format_coefficient(agreement.alpha)
    sentence = translate(
        f"On the {count:,} posts with two or more coders, Krippendorff's alpha was {alpha}",
        f"在至少有两位编码员的 {count:,} 条帖子上，Krippendorff's α 为 {alpha}",
    )
    if len(agreement.pairs) == 1:
        kappa = _format_coefficient(agreement.pairs["kappa"].iloc[0])
        sentence += translate(f" and Cohen's kappa {kappa}", f"，Cohen's κ 为 {kappa}")
    if not (count := len(agreement.disagreements)):
        return sentence + translate(".", "。")
    return sentence + translate(
        f". Disagreements ({count:,}) took the final label if there was one, else the majority's, else the "
        "first coder's; people's labels preceded a language model's.",
        f"。{count:,} 条分歧依次按最终标注、多数意见、第一位编码员的标注确定，人工标注优先于模型标注。",
    )


def add_agreement(section: Section, context: ReportContext, agreement: Agreement) -> None:
    translate = context.translate
    section.tables["agreement"] = pd.DataFrame([{"posts": agreement.post_count, "alpha": agreement.alpha}])
    section.tables["agreement_by_pair"] = agreement.pairs
    section.blocks.append(Note(describe_agreement(translate, agreement)))
    rows = [
        [
            Cell(translate.join_items([pair.first_coder, pair.second_coder])),
            make_count_cell(pair.posts),
            make_percent_cell(pair.agreement),
            Cell(_format_coefficient(pair.kappa), -1 if pd.isna(pair.kappa) else pair.kappa),
        ]
        for pair in agreement.pairs.itertuples()
    ]
    header = [
        translate("Coders", "编码员"),
        translate("Posts", "帖子数"),
        translate("Same label", "一致率"),
        "Cohen's κ",
    ]
    caption = translate(
        "Kappa and alpha are 1 for perfect agreement, and 0 for the agreement that chance alone gives.",
        "κ 与 α 为 1 表示完全一致，为 0 表示与随机标注无异。",
    )
    section.blocks.append(
        Table(translate("Agreement between coders", "编码员间一致性"), header, rows, caption)
    )
    if len(agreement.disagreements):
        _add_disagreements(section, context, agreement.disagreements)


def _add_disagreements(section: Section, context: ReportContext, disagreements: pd.DataFrame) -> None:
    translate, table = context.translate, disagreements.reset_index()
    table["text"] = table["text"].map(context.redact)
    section.tables["disagreements"] = table
    rows = [
        [
            Cell(key),
            Cell(truncate_text(text, _MAX_TEXT_LENGTH)),
            *(Cell(context.label_titles.get(label, "–")) for label in labels),
        ]
        for key, text, *labels in table.head(_MAX_LISTED_DISAGREEMENTS).itertuples(index=False)
    ]
    header = ["key", translate("Post", "帖子"), translate("Label used", "采用的标签"), *disagreements.columns]
    caption = translate(
        "To settle a disagreement, put the agreed label in a final_label column of the sheet. "
        f"Up to {_MAX_LISTED_DISAGREEMENTS} are shown, and disagreements.csv lists all.",
        f"如需裁定分歧，请在样本的 final_label 列填写最终标注。此处最多显示 {_MAX_LISTED_DISAGREEMENTS} 条，"
        "完整列表见 disagreements.csv。",
    )
    section.blocks.append(
        Table(translate("Disagreements", "标注分歧"), header, rows, caption, collapsed=True)
    )


def _format_coefficient(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:.2f}"
