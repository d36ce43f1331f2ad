"""Sentences on how a sheet was labelled and used, for the overview, validation and methods sections."""

from keras_senti.annotation.evaluation import AnnotationEvaluation
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.sections.agreement import describe_agreement
from keras_senti.translation import Translator


def list_sheet_warnings(translate: Translator, evaluation: AnnotationEvaluation) -> list[str]:
    """Return the reasons for which the accuracy or the corrected proportions may mislead or are missing."""
    warnings = [
        _describe_missing_correction(translate, evaluation),
        _describe_model_labels(translate, evaluation),
    ]
    if evaluation.seen_post_count is None:
        warnings.append(
            translate(
                "The posts were scored earlier, by a model that could not be found, so the sheet was not "
                "checked against its training posts. If it was trained on this sheet, the accuracy is too "
                "high and the correction is invalid. Set --model to check.",
                "这些帖子此前已评分，但无法确定所用的模型，因此未核对样本是否属于其训练数据。"
                "若模型曾用该样本训练，则准确率偏高，校正也无效。可用 --model 指定模型以核对。",
            )
        )
    return list(filter(None, warnings))


def describe_excluded_rows(translate: Translator, evaluation: AnnotationEvaluation) -> str:
    """Return which labelled rows do not count and why, or an empty string if all do."""
    sentences = []
    if count := evaluation.seen_row_count:
        sentences.append(
            translate(
                f"Labelled rows that the model was trained on ({count:,}) do not count.",
                f"模型训练时用过的 {count:,} 条已标注样本不计入。",
            )
        )
    if count := evaluation.non_random_row_count:
        sentences.append(
            translate(
                f"Labelled rows that were not drawn at random ({count:,}) do not count.",
                f"非随机抽取的 {count:,} 条已标注样本不计入。",
            )
        )
    if (count := evaluation.seen_post_count or 0) and evaluation.corrected is not None:
        sentences.append(
            translate(
                f"Posts that the model was trained on ({count:,}) keep its labels in the corrected shares, "
                "and widen their intervals.",
                f"校正占比时，模型训练用过的 {count:,} 条帖子沿用模型的标签，区间相应加宽。",
            )
        )
    return translate.join_sentences(sentences)


def describe_validation(context: ReportContext) -> str:
    """Return the part of the methods paragraph that is about the sheet."""
    translate, evaluation = context.translate, context.sheet_evaluation
    if not evaluation:
        return translate(
            "The model's accuracy on these posts was not measured.", "未测量模型在本数据上的准确率。"
        )
    count, accuracy, metric = (
        evaluation.labelled_count,
        evaluation.accuracy,
        get_metric_name(translate, evaluation),
    )
    is_random = evaluation.uncorrected_reason != "not_random"
    sample = (
        translate("a random sample", "随机抽取")
        if is_random
        else translate("a non-random sample", "非随机抽取")
    )
    sentence = translate(
        f"On {sample} of {count:,} posts, labelled blind, the model's {metric} was {accuracy:.1%}",
        f"在{sample}并盲标的 {count:,} 条帖子上，模型{metric}为 {accuracy:.1%}",
    )
    if evaluation.unused_row_count:
        sentence += translate(
            f" (rows of the sheet that were blank or not among these posts: {evaluation.unused_row_count:,})",
            f"（另有 {evaluation.unused_row_count:,} 条样本未标注或不在分析范围内）",
        )
    if evaluation.uncorrected_reason == "gaps":
        sentence += translate(
            "; rows were skipped, so that figure may be too high and shares were not corrected",
            "；因有样本被跳过，该数值可能偏高，占比未作校正",
        )
    if evaluation.corrected is not None:
        sentence += translate(
            "; corrected shares are prediction-powered estimates (PPI++; Angelopoulos, Duchi and Zrnic, "
            "2023) from that sample, with Wilson intervals at the equivalent sample size",
            "；校正占比由该样本经 PPI++（Angelopoulos、Duchi 与 Zrnic，2023）估计，"
            "区间为等效样本量下的 Wilson 区间",
        )
    sentences = [
        sentence + translate(".", "。"),
        describe_excluded_rows(translate, evaluation),
        _describe_model_labels(translate, evaluation),
        describe_agreement(translate, evaluation.agreement) if evaluation.agreement else "",
    ]
    return translate.join_sentences(filter(None, sentences))


def get_metric_name(translate: Translator, evaluation: AnnotationEvaluation) -> str:
    """Return the name of `evaluation.accuracy`. Against another model's labels, it is only agreement."""
    if evaluation.model_label_counts:
        return translate("agreement with the sheet", "与样本标签的一致率")
    return translate("accuracy", "准确率")


def _describe_model_labels(translate: Translator, evaluation: AnnotationEvaluation) -> str:
    if not (counts := evaluation.model_label_counts):
        return ""
    count, total, names = sum(counts.values()), evaluation.labelled_count, translate.join_items(counts)
    return translate(
        f"{count:,} of the sheet's {total:,} rows are model-labelled, by {names}. Correcting toward a "
        "language model's labels is not validation: the shares inherit its errors, which no interval here "
        "allows for.",
        f"{total:,} 条样本中有 {count:,} 条由大语言模型（{names}）标注。以模型标注为准的校正不构成验证："
        "占比会继承该模型的误差，而本页的区间均未计入这部分误差。",
    )


def _describe_missing_correction(translate: Translator, evaluation: AnnotationEvaluation) -> str:
    if evaluation.uncorrected_reason == "gaps":
        count = f"{evaluation.skipped_row_count:,}"
        return translate(
            f"Shares are not corrected, because rows of the sheet were skipped (blank or deleted: {count}). "
            "Skipped posts tend to be the hard ones, so the rest are no random sample, and the accuracy may "
            "be too high. Label every row down to the last labelled one.",
            f"样本中有 {count} 行被跳过（留空或删除），因此未校正占比。被跳过的往往是难以判断的帖子，"
            "其余各行不再是随机样本，准确率也可能偏高。请补全最后一条已标注行之前的所有行。",
        )
    if evaluation.uncorrected_reason == "partial_population":
        return translate(
            "Shares are not corrected, because the sheet was drawn from only a part of these posts. Draw it "
            "with the same files and filters as the report.",
            "样本只抽自这些帖子的一部分，因此未校正占比。请用与报告相同的文件和筛选条件重新抽样。",
        )
    if evaluation.uncorrected_reason == "not_random":
        return translate(
            "Shares are not corrected, because the sheet is not a random sample: it holds the posts that a "
            "model was least sure of, so the accuracy is probably too low. Draw a sheet without --model.",
            "样本不是随机抽取的，而是模型最没有把握的帖子，因此未校正占比，准确率也可能偏低。"
            "请不加 --model 重新抽样。",
        )
    return ""
