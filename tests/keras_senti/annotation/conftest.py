import numpy as np
import pytest


@pytest.fixture(scope="package")
def posts(scored):
    """Scored posts with a `true_label` column. The model labels half of the negative posts neutral."""
    posts = scored(
        4000, negative=lambda posts: 0.2 + 0.4 * (posts["time"] >= "2024-03-11"), news=lambda _: 0.2
    )
    posts["true_label"] = posts["sentiment"]
    error_mask = (posts["true_label"] == "negative") & (np.random.default_rng(1).random(len(posts)) < 0.5)
    posts.loc[error_mask, "sentiment"] = "neutral"
    return posts
