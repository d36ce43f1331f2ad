import numpy as np
import pandas as pd
import pytest
from scipy import stats

from keras_senti.metrics.proportions import ProportionEstimator
from keras_senti.reporting.statistics.independence import run_independence_test


def run_test(posts, min_posts=30):
    proportions = ProportionEstimator.fit(posts, ["a", "b", "c", "unused"]).estimate(posts, "group")
    return run_independence_test(proportions, "group", min_posts)


def test_independent_posts_give_pearsons_test():
    rng = np.random.default_rng(0)
    posts = pd.DataFrame({"group": np.arange(303) // 100, "sentiment": rng.choice(list("abc"), 303)})
    result = run_test(posts.assign(cluster=posts.index))
    expected = stats.chi2_contingency(pd.crosstab(posts["group"][:300], posts["sentiment"][:300]))
    assert (result.groups, result.posts, result.degrees_of_freedom, result.is_sparse) == (3, 300, 4, False)
    assert (result.chi_squared, result.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    assert result.cramers_v == pytest.approx((expected.statistic / 300 / 2) ** 0.5)
    assert run_test(posts.assign(cluster=posts.index), min_posts=101) is None


@pytest.mark.slow
def test_correction_controls_false_positives_with_clusters():
    rng, corrected_count, naive_count = np.random.default_rng(0), 0, 0
    cluster_ids = np.repeat(np.arange(60), 20)
    for _ in range(60):
        thresholds = rng.dirichlet([1.5] * 3, 60).cumsum(axis=1)[cluster_ids, :2]
        labels = np.array(list("abc"))[(rng.random((1200, 1)) > thresholds).sum(axis=1)]
        posts = pd.DataFrame({"group": cluster_ids % 3, "sentiment": labels, "cluster": cluster_ids})
        corrected_count += run_test(posts).p_value < 0.05
        naive_count += stats.chi2_contingency(pd.crosstab(posts["group"], labels)).pvalue < 0.05
    assert corrected_count <= 7
    assert naive_count >= 30
