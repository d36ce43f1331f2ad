"""Train or evaluate the bundled post type model. docs/selection.md gives the commands and the data."""

import argparse
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report

from keras_senti.distillation.transfer_set import select_unseen_posts
from keras_senti.metrics.classification import compute_confusion, compute_metrics
from keras_senti.preprocessing.post_type_features import BUCKET_COUNT, FeatureBatch, extract_features
from keras_senti.preprocessing.post_types import (
    POST_TYPES,
    WEIGHTS_PATH,
    classify_post_types,
    compute_logits,
    strip_reposted_text,
)

L2_PENALTY = 0.25
EXTRA_POST_WEIGHT = 0.5  # the extra posts were selected by uncertainty, so they are not representative
ATTRIBUTE_SCALE = 0.2  # a smaller scale regularizes the attributes more, relative to the n-grams
MIN_POST_COUNT = 3  # a rarer bucket gets the weight 0
MIN_PERSONAL_RECALL = 0.98  # on the validation split: a margin above the requirement of 0.97
OFFSET_GRID = np.arange(-1, 3.01, 0.25)


def read_labelled_posts(path: Path) -> pd.DataFrame:
    """Return the `text` and `kind` columns of a CSV file, and the `class_id` of each post."""
    posts = pd.read_csv(path, usecols=["text", "kind"], dtype="str", keep_default_na=False, encoding="utf-8")
    return posts.assign(class_id=posts["kind"].map(POST_TYPES.index))


def load_training_posts(corpus_directory: Path, extra_paths: list[Path]) -> pd.DataFrame:
    """Return the distinct training posts that neither equal nor quote a validation or test post."""
    train, validation, test = (
        read_labelled_posts(corpus_directory / f"{split}.csv") for split in ("train", "validation", "test")
    )
    extra_posts = [read_labelled_posts(path).assign(weight=EXTRA_POST_WEIGHT) for path in extra_paths]
    posts = pd.concat([train.assign(weight=1.0), *extra_posts]).drop_duplicates("text")
    unseen_texts = select_unseen_posts(posts["text"].tolist(), [], [*validation["text"], *test["text"]])
    return posts[posts["text"].isin(unseen_texts)]


def build_matrices(batch: FeatureBatch) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the n-gram and the attribute features, each of shape `[post_count, BUCKET_COUNT]`."""
    post_count, attribute_count = batch.attribute_buckets.shape
    shape = (post_count, BUCKET_COUNT)
    offsets = np.append(batch.ngram_offsets, len(batch.ngram_buckets))
    values = np.repeat(batch.ngram_scales, np.diff(offsets))
    buckets = batch.attribute_buckets.ravel()
    attribute_offsets = np.arange(post_count + 1) * attribute_count
    return (
        sparse.csr_array((values, batch.ngram_buckets, offsets), shape),
        sparse.csr_array((np.ones(len(buckets)), buckets, attribute_offsets), shape),
    )


def compute_ngram_scales(ngrams: sparse.csr_array, class_mask: np.ndarray) -> np.ndarray:
    """Return a scale per bucket from its naive Bayes log-count ratio (Wang and Manning, 2012)."""
    inside, outside = (ngrams[mask].count_nonzero(axis=0) + 0.5 for mask in (class_mask, ~class_mask))
    return (np.abs(np.log(inside / inside.sum() / (outside / outside.sum()))) + 0.3) / 1.3


def fit_weights(posts: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the kernel and the bias of one-versus-rest logistic regressions for news and adverts."""
    matrices = map(build_matrices, extract_features(strip_reposted_text(posts["text"])))
    ngrams, attributes = map(sparse.vstack, zip(*matrices, strict=True))
    features = ngrams + attributes
    buckets = np.flatnonzero(features.count_nonzero(axis=0) >= MIN_POST_COUNT)
    ngrams, features = ngrams[:, buckets], features[:, buckets]
    attribute_mask = attributes.count_nonzero(axis=0)[buckets] >= MIN_POST_COUNT
    kernel, bias = np.zeros((BUCKET_COUNT, 2), np.float16), np.zeros(2)
    for column, post_type in enumerate(POST_TYPES[1:]):
        class_mask = (posts["kind"] == post_type).to_numpy()
        scales = np.where(attribute_mask, ATTRIBUTE_SCALE, compute_ngram_scales(ngrams, class_mask))
        model = LogisticRegression(alpha=L2_PENALTY, solver="newton-cg", tol=1e-5)
        model.fit(features @ sparse.diags_array(scales), class_mask, sample_weight=posts["weight"])
        kernel[buckets, column], bias[column] = model.coef_[0] * scales, model.intercept_[0]
    return kernel, bias


def select_offsets(logits: np.ndarray, class_ids: np.ndarray) -> np.ndarray:
    """Return the news and advert offsets with the best macro-F1 that keep `MIN_PERSONAL_RECALL`."""
    candidates = np.array(list(itertools.product([0], OFFSET_GRID, OFFSET_GRID)))
    confusions = [
        compute_confusion(class_ids, (logits + row).argmax(1), len(POST_TYPES)) for row in candidates
    ]
    metrics = compute_metrics(np.stack(confusions))
    eligible_mask = metrics["recall"][:, 0] >= MIN_PERSONAL_RECALL
    return candidates[eligible_mask][metrics["macro_f1"][eligible_mask].argmax(), 1:]


def train_model(corpus_directory: Path, extra_paths: list[Path]) -> None:
    """Overwrite the bundled weights."""
    posts = load_training_posts(corpus_directory, extra_paths)
    print(pd.crosstab(posts["weight"], posts["kind"], margins=True))
    kernel, bias = fit_weights(posts)
    validation = read_labelled_posts(corpus_directory / "validation.csv")
    logits = compute_logits(strip_reposted_text(validation["text"]), kernel.astype(np.float32), bias)
    offsets = select_offsets(logits, validation["class_id"].to_numpy())
    print(f"Offsets for news and adverts: {offsets}")
    np.savez_compressed(WEIGHTS_PATH, kernel=kernel, bias=bias + offsets)


def print_metrics(path: Path) -> None:
    """Print the per-class metrics of `classify_post_types` on a labelled file."""
    posts = read_labelled_posts(path)
    predicted_ids = classify_post_types(posts[["text"]]).codes
    print(classification_report(posts["class_id"], predicted_ids, target_names=POST_TYPES, digits=3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    train = commands.add_parser("train", help=train_model.__doc__)
    train.add_argument("corpus_directory", type=Path, help="contains train.csv, validation.csv and test.csv")
    train.add_argument("extra_paths", type=Path, nargs="*", help="more CSV files with text and kind columns")
    commands.add_parser("evaluate", help=print_metrics.__doc__).add_argument("path", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "train":
        train_model(arguments.corpus_directory, arguments.extra_paths)
        print_metrics(arguments.corpus_directory / "validation.csv")
    else:
        print_metrics(arguments.path)


if __name__ == "__main__":
    main()
