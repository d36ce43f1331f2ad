"""Train the students of zoo/pretrained. docs/pretrained.md gives the command and the data."""

import argparse
import functools
import importlib.resources
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import ml_dtypes
import numpy as np
import pandas as pd
import tensorflow as tf
from training_data import LABELS, ROOT, load_posts
from written_posts import generate_posts

import zoo
from keras_senti.distillation.embeddings import initialize_embeddings_from_teacher
from keras_senti.distillation.transfer_set import select_unseen_posts
from keras_senti.metrics.calibration import calibrate_model
from keras_senti.metrics.classification import compute_f1

# One student learns every task, as separate softmaxes over these columns of its output.
COLUMNS = {
    "polarity": [0, 1, 2],
    "emotion": [3, 4, 5, 6, 7, 8],
    "binary": [0, 2],
}
TASK_WEIGHTS = {"polarity": 1.0, "emotion": 0.6, "binary": 0.6}
# Loss weights, relative to 1 for the posts labelled under the guide of weibo_opinions.
SOURCE_WEIGHTS = {
    "weibo_everyday": 0.3,
    "written": 0.7,
    "weibo2018": 1.5,
    "smp2020_ewect/usual": 0.4,
    "smp2020_ewect/virus": 0.4,
    "ncov2020": 0.6,
    "chnsenticorp": 1.2,
}
LABEL_SMOOTHING = 0.02
MIN_WORD_PROBABILITY = 0.8
NEGATION_POST_COUNT, NEGATION_REPLAY_COUNT, NEGATION_LEARNING_RATE = 60_000, 90_000, 1.5e-3
MAX_TRAINING_LENGTH = 320  # characters
OPTIONS = {
    "epochs": 4,
    "batch_size": 256,
    "learning_rate": 4e-3,
    "dropout": 0.2,
    "fgm_epsilon": 4.0,
    "filters": 96,
    "buckets": 300_007,
    "bigram_buckets": 65_537,
    "ngram_gain": 0.4,
    "seed": 0,
}


def build_targets(posts: pd.DataFrame, tasks: Iterable[str] = LABELS) -> np.ndarray:
    """Return the tasks' weighted target distributions side by side, with zeros for an unknown label."""
    source_weights = posts["source"].map(SOURCE_WEIGHTS).fillna(1.0).to_numpy()
    targets = []
    for task in tasks:
        labels = LABELS[task]
        distributions = np.eye(len(labels))[posts[task]] * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / len(
            labels
        )
        targets.append(
            distributions * (TASK_WEIGHTS[task] * source_weights * (posts[task] >= 0).to_numpy())[:, None]
        )
    return np.concatenate(targets, axis=1, dtype=np.float32)


def compute_loss(targets: tf.Tensor, probabilities: tf.Tensor, tasks: Iterable[str] = LABELS) -> tf.Tensor:
    logits = tf.math.log(probabilities + 1e-30)
    log_probabilities = [tf.nn.log_softmax(tf.gather(logits, COLUMNS[task], axis=1)) for task in tasks]
    return -tf.reduce_sum(targets * tf.concat(log_probabilities, 1), 1)


def train_model(posts: pd.DataFrame, options: Mapping[str, float]) -> zoo.Classifier:
    model = zoo.get("student", labels=list(map(str, range(9))), **options)
    initialize_embeddings_from_teacher(model, zoo.get("bert", encoder_layers=1))
    model.compile(loss=compute_loss)
    model.fit(
        posts["text"].str[:MAX_TRAINING_LENGTH], build_targets(posts), epochs=options["epochs"], verbose=2
    )
    return model


def print_validation(model: zoo.Classifier, posts: pd.DataFrame) -> None:
    for source, group in posts.groupby("source"):
        probabilities, scores = model.predict(group["text"], verbose=0), {}
        for task, columns in COLUMNS.items():
            if (mask := (group[task] >= 0).to_numpy()).any():
                true_labels, predicted = group[task].to_numpy()[mask], probabilities[mask][:, columns]
                if task == "binary" or source == "negations":
                    scores[f"{task} accuracy"] = np.mean(predicted.argmax(1) == true_labels)
                else:
                    scores[f"{task} macro-F1"] = compute_f1(true_labels, predicted)
        print(source, *(f"{name} {score:.3f}" for name, score in scores.items()))


