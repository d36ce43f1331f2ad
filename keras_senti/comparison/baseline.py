"""The baselines that every comparison includes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from keras_senti.comparison.run_result import RunResult, build_run_result
from keras_senti.metrics import classification
from keras_senti.scoring.loading import load_scorer
from keras_senti.timing import Timer
from keras_senti.training.splits import DataSplits
from zoo.text.cleaning import clean

type Predictor = Callable[[pd.Series], np.ndarray]
TFIDF_BASELINE = "tfidf_baseline"
_L2_PENALTIES = (1, 1 / 3, 1 / 10)


class Candidates(NamedTuple):
    """A baseline fitted with each of its settings."""

    predictors: list[Predictor]
    parameter_count: int = 0


def list_baselines(splits: DataSplits) -> list[str]:
    """Return the names of the baselines that apply to `splits`."""
    return list(BASELINES) if splits.aspects else [TFIDF_BASELINE]


def run_baseline(name: str, splits: DataSplits) -> RunResult:
    """Fit the baseline `name`, and test the candidate with the best validation F1."""
    with Timer() as training_timer:
        predictors, parameter_count = BASELINES[name](splits)
    true_labels, texts = splits.get_label_ids(splits.validation), splits.validation["text"]
    f1_values = [classification.compute_f1(true_labels, predict(texts)) for predict in predictors]

    with Timer() as test_timer:
        probabilities = predictors[np.argmax(f1_values)](splits.test["text"])
    posts_per_second = len(probabilities) / test_timer.seconds
    return build_run_result(
        probabilities, max(f1_values), parameter_count, training_timer.seconds, posts_per_second
    )


def _fit_tfidf_baseline(splits: DataSplits) -> Candidates:
    """Fit class-balanced logistic regression on the TF-IDF of character 1- to 3-grams of the cleaned posts.

    With aspects, one regression detects each aspect, and another predicts one polarity for all of them.
    """
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2, sublinear_tf=True)
    features = vectorizer.fit_transform(clean(splits.train["text"].tolist()))
    label_ids, class_count = splits.get_label_ids(splits.train), len(splits.labels)

    def fit_candidate(penalty: float) -> Predictor:
        if splits.aspects:
            detectors = [_fit_regression(features, (ids > 0).astype(int), 2, penalty) for ids in label_ids.T]
            rows = np.nonzero(label_ids)
            classify = _fit_regression(features[rows[0]], label_ids[rows], class_count, penalty)
        else:
            classify = _fit_regression(features, label_ids, class_count, penalty)

        def predict_probabilities(texts: pd.Series) -> np.ndarray:
            new_features = vectorizer.transform(clean(texts.tolist()))
            if not splits.aspects:
                return classify(new_features)
            detected_mask = np.stack([detect(new_features)[:, 1:] > 0.5 for detect in detectors], 1)
            polarity = classify(new_features)[:, None]
            return np.where(detected_mask, polarity, 0.9 * np.eye(class_count)[0] + 0.1 * polarity)

        return predict_probabilities

    output_count = (
        len(splits.aspects) + class_count - 1 if splits.aspects or class_count == 2 else class_count
    )
    return Candidates(list(map(fit_candidate, _L2_PENALTIES)), output_count * (features.shape[1] + 1))


def _fit_regression(
    features: sparse.csr_matrix, label_ids: np.ndarray, class_count: int, penalty: float
) -> Callable[[sparse.csr_matrix], np.ndarray]:
    """Return a function from features to `class_count` probabilities, which are 0 for absent classes."""
    present_classes = np.eye(class_count)[np.unique(label_ids)]
    if len(present_classes) == 1:
        return lambda new_features: present_classes.repeat(new_features.shape[0], 0)
    model = LogisticRegression(alpha=penalty, class_weight="balanced", max_iter=1000).fit(features, label_ids)
    return lambda new_features: model.predict_proba(new_features) @ present_classes


def _build_keyword_baseline(splits: DataSplits) -> Candidates:
    """Detect aspects by their keywords, and score their clauses with the bundled model."""
    scorer = load_scorer(None, splits.keywords)
    return Candidates([lambda texts: scorer.predict_proba(texts.tolist())])


def _build_always_none_baseline(splits: DataSplits) -> Candidates:
    """Predict that no aspect is mentioned, with the most frequent polarity as the runner-up."""
    counts = np.bincount(splits.get_label_ids(splits.train).ravel(), minlength=len(splits.labels))
    counts[0] = counts.sum()
    return Candidates([lambda texts: np.tile(counts / counts.sum(), (len(texts), len(splits.aspects), 1))])


BASELINES = {
    TFIDF_BASELINE: _fit_tfidf_baseline,
    "keyword_baseline": _build_keyword_baseline,
    "always_none": _build_always_none_baseline,
}
