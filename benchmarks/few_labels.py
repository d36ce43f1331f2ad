"""Test macro-F1 of `train START DATA` from few labels, over random draws of the labelled posts.

    python benchmarks/few_labels.py stance weibo_polarity bert
    python benchmarks/few_labels.py adapt weibo_polarity

`stance` learns the four targets of NLPCC 2016 task 4 under a new head, beside TF-IDF. `adapt` adapts a
polarity model to two COVID corpora. A start is a trained model, or an architecture, whose encoder is then
used as downloaded. Each post is embedded once, and cached. KERAS_SENTI_DATA must hold `ncov2020`,
`nlpcc2016_stance/{train,test}.csv` (text, label, target) and `covid_students/test.csv` (text, label).
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

import zoo
from data_builders import corpora
from data_builders.atomic import replacing
from keras_senti.scoring.loading import load_classifier
from keras_senti.training.embedding import assign_folds
from keras_senti.training.input_digests import compute_weights_fingerprint
from keras_senti.training.linear_head import EmbeddedPosts, select_head
from keras_senti.training.ngram_features import compute_components
from keras_senti.training.splits import encode_labels
from zoo.classifiers.heads import compute_ngram_features
from zoo.serialization.metadata import compute_fingerprint
from zoo.text.cleaning import clean

type Row = dict[str, str | float]


def read_table(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(os.environ["KERAS_SENTI_DATA"], name))


def load_start(name: str) -> zoo.Classifier:
    return zoo.get(name, seed=0) if name in zoo.names() else load_classifier(name)


def embed_cached(model: zoo.Classifier, texts: pd.Series, cache_directory: Path) -> np.ndarray:
    file = cache_directory / f"{compute_fingerprint([compute_weights_fingerprint(model)], texts)[:16]}.npy"
    if not file.exists():
        with replacing(file) as temporary_path:
            np.save(temporary_path, model.embed_texts(texts))
    return np.load(file)


def draw_rows(row_count: int, label_count: int, draw: int) -> np.ndarray:
    return np.random.default_rng(draw).permutation(row_count)[:label_count]


def fit_and_predict(
    model: zoo.Classifier,
    frame: pd.DataFrame,
    posts: EmbeddedPosts,
    rows: np.ndarray,
    ngram_features: sparse.csr_array | None = None,
) -> np.ndarray:
    """Fit the head as `train` does on `rows`, and return the predicted class id of every post."""
    training_posts = posts.select_rows(rows)
    training_posts.fold_ids[:] = assign_folds(frame.iloc[rows], model)
    if ngram_features is None:
        head = select_head(training_posts)
        return (head.compute_logits(posts) if head else posts.initial_logits).argmax(1)
    components = compute_components(ngram_features[rows], training_posts.vectors)
    head = select_head(components.extend_posts(training_posts))
    kernel, ngram_table = components.split_kernel(head.kernel)
    return (posts.vectors @ kernel + ngram_features @ ngram_table + head.bias).argmax(1)


def predict_with_tfidf(frame: pd.DataFrame, label_ids: np.ndarray, rows: np.ndarray) -> np.ndarray:
    texts = np.array(clean(frame["text"].tolist()), object)
    pipeline = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True),
        LogisticRegression(alpha=0.1, class_weight="balanced", max_iter=1000),
    )
    return pipeline.fit(texts[rows], label_ids[rows]).predict(texts)


def measure_stance(start: str, arguments: argparse.Namespace) -> Iterator[Row]:
    train, test = (read_table(f"nlpcc2016_stance/{split}.csv") for split in ("train", "test"))
    model = None if start == "tfidf" else load_start(start)
    for target, pool in train.groupby("target"):
        frame = pd.concat([pool, test[test["target"] == target]], ignore_index=True)
        label_ids, labels = pd.factorize(frame["label"], sort=True)
        if model:
            ngram_features = compute_ngram_features(model, frame["text"])
            vectors = embed_cached(model, frame["text"], arguments.cache)
            posts = EmbeddedPosts.from_probabilities(
                vectors, np.ones((len(frame), len(labels))), label_ids, 0 * label_ids
            )
        for label_count in 50, 200, 400:
            for draw in range(arguments.draws or 3):
                rows = draw_rows(len(pool), label_count, draw)
                predicted = (
                    fit_and_predict(model, frame, posts, rows, ngram_features)
                    if model
                    else predict_with_tfidf(frame, label_ids, rows)
                )
                f1 = f1_score(label_ids[len(pool) :], predicted[len(pool) :], average="macro")
                yield {"start": start, "data": str(target), "labels": label_count, "macro_f1": f1}


def measure_adaptation(start: str, arguments: argparse.Namespace) -> Iterator[Row]:
    """Draw from ncov2020's training set and test on its test set. covid_students is tested on the rest."""
    model, ncov = load_start(start), corpora.load("ncov2020").splits
    students = read_table("covid_students/test.csv")
    for name, frame, pool_size in (
        ("covid_students", students, len(students)),
        ("ncov2020", pd.concat([ncov["train"], ncov["test"]], ignore_index=True), len(ncov["train"])),
    ):
        label_ids, probabilities = (
            encode_labels(frame["label"], model.labels),
            model.predict(frame["text"], verbose=0),
        )
        vectors = embed_cached(model, frame["text"], arguments.cache)
        posts = EmbeddedPosts.from_probabilities(vectors, probabilities, label_ids, 0 * label_ids)
        for label_count in 150, 1000:
            for draw in range(arguments.draws or 10):
                rows = draw_rows(pool_size, label_count, draw)
                test_rows = np.setdiff1d(np.arange(pool_size % len(frame), len(frame)), rows)
                initial_f1, f1 = (
                    f1_score(label_ids[test_rows], predicted[test_rows], average="macro")
                    for predicted in (probabilities.argmax(1), fit_and_predict(model, frame, posts, rows))
                )
                yield {
                    "start": start,
                    "data": name,
                    "labels": label_count,
                    "before": initial_f1,
                    "gain": f1 - initial_f1,
                }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["stance", "adapt"])
    parser.add_argument("starts", nargs="+", metavar="START")
    parser.add_argument("--draws", type=int, help="default: 3 for stance, 10 for adapt")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "keras-senti" / "vectors")
    arguments = parser.parse_args()
    if arguments.task == "stance":
        table = pd.DataFrame(
            row for start in ["tfidf", *arguments.starts] for row in measure_stance(start, arguments)
        )
        summary = table.pivot_table("macro_f1", ["start", "labels"], "data", sort=False)
        summary["mean"] = summary.mean(axis=1)
    else:
        table = pd.DataFrame(
            row for start in arguments.starts for row in measure_adaptation(start, arguments)
        )
        summary = table.groupby(["start", "data", "labels"]).agg(
            before=("before", "mean"),
            mean_gain=("gain", "mean"),
            min_gain=("gain", "min"),
            max_gain=("gain", "max"),
        )
    print(summary.round(3).to_string())


if __name__ == "__main__":
    main()
