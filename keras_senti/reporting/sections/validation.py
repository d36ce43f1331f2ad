"""The model's accuracy on this event, and proportions corrected for its errors."""

from keras_senti.plotting import palette
from keras_senti.reporting.blocks import (
    Cell,
    Note,
    Section,
    Table,
    format_interval,
    make_count_cell,
    make_percent_cell,
)
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.sections.agreement import add_agreement
from keras_senti.reporting.sections.corrections import add_corrections
from keras_senti.reporting.sections.sheet_notes import (
    describe_excluded_rows,
    get_metric_name,
    list_sheet_warnings,
)
from keras_senti.reporting.statistics.validation import SheetMetrics, ValidationResult
from keras_senti.translation import Translator


def render_section(context: ReportContext, result: ValidationResult) -> Section:
    translate = context.translate
    section = Section("trust", translate("How far to trust it", "可信度"))
    if result.sheet_metrics:
        evaluation = result.sheet_metrics.evaluation
        section.blocks += [Note(text, warning=True) for text in list_sheet_warnings(translate, evaluation)]
        _add_accuracy(section, context, result.sheet_metrics)
        add_corrections(section, context, evaluation)
        if evaluation.agreement:
            add_agreement(section, context, evaluation.agreement)
    else:
        unmeasured = translate(
            "A model labelled these posts, and nobody has yet checked its labels on this event, so its "
            "accuracy here is unmeasured. The intervals on this page allow for chance, but not for the "
            "model's errors, which can be larger. Having people label a few hundred randomly chosen posts "
            "would measure those errors, and the shares could then be corrected.",
            "这些帖子的标签由模型给出，尚未在本事件上经人工核对，准确率未知。"
            "本页的置信区间只反映随机误差，不含模型的误判，而后者可能更大。"
            "随机抽取几百条帖子由人工标注，即可测出误判的程度，并据此校正各项占比。",
        )
        section.blocks.append(Note(unmeasured))
    coverage = translate(
        "The posts are those that a crawler found, from people who chose to post, so they do not stand for "
        "the public at large.",
        "这些帖子来自愿意发声且被爬虫采集到的用户，不能代表全体公众。",
    )
    section.blocks.append(Note(translate.join_sentences([describe_label_limits(context), coverage])))
    return section


def describe_label_limits(context: ReportContext) -> str:
    """Return what this report's labels cannot show: that depends on what they are."""
    labels = set(palette.get_label_titles(context.labels, Translator("en")).values())
    if labels <= {"Negative", "Neutral", "Positive"}:
        return context.translate(
            "The labels describe feeling, not stance: sorrow for victims is negative without opposing "
            "anyone, and sarcasm often reads as positive.",
            "情感不等于立场：对受害者的同情会被判为负面，却未必是反对意见；反讽则常被判为正面。",
        )
    if labels & {"Angry", "Fear", "Happy", "Sad"}:
        return context.translate(
            "The labels describe emotion, not stance: anger may be aimed at either side. A post with mixed "
            "feelings gets only its strongest one.",
            "情绪不等于立场：愤怒可能指向任何一方。含有多种情绪的帖子只计最主要的一种。",
        )
    return context.translate(
        "Every post gets exactly one label, even if none fits, and the labels mean what they meant in the "
        "model's training data.",
        "每条帖子都会得到一个标签，即使没有合适的；标签的含义以模型的训练数据为准。",
    )


def _add_accuracy(section: Section, context: ReportContext, metrics: SheetMetrics) -> None:
    translate, evaluation, overall = context.translate, metrics.evaluation, metrics.overall.iloc[0]
    section.tables["accuracy"] = metrics.overall
    section.tables["accuracy_by_label"] = metrics.by_label.reset_index()
    confusion = evaluation.confusion.stack().rename_axis(["model", "person"])
    section.tables["confusion"] = confusion.reset_index(name="posts")
    count, accuracy, interval = evaluation.labelled_count, evaluation.accuracy, format_interval(overall)
    metric = get_metric_name(translate, evaluation)
    sentence = translate(
        f"On {count:,} posts that were labelled without seeing the model's answer, the model's {metric} is "
        f"{accuracy:.1%} ({interval}).",
        f"在 {count:,} 条盲标（标注时看不到模型结果）的帖子上，模型{metric}为 {accuracy:.1%}（{interval}）。",
    )
    macro_f1 = translate(
        f"Its macro-F1 is {overall['macro_f1']:.2f}: a score from 0 to 1 in which rare and common labels "
        "count equally, and which falls with both missed posts and wrongly labelled ones.",
        f"宏平均 F1 为 {overall['macro_f1']:.2f}：该指标介于 0 与 1 之间，各类别不论多少同等计入，"
        "漏判和误判都会使其降低。",
    )
    section.findings.append(sentence)
    sentences = [sentence, macro_f1, describe_excluded_rows(translate, evaluation)]
    section.blocks.append(Note(translate.join_sentences(filter(None, sentences))))
    rows = [
        [
            Cell(title),
            *map(make_count_cell, evaluation.confusion[label]),
            *map(make_percent_cell, metrics.by_label.loc[label, ["recall", "precision"]]),
        ]
        for label, title in context.label_titles.items()
    ]
    header = [
        translate("Sheet", "样本标注"),
        *(translate("Model: ", "判为") + title for title in context.label_titles.values()),
        translate("Recall", "召回率"),
        translate("Precision", "精确率"),
    ]
    caption = translate(
        "Recall: of the posts with this label on the sheet, the share that the model found. Precision: of "
        "the posts to which the model gave this label, the share that the sheet confirms.",
        "召回率：标注为该类的帖子中，被模型找出的比例。精确率：模型判为该类的帖子中，与标注一致的比例。",
    )
    title = translate("The sheet against the model", "样本标注与模型判断")
    section.blocks.append(Table(title, header, rows, caption))