def extract_task(model: zoo.Classifier, task: str, options: Mapping[str, float]) -> zoo.Classifier:
    """Return a student with only the columns of `task`, weights rounded to bfloat16, and no seen posts."""
    student = zoo.get("student", labels=LABELS[task], **options)
    for layer, trained_layer in zip(student.layers, model.layers, strict=True):
        if layer.trainable_weights:
            columns = COLUMNS[task] if layer.name in ("scores", "ngram_votes") else slice(None)
            weights = [
                weight[..., columns].astype(ml_dtypes.bfloat16) for weight in trained_layer.get_weights()
            ]
            layer.set_weights([weight.astype(np.float32) for weight in weights])
    return student


def find_polar_words(student: zoo.Classifier) -> dict[str, list[str]]:
    """Return jieba's adjectives, verbs and idioms that `student` finds polar and no held-out negation has."""
    lines = (importlib.resources.files("jieba") / "dict.txt").read_text("utf-8").splitlines()
    entries = pd.DataFrame(map(str.split, lines), columns=["word", "count", "tag"]).astype({"count": int})
    entries = entries.query("count >= 50 and tag in ('a', 'ad', 'an', 'v', 'i', 'z')")
    files = ROOT / "benchmarks" / "negations.csv", Path(__file__).with_name("negations_validation.csv")
    held_out_text = "\n".join(file.read_text("utf-8") for file in files)
    words = entries["word"][entries["word"].str.fullmatch("[^不没未无别非]{2,4}")]
    words = words[[word not in held_out_text for word in words]]
    probabilities = np.minimum(student.predict(words, verbose=0), student.predict("很" + words, verbose=0))
    return {
        label: words[probabilities[:, student.labels.index(label)] > MIN_WORD_PROBABILITY].tolist()
        for label in ("negative", "positive")
    }


def train_negation(student: zoo.Classifier, posts: pd.DataFrame, held_out_texts: list[str]) -> None:
    """Train the polarity student on negations of thousands of words, mixed with a sample of its `posts`."""
    written = generate_posts(NEGATION_POST_COUNT, find_polar_words(student))
    written = written[written["text"].isin(select_unseen_posts(written["text"].tolist(), [], held_out_texts))]
    polarities = pd.Index(student.labels).get_indexer(written["polarity"])
    written = written.assign(polarity=polarities, emotion=-1, binary=-1, source="written")
    replayed = posts.query("source != 'weibo_everyday' and (polarity >= 0 or binary >= 0)")
    posts = pd.concat([written, replayed.sample(NEGATION_REPLAY_COUNT, random_state=0)])
    tasks = ["polarity", "binary"]
    student.compile(loss=functools.partial(compute_loss, tasks=tasks))
    student.optimizer.learning_rate = NEGATION_LEARNING_RATE
    student.fit(posts["text"].str[:MAX_TRAINING_LENGTH], build_targets(posts, tasks), verbose=2)


def save_compressed(model: zoo.Classifier, file: Path) -> None:
    """Save with DEFLATE, which halves the size of weights that were rounded to bfloat16."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        model.save(stored_file := Path(temporary_directory, file.name))
        with (
            zipfile.ZipFile(stored_file) as stored,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as compressed,
        ):
            for name in stored.namelist():
                compressed.writestr(name, stored.read(name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extra_labels", type=Path, help="more posts in the format of weibo_opinions")
    parser.add_argument("--out", type=Path, default=ROOT / "zoo" / "pretrained")
    arguments = parser.parse_args()
    posts = load_posts(arguments.extra_labels)
    print(posts.groupby(["split", "source"]).size().to_string())
    training = posts.query("split == 'train'")
    model = train_model(training, OPTIONS)
    validation = posts.query("split == 'validation'")
    print_validation(model, validation)
    validation = validation.query("source == 'weibo_opinions'")
    for task in "polarity", "emotion":
        student = extract_task(model, task, OPTIONS)
        if task == "polarity":
            train_negation(student, training, posts.query("split != 'train'")["text"].tolist())
            student = extract_task(student, task, OPTIONS)
        calibrate_model(student, validation[task].to_numpy(), student.predict(validation["text"], verbose=0))
        save_compressed(student, arguments.out / f"weibo_{task}.keras")


if __name__ == "__main__":
    main()
