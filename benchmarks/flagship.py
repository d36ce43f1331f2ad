"""BERT-FGM-BiGRU against torch and ONNX Runtime, on the virus posts of SMP2020-EWECT.

    python benchmarks/flagship.py train [--precision mixed_bfloat16]
    python benchmarks/flagship.py predict [--precision mixed_bfloat16]

The implementations run sequentially in separate processes, so that peak memory is measured for each.
Requires the `peers` extra.
"""

import argparse
import functools
import json
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from measuring import measure_process

from data_builders import corpora
from keras_senti.timing import Timer

BATCH_SIZE, SERVING_BATCH_SIZE = 8, 64
WARM_UP_STEPS = 2  # excluded from every timing
WARM_UP_POSTS = WARM_UP_STEPS * BATCH_SIZE
GFLOP_PER_TOKEN = 0.171  # the dense layers of BERT-base and of the BiGRU

type Benchmark = Callable[[list[str], str], float]  # from texts and a precision to seconds


def sample_posts(post_count: int) -> list[str]:
    texts = corpora.load("smp2020_ewect/virus").splits["train"]["text"]
    return texts.drop_duplicates().sample(post_count, random_state=1).tolist()


def time_keras_training(texts: list[str], precision: str) -> float:
    import keras

    import zoo

    model = zoo.get("bert_fgm_bigru", precision=precision)
    timestamps: list[float] = []
    callback = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda *_, **__: timestamps.append(time.perf_counter())
    )
    labels = np.resize(model.labels, len(texts))
    model.fit(texts, labels, BATCH_SIZE, shuffle=False, verbose=0, callbacks=[callback])
    return timestamps[-1] - timestamps[WARM_UP_STEPS - 1]


def time_torch_training(texts: list[str], precision: str, group_by_length: bool = False) -> float:
    import peers
    import torch

    if group_by_length:  # the best case for grouping: the timed posts are fully sorted
        order = WARM_UP_POSTS + np.argsort(peers.count_tokens(texts[WARM_UP_POSTS:]))
        texts = texts[:WARM_UP_POSTS] + [texts[index] for index in order]
    model = peers.BertBiGru().train()
    optimizer = torch.optim.Adam(model.parameters(), 1e-5, fused=True)
    table = model.bert.embeddings.word_embeddings.weight

    def accumulate_gradients(batch: tuple[torch.Tensor, ...]) -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=precision != "float32"):
            loss = torch.nn.functional.cross_entropy(model(*batch), torch.arange(BATCH_SIZE) % 3)
        loss.backward()

    timestamps = []
    for start in range(0, len(texts), BATCH_SIZE):
        batch = peers.tokenize_texts(texts[start : start + BATCH_SIZE])
        accumulate_gradients(batch)
        rows = batch[0].unique()  # the other rows have no gradient
        original_rows = table.data[rows]
        table.data[rows] += 0.25 * table.grad[rows] / table.grad[rows].norm()
        accumulate_gradients(batch)
        table.data[rows] = original_rows
        optimizer.step()
        optimizer.zero_grad()
        timestamps.append(time.perf_counter())
    return timestamps[-1] - timestamps[WARM_UP_STEPS - 1]


def time_scorer(scorer: Callable[[list[str]], object], texts: list[str]) -> float:
    scorer(texts[:WARM_UP_POSTS])
    with Timer() as timer:
        scorer(texts[WARM_UP_POSTS:])
    return timer.seconds


def time_keras_prediction(texts: list[str], precision: str) -> float:
    import zoo

    model = zoo.get("bert_fgm_bigru", precision=precision)
    return time_scorer(lambda batch: model.predict(batch, verbose=0), texts)


def time_saved_model_prediction(texts: list[str], precision: str) -> float:
    import tensorflow as tf

    import zoo

    with tempfile.TemporaryDirectory() as directory:
        zoo.get("bert_fgm_bigru").export(Path(directory, "1"))
        saved_model = tf.saved_model.load(Path(directory, "1"))

    def serve_batches(posts: list[str]) -> None:
        for start in range(0, len(posts), SERVING_BATCH_SIZE):
            saved_model.signatures["serving_default"](
                text=tf.constant(posts[start : start + SERVING_BATCH_SIZE])
            )

    return time_scorer(serve_batches, texts)


def time_torch_prediction(texts: list[str], precision: str) -> float:
    import peers

    return time_scorer(peers.create_torch_scorer(bfloat16=precision != "float32"), texts)


def time_onnx_prediction(texts: list[str], precision: str, int8: bool = False) -> float:
    import peers

    return time_scorer(peers.create_onnx_scorer(int8), texts)


def estimate_matmul_time(texts: list[str], precision: str) -> float:
    """Return the time that the dense layers alone would take at this machine's best matmul throughput."""
    import peers
    import tensorflow as tf

    dtype = precision.removeprefix("mixed_")
    left, right = tf.random.normal((4096, 768), dtype=dtype), tf.random.normal((768, 3072), dtype=dtype)
    matmul = tf.function(tf.matmul)

    def time_matmuls(thread_count: int) -> float:
        with ThreadPoolExecutor(thread_count) as pool:
            return time_scorer(lambda _: list(pool.map(lambda _: matmul(left, right).shape, range(8))), [])

    gflops = 8 * 2 * 4096 * 768 * 3072 / 1e9 / min(map(time_matmuls, [1, 2] * 3))
    print(f"matmul: {gflops:.0f} GFLOP/s", file=sys.stderr)
    return peers.count_tokens(texts[WARM_UP_POSTS:]).sum() * GFLOP_PER_TOKEN / gflops


def get_benchmarks(job: str, precision: str) -> dict[str, Benchmark]:
    if job == "train":
        return {
            "keras-senti": time_keras_training,
            "torch": time_torch_training,
            "torch, length-grouped": functools.partial(time_torch_training, group_by_length=True),
        }
    any_precision = {
        "keras-senti": time_keras_prediction,
        "torch, length-sorted": time_torch_prediction,
        "matmul ceiling": estimate_matmul_time,
    }
    float32_only = {
        "keras-senti SavedModel, batches of 64": time_saved_model_prediction,
        "ONNX Runtime, length-sorted": time_onnx_prediction,
        "ONNX Runtime int8, length-sorted": functools.partial(time_onnx_prediction, int8=True),
    }
    return any_precision | float32_only if precision == "float32" else any_precision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["train", "predict"])
    parser.add_argument("--precision", choices=["float32", "mixed_bfloat16"], default="float32")
    parser.add_argument("--posts", type=int, help="the number to time (default: 96 to train, 512 to predict)")
    parser.add_argument("--only", help="run this implementation in this process, and print its seconds")
    arguments = parser.parse_args()
    post_count = (arguments.posts or {"train": 96, "predict": 512}[arguments.job]) // BATCH_SIZE * BATCH_SIZE
    benchmarks = get_benchmarks(arguments.job, arguments.precision)
    if arguments.only:
        print(benchmarks[arguments.only](sample_posts(post_count + WARM_UP_POSTS), arguments.precision))
        return
    throughputs = {}
    for name in benchmarks:
        measurement = measure_process(*sys.argv, "--only", name)
        throughputs[name] = post_count / float(measurement["output"].split()[-1])
        metrics = {
            "posts_per_second": throughputs[name],
            "keras_senti_speedup": throughputs["keras-senti"] / throughputs[name],
            "peak_gb": measurement["peak_gb"],
        }
        print(json.dumps({name: {key: round(value, 2) for key, value in metrics.items()}}), flush=True)


if __name__ == "__main__":
    main()
