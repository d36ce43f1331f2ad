"""The findings on changes between stages."""

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.statistics.stage_changes import LabelChange, StageChange

_MAX_LABELS = 3


def select_largest_changes(changes: list[StageChange], count: int) -> list[StageChange]:
    """Return the `count` changes with the largest movement of any label, in chronological order."""
    ranked = sorted(changes, key=lambda change: -max(item.magnitude for item in change.label_changes))
    return [change for change in changes if change in ranked[:count]]


def describe_stage_change(context: ReportContext, change: StageChange) -> str:
    translate = context.translate
    previous_stage, stage = context.format_stage(change.previous_stage), context.format_stage(change.stage)
    *items, last_item = [_describe_label_change(context, item) for item in change.label_changes[:_MAX_LABELS]]
    clauses = translate(" and ", "，").join(filter(None, [translate(", ", "，").join(items), last_item]))
    return translate(
        f"From {previous_stage} to {stage}, {clauses}.", f"从{previous_stage}到{stage}，{clauses}。"
    )


def _describe_label_change(context: ReportContext, change: LabelChange) -> str:
    translate, title = context.translate, context.label_titles[change.label].lower()
    has_risen = change.proportion > change.previous_proportion
    verb = translate("rose", "升至") if has_risen else translate("fell", "降至")
    return translate(
        f"the {title} share {verb} from {change.previous_proportion:.0%} to {change.proportion:.0%}",
        f"{title}占比从 {change.previous_proportion:.0%} {verb} {change.proportion:.0%}",
    )
