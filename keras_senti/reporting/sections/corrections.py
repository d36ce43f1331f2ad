"""Tables of the proportions corrected for the model's errors: by stage, by province and by group."""

import pandas as pd

from keras_senti.annotation.evaluation import MIN_LABELLED_ROWS, AnnotationEvaluation, GroupCorrections
from keras_senti.reporting.blocks import Cell, Section, Table, make_count_cell, make_proportion_cell
from keras_senti.reporting.context import ReportContext


def add_corrections(section: Section, context: ReportContext, evaluation: AnnotationEvaluation) -> None:
    if evaluation.corrected is None:
        return
    translate = context.translate
    title = translate("Shares corrected for the model's errors", "校正后的情感占比")
    caption = translate(
        "The intervals allow for the model's errors and the size of the sheet. A stage, province or group is "
        f"corrected from its own labelled posts, where it has {MIN_LABELLED_ROWS} or more. "
        "Only the tables in this section and the headline figures are corrected.",
        f"区间已计入模型误判与样本量。各阶段、省份和分组用其自身的样本校正，"
        f"不足 {MIN_LABELLED_ROWS} 条的不列出。"
        "除本节的表格与页首的数字外，其余数字均未校正。",
    )
    label_header = [translate("Labelled", "标注数"), *context.label_titles.values()]
    by_stage = {
        context.overall_title: (evaluation.labelled_count, evaluation.corrected)
    } | evaluation.by_stage
    section.tables["corrected"] = _stack_corrections(by_stage, "stage")
    section.blocks.append(
        Table(title, [translate("Stage", "阶段"), *label_header], _build_rows(by_stage), caption)
    )

    group_tables = []
    for column, corrections in evaluation.by_group.items():
        if not corrections:
            continue
        group_tables.append(pd.DataFrame({"by": column, **_stack_corrections(corrections, "group")}))
        heading = column
        if column == "province":
            heading = translate("Province", "省份")
            corrections = {translate.translate_province(name): value for name, value in corrections.items()}
        section.blocks.append(
            Table(title + translate.parenthesize(heading), [heading, *label_header], _build_rows(corrections))
        )
    if group_tables:
        section.tables["corrected_groups"] = pd.concat(group_tables, ignore_index=True)


def _stack_corrections(corrections: GroupCorrections, name_column: str) -> pd.DataFrame:
    tables = [
        pd.DataFrame({name_column: name, "labelled": count, **proportions})
        for name, (count, proportions) in corrections.items()
    ]
    return pd.concat(tables, ignore_index=True)


def _build_rows(corrections: GroupCorrections) -> list[list[Cell]]:
    return [
        [
            Cell(name),
            make_count_cell(count),
            *(make_proportion_cell(row) for _, row in proportions.iterrows()),
        ]
        for name, (count, proportions) in corrections.items()
    ]
