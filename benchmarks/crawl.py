"""A distilled student and its cascade, against ONNX Runtime int8 and SnowNLP.

    python benchmarks/crawl.py TEACHER DISTILLED > benchmarks/results/crawl.json

TEACHER is a run trained on ncov2020, and DISTILLED the run that `distill` made from it. The cascade has
the threshold that defers a tenth of the validation posts, whichever `distill` chose. Needs the `peers` extra.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from throughput import (
    STRIDE,
    load_texts,
    measure_model,
    measure_onnx_int8,
    measure_snownlp,
    run_in_new_process,
)

from data_builders import corpora
from keras_senti.metrics import classification

DEFERRED_FRACTION = 0.1


def read_operating_points(distilled: Path) -> list[dict[str, float]]:
    return json.loads((distilled / "metrics.json").read_text("utf-8"))["trade_off"]


def save_cascade(teacher: Path, distilled: Path, file: Path) -> None:
    import zoo

    point = min(
        read_operating_points(distilled), key=lambda point: abs(point["passed_on"] - DEFERRED_FRACTION)
    )
    student = zoo.load(distilled / "student" / "model.keras")
    zoo.cascade(student, zoo.load(teacher / "model.keras"), point["threshold"]).save(file)


def compute_test_metrics(teacher: Path, distilled: Path, cascade: Path) -> dict[str, object]:
    """Return the test metrics. The teacher's and the student's probabilities are read from their runs."""
    import zoo
    from keras_senti.distillation.trade_off import combine_probabilities
    from zoo.classifiers.cascade import compute_margins

    corpus = corpora.load("ncov2020")
    true_labels = pd.Index(corpus.labels).get_indexer(corpus.splits["test"]["label"])
    runs = {"teacher": teacher, "student": distilled / "student"}
    probabilities = {name: np.load(run / "test_probabilities.npy") for name, run in runs.items()}
    model = zoo.load(cascade)
    probabilities["cascade"] = model.predict(load_texts("test"), verbose=0)
    metrics = {}
    for name, values in probabilities.items():
        summary = classification.summarize_metrics(true_labels, values, corpus.labels)
        metrics[name] = {key: summary[key] for key in ("posts", "accuracy", "macro_f1", "calibration_error")}
        metrics[name]["macro_f1_interval"] = summary["intervals"]["macro_f1"]
        if name != "teacher":
            predicted_labels = values.argmax(1), probabilities["teacher"].argmax(1)
            metrics[name]["minus_teacher"] = classification.compute_paired_difference(
                true_labels, *predicted_labels
            )
    deferred_mask = compute_margins(probabilities["student"]) < model.record.options["threshold"]
    metrics["cascade"]["passed_on"] = float(np.mean(deferred_mask))
    metrics["other_thresholds"] = [
        {
            "validation_passed_on": point["passed_on"],
            "validation_macro_f1": point["macro_f1"],
            "test_macro_f1": classification.compute_f1(
                true_labels,
                combine_probabilities(probabilities["student"], probabilities["teacher"], point["threshold"]),
            ),
        }
        for point in read_operating_points(distilled)
    ]
    return metrics


def measure_speeds(teacher: Path, distilled: Path, cascade: Path) -> dict[str, dict[str, float]]:
    speeds = {
        "onnx_int8": run_in_new_process(measure_onnx_int8),
        "snownlp": run_in_new_process(measure_snownlp),
        "teacher_on_every_24th_post": run_in_new_process(measure_model, teacher, 24),
        "cascade_on_all_posts": run_in_new_process(measure_model, cascade, 1),
        "student": run_in_new_process(measure_model, distilled / "student", STRIDE, 9),
        "student_on_all_posts": run_in_new_process(measure_model, distilled / "student", 1, 9),
    }
    return {"posts_per_second": speeds} | {
        f"times_{peer}": {name: speed / speeds[peer] for name, speed in speeds.items()}
        for peer in ("onnx_int8", "snownlp")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("teacher", type=Path)
    parser.add_argument("distilled", type=Path)
    parts = {"speeds": measure_speeds, "ncov2020_test": compute_test_metrics}
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        paths = arguments.teacher, arguments.distilled, Path(temporary_directory, "cascade.keras")
        run_in_new_process(save_cascade, *paths)
        results = {name: parts[name](*paths) for name in arguments.only}
    print(
        json.dumps(json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 4)), indent=2)
    )


if __name__ == "__main__":
    main()
