"""Label proportions by province."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.statistics.comparisons import GroupComparison, compare_groups


@dataclass(frozen=True)
class ProvinceResult:
    comparison: GroupComparison
    coverage: float  # the fraction of analysis posts that have a province
    non_personal_fractions: pd.Series  # by province, of all posts


def compute_provinces(context: ReportContext) -> ProvinceResult | None:
    provinces = context.analysis_posts["province"]
    if provinces.isna().all():
        return None
    non_personal_mask = context.posts["kind"] != "personal"
    return ProvinceResult(
        comparison=compare_groups(context, provinces, "province"),
        coverage=provinces.notna().mean(),
        non_personal_fractions=non_personal_mask.groupby(context.posts["province"]).mean(),
    )
