"""Emotions beside polarity."""

from functools import partial

from keras_senti.reporting.blocks import Chart, Note, Section
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.emotion_trend import draw_emotion_trend
from keras_senti.reporting.figures.proportion_bars import draw_proportion_bars
from keras_senti.reporting.sections.proportion_tables import build_label_table, build_stage_table
from keras_senti.reporting.sections.stage_changes import describe_stage_change, select_largest_changes
from keras_senti.reporting.statistics.emotions import EmotionResult


def render_section(context: ReportContext, result: EmotionResult) -> Section:
    assert context.emotions
    translate, emotion_context = context.translate, result.context
    overall = emotion_context.overall_proportions
    note = translate(
        f"A second model, {context.emotions.model_name}, gave each post one emotion. Its accuracy on this "
        "event is unmeasured, and it can disagree with the first model.",
        f"另一个模型 {context.emotions.model_name} 为每条帖子判断一种情绪。"
        "其在本事件上的准确率尚未测量，结果也可能与情感模型不一致。",
    )
    tables = {"emotions": overall, "emotions_by_polarity": result.by_polarity}
    section = Section("emotions", translate("Emotions", "情绪"), [Note(note)], tables)
    draw = partial(
        draw_proportion_bars, context=emotion_context, proportions=result.by_polarity, by="polarity"
    )
    table = build_label_table(
        emotion_context,
        overall.assign(stage=context.overall_title),
        "stage",
        title=translate("Emotions, with 95% intervals", "情绪构成（附 95% 置信区间）"),
        heading=translate("Period", "时段"),
    )
    title = translate("The emotions within each polarity", "各类情感中的情绪构成")
    section.blocks += [table, Chart("emotions", title, draw)]
    if result.by_period is not None and context.timeline:
        unit = translate.translate_unit(context.timeline.unit)
        section.tables["emotion_trend"] = result.by_period
        draw = partial(
            draw_emotion_trend,
            context=emotion_context,
            timeline=context.timeline,
            proportions=result.by_period,
        )
        section.blocks.append(
            Chart("emotion_trend", translate(f"Emotions by {unit}", f"情绪占比（按{unit}）"), draw)
        )
    if result.by_stage is not None:
        section.tables["emotions_by_stage"] = result.by_stage
        title = translate("Emotions by stage", "各阶段的情绪构成")
        section.blocks.append(build_stage_table(emotion_context, result.by_stage, title))

    emotions = translate.join_items(
        emotion_context.label_titles[row.label].lower() + translate.parenthesize(f"{row.share:.0%}")
        for row in overall.query("label != 'neutral' and count > 0").nlargest(3, "share").itertuples()
    )
    sentences = [
        emotions and translate(f"The most common emotions are {emotions}.", f"最常见的情绪是{emotions}。")
    ]
    for change in select_largest_changes(result.stage_changes, 1):
        sentences.append(describe_stage_change(emotion_context, change))
    if finding := translate.join_sentences(sentences):
        section.findings.append(finding)
    return section
