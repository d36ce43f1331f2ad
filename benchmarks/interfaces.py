"""Every family of models and every command, through Python, the command line and the SavedModel.

    python benchmarks/interfaces.py [--only NAME...] > benchmarks/results/interfaces.csv

The posts are distinct: halves of the everyday posts of SMP2020-EWECT, joined at random. Each interface runs
in processes of its own. Models have their default size and, but for the bundled one, untrained heads, which
take the same time. The cascade defers a tenth of the posts. Needs psutil, and the `beam` extra.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil
from measuring import generate_distinct_posts, measure_process

from keras_senti.timing import Timer

SIZES = (1, 1_000, 100_000)
# BERT needs over half an hour for 100,000 posts, and pairs need minutes for 1,000.
MODELS = {
    "student": SIZES,
    "textcnn": SIZES,
    "bigru": SIZES,
    "text_level_gcn": SIZES,
    "text_gcn": SIZES,
    "cascade": SIZES[:2],
    "bert_fgm_bigru": SIZES[:2],
    "bert_lexicon_bilstm_attention_cnn": SIZES[:2],
    "bert_text_level_gcn": SIZES[:2],
    "bert_multi_aspect": SIZES[:2],
    "bert_pair_absa": (1, 50),
}
# Each command's sizes, arguments and options. Those that train use `student`, and the rest the bundled model.
COMMANDS: dict[str, tuple[tuple[int, ...], list[str], dict[str, Any]]] = {
    "models": ((0,), [], {}),
    "datasets": ((0,), [], {}),
    "inspect": (SIZES, ["{posts}"], {}),
    "sample": (SIZES, ["{posts}"], {"out": "{out}.xlsx"}),
    "predict": (SIZES, ["{posts}"], {"out": "{out}.xlsx"}),
    "predict_shards": (SIZES, ["{posts}"], {"out": "{out}", "model": "{directory}/student/1"}),
    "report": (SIZES, ["{posts}"], {"out": "{out}.html"}),
    "topics": (SIZES[1:], ["{posts}"], {"out": "{out}"}),
    "evaluate": (SIZES, ["{directory}/student/model.keras", "{labelled}"], {}),
    "export": ((0,), ["{directory}/student/model.keras"], {"out": "{out}"}),
    "train": (SIZES[1:], ["student", "{labelled}"], {"out": "{out}", "epochs": 1}),
    "compare": (SIZES[1:2], ["student"], {"data": "{labelled}", "out": "{out}", "epochs": 1}),
    "distill": (SIZES[1:], ["{directory}/teacher", "{posts}"], {"out": "{out}", "epochs": 1}),
    "benchmark": (SIZES[1:2], ["student", "{labelled}"], {}),
}
SERVING_BATCH_SIZE = 64
SINGLE_POST_CALLS = 20


def prepare_inputs(directory: Path, names: list[str]) -> None:
    """Write the posts and the models."""
    import numpy as np
    import pandas as pd

    import keras_senti
    import zoo
    from data_builders import corpora
    from keras_senti.training.labelled_data import DataSource
    from keras_senti.training.splits import load_aspect_splits
    from zoo.classifiers.cascade import cascade, compute_margins

    corpus = corpora.load("smp2020_ewect/usual").splits["train"]
    classes = {"negative": "angry", "neutral": "neutral", "positive": "happy"}
    posts = pd.concat(
        pd.DataFrame(
            {"text": generate_distinct_posts(corpus["text"][corpus["label"] == emotion].tolist(), 34_000)}
        ).assign(label=label)
        for label, emotion in classes.items()
    ).sample(frac=1, random_state=0)
    generator = np.random.default_rng(0)
    posts["time"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        generator.integers(60 * 24, size=len(posts)), "h"
    )
    posts["place"] = generator.choice(["湖北", "北京", "广东", "四川"], len(posts))
    for size in {0, *SIZES, *MODELS["bert_pair_absa"]}:
        posts[:size].drop(columns="label").to_csv(directory / f"posts-{size}.csv", index=False)
        posts[len(posts) - size :].to_csv(directory / f"labelled-{size}.csv", index=False)
    (directory / "posts.json").write_text(json.dumps(posts["text"].tolist()), "utf-8")

    def build_model(name: str) -> zoo.Classifier:
        if name == "student":
            return zoo.pretrained("weibo_polarity")
        if name == "cascade":
            margins = compute_margins(build_model("student").predict(posts["text"][:1_000], verbose=0))
            return cascade(
                build_model("student"), build_model("bert_fgm_bigru"), float(np.quantile(margins, 0.1))
            )
        entry = zoo.entry(name)
        options = {"corpus": corpus["text"][:10_000]} if "corpus" in entry.option_types else {}
        options |= (
            {"aspects": load_aspect_splits(DataSource(["bdci2018_car"])).keywords} if entry.by_aspect else {}
        )
        return zoo.get(name, **options)

    for name in {"student", *names} & set(MODELS):
        model = build_model(name)
        model.save(directory / name / "model.keras")
        model.export(directory / name / "1")
    if "distill" in names:
        keras_senti.train("student", directory / "labelled-1000.csv", directory / "teacher", epochs=1)


def measure_seconds(function: Callable[..., object], *arguments: object, **options: object) -> float:
    with Timer() as timer:
        function(*arguments, **options)
    return timer.seconds


def get_process_age() -> float:
    return time.time() - psutil.Process().create_time()


def load_score_function(directory: Path, interface: str) -> Callable[[list[str]], Any]:
    if interface == "python":
        import zoo

        model = zoo.load(directory / "model.keras")
        return lambda texts: model.predict(texts, verbose=0)
    import tensorflow as tf

    saved_model = tf.saved_model.load(str(directory / "1"))
    return lambda texts: [
        saved_model.signatures["serving_default"](
            text=tf.constant(texts[offset : offset + SERVING_BATCH_SIZE])
        )["label"].numpy()
        for offset in range(0, len(texts), SERVING_BATCH_SIZE)
    ]


def time_model(directory: Path, name: str, interface: str) -> dict[Any, float]:
    """Start-up runs to the first prediction. One post's time is the median of 20 later calls."""
    texts = json.loads((directory / "posts.json").read_text("utf-8"))
    score = load_score_function(directory / name, interface)
    score(texts[-1:])
    measurements = {
        "start_up": get_process_age(),
        1: statistics.median(measure_seconds(score, [text]) for text in texts[:SINGLE_POST_CALLS]),
    }
    return measurements | {size: measure_seconds(score, texts[:size]) for size in MODELS[name][1:]}


