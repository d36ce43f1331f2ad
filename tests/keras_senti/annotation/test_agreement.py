import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from keras_senti.annotation.agreement import compute_agreement


def test_alpha_equals_the_value_in_krippendorffs_example_with_missing_labels():
    coders = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
    labels = pd.DataFrame({name: list(values) for name, values in coders.items()}).replace(".", np.nan)
    agreement = compute_agreement(labels)
    assert agreement.alpha == pytest.approx(0.743, abs=0.0005)
    assert (agreement.post_count, agreement.disagreements.index.tolist()) == (11, [1, 5, 7])


def test_kappa_equals_scikit_learns_on_the_posts_of_each_pair():
    rng = np.random.default_rng(0)
    labels = pd.DataFrame({"A": rng.choice(list("xyz"), 60), "B": rng.choice(list("xy"), 60)})
    labels["C"] = labels["A"].where(labels.index % 3 > 0, "w").where(labels.index < 40)
    pairs = compute_agreement(labels).pairs
    assert pairs["posts"].tolist() == [60, 40, 40]
    for pair in pairs.itertuples():
        common = labels[[pair.first_coder, pair.second_coder]].dropna()
        assert pair.kappa == pytest.approx(cohen_kappa_score(*common.to_numpy().T))


def test_statistics_are_undefined_without_variation_or_overlap():
    agreement = compute_agreement(pd.DataFrame({"A": ["x"] * 3, "B": ["x"] * 3}))
    assert np.isnan([agreement.alpha, *agreement.pairs["kappa"]]).all()
    assert compute_agreement(pd.DataFrame({"A": ["x", None], "B": [None, "y"]})) is None
