"""The title and the summary line of a report, in every output format."""

from keras_senti.reporting.context import ReportContext


def get_report_title(context: ReportContext) -> str:
    return context.options.title or context.translate("Public opinion report", "舆情情感报告")


def list_summary_items(context: ReportContext) -> list[str]:
    """Return the date range, the post counts and the filters."""
    translate, items = context.translate, []
    if context.timeline:
        items.append(" – ".join(map(context.timeline.format_period, context.time_range)))
    items.append(translate(f"{len(context.posts):,} posts", f"{len(context.posts):,} 条帖子"))
    if context.excludes_non_personal:
        post_count = len(context.analysis_posts)
        items.append(translate(f"{post_count:,} of them personal", f"其中个人帖 {post_count:,} 条"))
    return items + context.options.filters.describe(translate, context.redact)
