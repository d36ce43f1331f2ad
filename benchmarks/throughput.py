"""Posts per second, from text to labels, on ncov2020's test posts. Each contender has its own process."""

import multiprocessing
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from data_builders import corpora
from keras_senti.timing import Timer

WARM_UP_POST_COUNT = 32
STRIDE = 3  # every third test post is timed


def load_texts(split: str) -> list[str]:
    return corpora.load("ncov2020").splits[split]["text"].tolist()


def measure_throughput(predict: Callable[[list[str]], object], texts: list[str], repeats: int = 1) -> float:
    """Return the median posts per second, after a warm-up on other posts."""
    predict(load_texts("validation")[:WARM_UP_POST_COUNT])
    seconds = []
    for _ in range(repeats):
        with Timer() as timer:
            predict(texts)
        seconds.append(timer.seconds)
    return len(texts) / statistics.median(seconds)


def measure_onnx_int8() -> float:
    """Return the throughput of BERT-base in ONNX Runtime int8, at its best batch size."""
    import peers

    scorers = [peers.create_onnx_scorer(int8=True, batch_size=size) for size in (1, 4, 16)]
    fastest = max(scorers, key=lambda scorer: measure_throughput(scorer, load_texts("validation")[-96:]))
    return measure_throughput(lambda texts: fastest(texts).argmax(1), load_texts("test")[::STRIDE])


def measure_snownlp() -> float:
    from snownlp import SnowNLP

    return measure_throughput(
        lambda texts: [SnowNLP(text).sentiments > 0.5 for text in texts], load_texts("test")[::STRIDE]
    )


def measure_model(source: str | Path, stride: int = STRIDE, repeats: int = 1) -> float:
    from keras_senti.scoring.loading import load_scorer
    from keras_senti.scoring.scorer import score_texts

    scorer = load_scorer(source)
    return measure_throughput(lambda texts: score_texts(texts, scorer), load_texts("test")[::stride], repeats)


def run_in_new_process[T](function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(function, *arguments).result()
    print(function.__name__, *arguments, result, file=sys.stderr)
    return result
