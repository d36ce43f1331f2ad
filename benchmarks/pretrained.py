"""Test metrics and speed of pretrained models.

    python benchmarks/pretrained.py accuracy weibo_polarity weibo_emotion > benchmarks/results/pretrained.csv
    python benchmarks/pretrained.py throughput weibo_polarity weibo_emotion
    python benchmarks/pretrained.py command weibo_polarity

A model is a pretrained name, a run or a `.keras` file. KERAS_SENTI_DATA must also hold
`weibo_opinions/test.csv` and `covid_students/test.csv`. `throughput` needs the `peers` extra.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import generate_distinct_posts, measure_process
from throughput import STRIDE, load_texts, measure_model, measure_onnx_int8, run_in_new_process

from data_builders import corpora
from keras_senti.metrics.classification import summarize_metrics
from keras_senti.scoring.loading import load_scorer

ROOT = Path(__file__).parents[1]
CRAWL_POST_COUNT = 631_342
EMOTION_POLARITIES = {"angry": "negative", "fear": "negative", "sad": "negative", "happy": "positive"}
POLARITY_CORPORA = ["ncov2020", "weibo2018", "chnsenticorp", "weibo_senti_100k/emoticons", "weibo_senti_100k"]

type Row = dict[str, str | float]


def load_test_sets(task: str) -> dict[str, pd.DataFrame]:
    data_directory = Path(os.environ["KERAS_SENTI_DATA"])
    opinions = pd.read_csv(data_directory / "weibo_opinions" / "test.csv")
    test_sets = {"weibo_opinions": opinions.rename(columns={task: "label"})}
    for name in "smp2020_ewect/usual", "smp2020_ewect/virus":
        test_sets[name] = corpora.load(name).splits["test"]
    if task == "emotion":
        return test_sets
    test_sets = {name: posts.replace({"label": EMOTION_POLARITIES}) for name, posts in test_sets.items()}
    return test_sets | {
        "covid_students": pd.read_csv(data_directory / "covid_students" / "test.csv"),
        **{name: corpora.load(name).splits["test"] for name in POLARITY_CORPORA},
        "negations.csv": pd.read_csv(ROOT / "benchmarks" / "negations.csv"),
        "labelled_posts.csv": pd.read_csv(ROOT / "examples" / "labelled_posts.csv"),
    }


def measure_accuracy(models: list[str]) -> Iterator[Row]:
    for model in models:
        scorer = load_scorer(model)
        labels = list(scorer.labels)
        task = "polarity" if "negative" in labels else "emotion"
        for name, posts in load_test_sets(task).items():
            posts = posts[posts["label"].isin(labels)]
            true_labels = pd.Index(labels).get_indexer(posts["label"])
            probabilities = scorer.predict_proba(posts["text"].tolist())
            summary = summarize_metrics(true_labels, probabilities, labels)
            row = {"model": scorer.name, "data": name, "posts": len(posts), "accuracy": summary["accuracy"]}
            if "neutral" not in posts["label"].to_numpy():
                is_positive = probabilities[:, 2] > probabilities[:, 0]
                yield row | {"accuracy_without_neutral": np.mean(is_positive == (true_labels == 2))}
                continue
            low, high = summary["intervals"]["macro_f1"]
            row |= {"macro_f1": summary["macro_f1"], "low": low, "high": high}
            row["calibration_error"] = summary["calibration_error"]
            if task == "polarity":
                row["predicted_negative"] = np.mean(probabilities.argmax(1) == 0)
                row["true_negative"] = np.mean(true_labels == 0)
            yield row


def compare_throughput(models: list[str]) -> Iterator[Row]:
    peer_speed = run_in_new_process(measure_onnx_int8)
    yield {"model": "ONNX Runtime int8", "posts_per_second": peer_speed, "speedup": 1.0}
    for model in models:
        speed = run_in_new_process(measure_model, model, STRIDE, 9)
        yield {"model": model, "posts_per_second": speed, "speedup": speed / peer_speed}


def measure_command(models: list[str]) -> Iterator[Row]:
    texts = pd.Series(generate_distinct_posts(load_texts("train"), CRAWL_POST_COUNT), name="text")
    with tempfile.TemporaryDirectory() as temporary_directory:
        input_file, output_file = (Path(temporary_directory, name) for name in ("posts.csv", "scored.csv"))
        for post_count in 10, CRAWL_POST_COUNT:
            texts[:post_count].to_csv(input_file, index=False)
            for model in models:
                result = measure_process(
                    "-m", "keras_senti", "predict", input_file, "--out", output_file, "--model", model
                )
                yield {
                    "model": model,
                    "posts": post_count,
                    "seconds": result["seconds"],
                    "peak_gb": result["peak_gb"],
                }


def main() -> None:
    parts = {"accuracy": measure_accuracy, "throughput": compare_throughput, "command": measure_command}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    print(pd.DataFrame(parts[arguments.part](arguments.models)).round(4).to_csv(index=False), end="")


if __name__ == "__main__":
    main()
