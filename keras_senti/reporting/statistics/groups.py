"""Label proportions by the groups of each `--by` column."""

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.statistics.comparisons import GroupComparison, compare_groups


def compute_groups(context: ReportContext) -> dict[str, GroupComparison] | None:
    comparisons = {
        column: compare_groups(context, groups, "group") for column, groups in context.groupings.items()
    }
    return comparisons or None
