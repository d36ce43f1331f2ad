import numpy as np
import pandas as pd
import pytest
from scipy import stats

from keras_senti.metrics.proportions import (
    ProportionEstimator,
    compute_significance_sign,
    compute_wilson_interval,
    get_cluster_ids,
)


def test_wilson_interval_matches_scipy():
    for count, size in [(0, 10), (3, 17), (500, 1000), (40, 40)]:
        expected = stats.binomtest(count, size).proportion_ci(method="wilson")
        assert compute_wilson_interval(count / size, size) == pytest.approx(expected, abs=1e-6)


def test_clustered_intervals_have_nominal_coverage():
    rng, covered, naive = np.random.default_rng(0), [], []
    for _ in range(80):
        parent = np.repeat(np.arange(40), rng.integers(5, 60, 40))
        indicator = rng.random(len(parent)) < rng.beta(1.5, 3.5, 40)[parent]
        posts = pd.DataFrame({"sentiment": np.where(indicator, "a", "b"), "parent_id": parent})
        posts["cluster"] = get_cluster_ids(posts)
        row = ProportionEstimator.fit(posts, ["a"]).estimate(posts).iloc[0]
        low, high = compute_wilson_interval(row["share"], row["posts"])
        covered.append(row["low"] <= 0.3 <= row["high"])
        naive.append(low <= 0.3 <= high)
    assert np.mean(covered) >= 0.9
    assert np.mean(naive) < 0.7


def test_single_parent_is_not_a_cluster():
    assert len(set(get_cluster_ids(pd.DataFrame({"parent_id": ["p"] * 5})))) == 5


def test_significance_sign_controls_familywise_error():
    rng, false_positive_count = np.random.default_rng(0), 0
    for _ in range(100):
        posts = rng.integers(30, 800, 34)
        count = rng.binomial(posts, 0.3)
        group_rows = pd.DataFrame(
            {"posts": posts, "effective_posts": posts, "count": count, "share": count / posts}
        )
        false_positive_count += compute_significance_sign(group_rows, group_rows["posts"] > 0).any()
    assert false_positive_count <= 10
