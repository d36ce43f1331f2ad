"""Coverage and width of the corrected 95% intervals, in seeded simulations on real labelled posts.

    KERAS_SENTI_DATA=directory python benchmarks/correction.py > benchmarks/results/correction.csv

Each repetition draws a crawl with replacement from held-out posts, and a sheet from the crawl. The target is
the proportion among the held-out posts. The classifier is a logistic regression on character TF-IDF.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from data_builders import corpora
from keras_senti.annotation.correction import UNLABELLED, correct_proportions
from keras_senti.annotation.evaluation import MIN_LABELLED_ROWS
from keras_senti.metrics.proportions import compute_wilson_interval

CRAWL_SIZE = 10_000
SHEET_SIZES = (100, 400)
ROUND_SIZE = 200  # labels in each round of the scenario that trains on the crawl


def fit_classifier(posts: pd.DataFrame) -> Pipeline:
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    classifier = SGDClassifier("log_loss", alpha=0.1 / len(posts), random_state=0)
    return make_pipeline(vectorizer, classifier).fit(posts["text"], posts["label"])


def iterate_scenarios(split: str) -> Iterator[tuple[str, Pipeline, pd.DataFrame]]:
    """Yield a name, a classifier and the held-out posts, with `is_seen` where it was trained on them."""
    ncov, emotions = corpora.load("ncov2020"), corpora.load("smp2020_ewect/virus")
    classifier, posts = fit_classifier(ncov.splits["train"]), ncov.splits[split].reset_index(drop=True)
    yield "ncov2020", classifier, posts
    yield "smp2020_ewect/virus", fit_classifier(emotions.splits["train"]), emotions.splits[split]
    if split == "test":  # this corpus has no other split
        students = pd.read_csv(Path(os.environ["KERAS_SENTI_DATA"], "covid_students", "test.csv")).dropna()
        yield "covid_students, trained on ncov2020", classifier, students

    random_posts = posts.sample(ROUND_SIZE, random_state=0)
    remaining = posts.drop(random_posts.index)
    confidence = fit_classifier(random_posts).predict_proba(remaining["text"]).max(axis=1)
    training_posts = pd.concat([random_posts, remaining.iloc[confidence.argsort()[:ROUND_SIZE]]])
    posts = posts.assign(is_seen=posts.index.isin(training_posts.index))
    yield "ncov2020, trained on the crawl", fit_classifier(training_posts), posts


def simulate_sheets(
    classifier: Pipeline, posts: pd.DataFrame, sheet_size: int, repetition_count: int
) -> pd.DataFrame:
    """Return one row per repetition, group with enough labelled rows, and label."""
    labels, rng = classifier.classes_, np.random.default_rng(0)
    probabilities = classifier.predict_proba(posts["text"])
    true_ids = pd.Index(labels).get_indexer(posts["label"])
    seen_mask = posts.get("is_seen", pd.Series(False, posts.index)).to_numpy()
    lengths = posts["text"].str.len().rank(method="first", pct=True).to_numpy()
    groups = {
        "all": lengths > 0,
        "shortest 10%": lengths <= 0.1,
        "middle 60%": (lengths > 0.1) & (lengths <= 0.7),
        "longest 30%": lengths > 0.7,
        "mentions 武汉": posts["text"].str.contains("武汉").to_numpy(),
    }

    def compute_proportions(class_ids: np.ndarray) -> np.ndarray:
        return np.bincount(class_ids, minlength=len(labels)) / len(class_ids)

    rows = []
    for _ in range(repetition_count):
        crawl = rng.integers(len(posts), size=CRAWL_SIZE)
        crawl_ids = np.where(
            (np.arange(CRAWL_SIZE) < sheet_size) & ~seen_mask[crawl], true_ids[crawl], UNLABELLED
        )
        for group, group_mask in groups.items():
            members, member_ids = crawl[group_mask[crawl]], crawl_ids[group_mask[crawl]]
            if len(sheet_ids := member_ids[member_ids != UNLABELLED]) < MIN_LABELLED_ROWS:
                continue
            true_proportions = compute_proportions(true_ids[group_mask])
            corrected = correct_proportions(
                probabilities[members], member_ids, seen_mask[members], len(members)
            )
            intervals = [
                corrected.to_numpy().T[1:],
                compute_wilson_interval(compute_proportions(sheet_ids), len(sheet_ids)),
                compute_wilson_interval(
                    compute_proportions(probabilities[members].argmax(axis=1)), len(members)
                ),
            ]
            columns = [
                value
                for low, high in intervals
                for value in ((low <= true_proportions) & (true_proportions <= high), high - low)
            ]
            rows += ((group, *row) for row in zip(labels, true_proportions, *columns, strict=True))
    methods = ("corrected", "sheet", "uncorrected")
    names = [f"{method}_{metric}" for method in methods for metric in ("coverage", "width")]
    return pd.DataFrame(rows, columns=["group", "label", "truth", *names])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--repetitions", type=int, default=2000)
    arguments = parser.parse_args()
    tables = {}
    for name, classifier, posts in iterate_scenarios(arguments.split):
        for sheet_size in SHEET_SIZES:
            results = simulate_sheets(classifier, posts, sheet_size, arguments.repetitions)
            by_cell = results.groupby(["group", "label"], sort=False)
            table = by_cell.mean().assign(repetitions=by_cell.size())
            # A group that seldom has enough labelled rows would give a noisy coverage.
            tables[name, sheet_size] = table[table["repetitions"] >= arguments.repetitions / 4]
    pd.concat(tables, names=["scenario", "sheet_size"]).round(4).to_csv(sys.stdout)


if __name__ == "__main__":
    main()
