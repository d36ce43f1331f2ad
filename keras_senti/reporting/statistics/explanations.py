"""Attributing the difference in a label's proportion between two sets of posts to terms and topics.

A post's contribution is its label indicator minus a reference proportion, divided by the size of the
target, or by minus the size of the baseline. Contributions sum to the difference, so the sum over the posts
that contain a term is the part of the difference that the term accounts for. The reference is the proportion
on the side where the term is rarer, so a subject that appears and later disappears explains both changes.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from data_builders.posts.provinces import parse_province
from keras_senti.reporting.post_index import MIN_TERM_POSTS, PostIndex

_SIGNIFICANCE_LEVEL = 0.01  # for all terms together; a report explains several differences
_MIN_FREQUENCY_RATIO = 1.5
_MIN_EXPLAINED_FRACTION = 0.15
_CAUSE_TERM_COUNT = 3
_COVERED_POST_WEIGHT = 0.3  # above 0, so that a subject is named by several of its words
_MAX_WORD_ROWS, _MAX_HASHTAG_ROWS, _MAX_TOPIC_ROWS = 6, 3, 3


@dataclass(frozen=True)
class Cause:
    """The posts that contain any of `terms`.

    Attributes:
        statistics: `target_share` and `baseline_share` of these posts among all posts of each side,
            `target_label_share` and `baseline_label_share` among these posts, and the `explained` fraction.
        mix_fraction: The part of the difference due to the mix of topics, with these posts as one more topic.
            The rest is due to the label's proportion within topics. Clipped to [0, 1].
        factors: `statistics` for single words, hashtags and topics, with their `kind` and `name`.
    """

    terms: list[str]
    statistics: dict[str, float]
    mix_fraction: float
    factors: pd.DataFrame


@dataclass(frozen=True)
class Explanation:
    cause: Cause | None  # None if no term is significant
    ranked_rows: np.ndarray  # positions in `PostIndex.posts`, most typical of the difference first


@dataclass(frozen=True)
class _Contrast:
    """Boolean masks over the posts of a `PostIndex`."""

    target: np.ndarray
    baseline: np.ndarray
    has_label: np.ndarray
    reference: np.ndarray  # `target` or `baseline`

    @property
    def difference(self) -> float:
        return self.has_label[self.target].mean() - self.has_label[self.baseline].mean()

    @property
    def contributions(self) -> np.ndarray:
        """Each post's fraction of `difference`."""
        weights = self.target / self.target.sum() - self.baseline / self.baseline.sum()
        return weights * (self.has_label - self.has_label[self.reference].mean()) / self.difference

    def summarize_subset(self, mask: np.ndarray) -> dict[str, float]:
        statistics = {}
        for name, side in ("target", self.target), ("baseline", self.baseline):
            labels = self.has_label[side & mask]
            statistics[f"{name}_share"] = len(labels) / side.sum()
            statistics[f"{name}_label_share"] = labels.mean() if len(labels) else np.nan
        return statistics | {"explained": self.contributions[mask].sum()}


def explain_difference(
    index: PostIndex, target_mask: pd.Series, baseline_mask: pd.Series, label: str
) -> Explanation | None:
    """Explain why the proportion of `label` differs between two disjoint sets of posts.

    Args:
        index: The indexed posts, which may be a sample of those that the masks cover.
        target_mask: The posts of the peak, stage, province or group.
        baseline_mask: The posts to compare them with.
        label: A category of the `sentiment` column.

    Returns:
        None if either side has no indexed post, or if their proportions are equal.
    """
    target, baseline = (
        mask.loc[index.posts.index].to_numpy(bool, na_value=False) for mask in (target_mask, baseline_mask)
    )
    contrast = _Contrast(target, baseline, (index.posts["sentiment"] == label).to_numpy(), baseline)
    if not (target.any() and baseline.any() and contrast.difference):
        return None
    high_side, low_side = (target, baseline) if contrast.difference > 0 else (baseline, target)
    # First look for a subject of the label's posts on the side with more of them, then for the converse.
    searches = [(high_side, low_side, contrast.has_label), (low_side, high_side, ~contrast.has_label)]
    for side, other_side, stratum in searches:
        contrast = replace(contrast, reference=other_side)
        candidates = np.union1d(
            *(
                _find_overrepresented_terms(index, side & mask, other_side & mask)
                for mask in (stratum, ~stratum)
            )
        )
        candidates = _exclude_local_place_names(index, candidates, target)
        columns = _select_cause_terms(index, contrast, candidates)
        cause_mask = index.compute_term_mask(columns)
        if contrast.contributions[cause_mask].sum() >= _MIN_EXPLAINED_FRACTION:
            cause = Cause(
                terms=index.terms[columns].tolist(),
                statistics=contrast.summarize_subset(cause_mask),
                mix_fraction=_compute_mix_fraction(
                    contrast, np.where(cause_mask, len(index.topics), index.topic_ids)
                ),
                factors=_tabulate_factors(index, contrast, candidates),
            )
            return Explanation(cause, _rank_posts(index, side & stratum & cause_mask))
    return Explanation(None, _rank_posts(index, target & (contrast.has_label == (contrast.difference > 0))))