def build_arguments(directory: Path, name: str, size: int) -> tuple[list[str], dict[str, Any]]:
    _, arguments, options = COMMANDS[name]
    placeholders = {stem: directory / f"{stem}-{size}.csv" for stem in ("posts", "labelled")}
    placeholders |= {"directory": directory, "out": Path(tempfile.mkdtemp(dir=directory.parent), "out")}
    options = {
        key: value.format(**placeholders) if isinstance(value, str) else value
        for key, value in options.items()
    }
    return [argument.format(**placeholders) for argument in arguments], options


def time_function(directory: Path, name: str) -> dict[Any, float]:
    """Start-up runs to the end of a first call on the smallest size."""
    import keras_senti

    def time_call(size: int) -> float:
        arguments, options = build_arguments(directory, name, size)
        return measure_seconds(getattr(keras_senti, name), *arguments, **options)

    sizes = COMMANDS[name][0]
    time_call(sizes[0])
    return {"start_up": get_process_age()} | {size: time_call(size) for size in sizes}


def build_command_line(directory: Path, name: str, size: int) -> list[Any]:
    if name in MODELS:
        posts, model = directory / f"posts-{size}.csv", directory / name / "model.keras"
        return ["predict", posts, "--model", model, "--out", directory.parent / f"{name}-{size}.csv"]
    arguments, options = build_arguments(directory, name, size)
    return [name.replace("_", "-"), *arguments, *(f"--{key}={value}" for key, value in options.items())]


def measure_interfaces(directory: Path, name: str) -> Iterator[tuple[str, dict[str, float]]]:
    for interface in ("python", "saved_model") if name in MODELS else ("python",):
        result = measure_process(__file__, "--child", interface, "--directory", directory, "--only", name)
        yield interface, json.loads(result["output"].splitlines()[-1]) | {"peak_gb": result["peak_gb"]}
    sizes = MODELS.get(name) or COMMANDS[name][0]
    runs = {
        str(size): measure_process("-m", "keras_senti", *build_command_line(directory, name, size))
        for size in sizes
    }
    measurements = {size: run["seconds"] for size, run in runs.items()}
    yield "cli", measurements | {"peak_gb": max(run["peak_gb"] for run in runs.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=[*MODELS, *COMMANDS], default=[*MODELS, *COMMANDS])
    parser.add_argument("--child", help=argparse.SUPPRESS)
    parser.add_argument("--directory", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child == "prepare":
        return prepare_inputs(arguments.directory, arguments.only)
    if arguments.child:
        name = arguments.only[0]
        measurements = (
            time_model(arguments.directory, name, arguments.child)
            if name in MODELS
            else time_function(arguments.directory, name)
        )
        return print(json.dumps(measurements))

    print("name,interface,measure,value")  # A numeric measure is a post count, with its seconds.
    print(f"import tensorflow,python,start_up,{measure_process('-c', 'import tensorflow')['seconds']:.4g}")
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, "inputs")
        directory.mkdir()
        measure_process(__file__, "--child", "prepare", "--directory", directory, "--only", *arguments.only)
        for name in arguments.only:
            for interface, measurements in measure_interfaces(directory, name):
                for measure, value in measurements.items():
                    print(f"{name},{interface},{measure},{value:.4g}")
                sys.stdout.flush()


if __name__ == "__main__":
    main()