def _find_overrepresented_terms(index: PostIndex, mask: np.ndarray, other_mask: np.ndarray) -> np.ndarray:
    """Return the columns of the terms that are significantly more frequent in `mask` than in `other_mask`.

    Callers pass posts of one stratum of the label. A target is selected for its extreme proportion, so
    without that, every word that expresses the label would be significant.
    """
    counts, other_counts = (index.count_terms(np.flatnonzero(side)) for side in (mask, other_mask))
    totals = counts + other_counts
    columns = np.flatnonzero(counts >= MIN_TERM_POSTS)
    if not len(columns):
        return columns
    # Longer posts contain every term more often, so the null proportion is by terms where that is larger.
    null_proportion = max(mask.sum() / (mask.sum() + other_mask.sum()), counts.sum() / totals.sum())
    p_values = bdtrc(counts[columns] - 1, totals[columns], null_proportion)
    is_significant = p_values * (totals >= MIN_TERM_POSTS).sum() < _SIGNIFICANCE_LEVEL
    is_large = counts * (1 - null_proportion) >= _MIN_FREQUENCY_RATIO * other_counts * null_proportion
    return columns[is_significant & is_large[columns]]


def _exclude_local_place_names(index: PostIndex, columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """If `target` is one province, drop its own place names, which only restate where the posts are from."""
    provinces = index.posts["province"][target].unique()
    if len(provinces) > 1 or index.posts["province"].nunique() < 2:
        return columns
    is_local = [
        not term.startswith("#") and parse_province(term) == provinces[0] for term in index.terms[columns]
    ]
    return columns[~np.array(is_local, bool)]


def _select_cause_terms(index: PostIndex, contrast: _Contrast, candidates: np.ndarray) -> list[int]:
    """Greedily select the `candidates` with the largest contributions, discounting posts already covered."""
    matrix, contributions = index.matrix[:, candidates].tocsc(), contrast.contributions
    selected: list[int] = []
    for _ in range(min(_CAUSE_TERM_COUNT, len(candidates))):
        gains = contributions @ matrix
        gains[selected] = 0
        if gains.max() <= 0:
            break
        selected.append(int(gains.argmax()))
        contributions[matrix[:, selected[-1]].indices] *= _COVERED_POST_WEIGHT
    return candidates[selected].tolist()


def _compute_mix_fraction(contrast: _Contrast, topic_ids: np.ndarray) -> float:
    """Return the composition term of Kitagawa's decomposition, as a fraction of the difference."""
    topics = pd.DataFrame([contrast.summarize_subset(topic_ids == topic) for topic in np.unique(topic_ids)])
    # Rates are pooled over both sides, so that a topic that is rare on one side gets its rate from the other.
    proportions = topics[["target_share", "baseline_share"]].to_numpy()
    label_proportions = topics[["target_label_share", "baseline_label_share"]].fillna(0).to_numpy()
    pooled_rates = (proportions * label_proportions).sum(axis=1) / proportions.sum(axis=1).clip(min=1e-12)
    return float(np.clip((proportions[:, 0] - proportions[:, 1]) @ pooled_rates / contrast.difference, 0, 1))


def _tabulate_factors(index: PostIndex, contrast: _Contrast, candidates: np.ndarray) -> pd.DataFrame:
    ranked = candidates[np.argsort(-(contrast.contributions @ index.matrix[:, candidates]), kind="stable")]
    is_hashtag = index.hashtag_mask[ranked]
    columns_by_type = {
        "word": ranked[~is_hashtag][:_MAX_WORD_ROWS],
        "hashtag": ranked[is_hashtag][:_MAX_HASHTAG_ROWS],
    }
    term_rows = [
        {
            "kind": factor_type,
            "name": index.terms[column],
            **contrast.summarize_subset(index.compute_term_mask([column])),
        }
        for factor_type, columns in columns_by_type.items()
        for column in columns
    ]
    topics = {
        name: contrast.summarize_subset(index.topic_ids == topic_id)
        for topic_id, name in enumerate(index.topics)
    }
    top_names = sorted(topics, key=lambda name: -topics[name]["explained"])[:_MAX_TOPIC_ROWS]
    topic_rows = [{"kind": "topic", "name": name, **topics[name]} for name in top_names]
    return pd.DataFrame(term_rows + topic_rows).query("explained > 0")


def _rank_posts(index: PostIndex, mask: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(mask)
    return index.rank_posts(rows, index.weigh_terms(index.count_terms(rows), max(len(rows), 1)))
