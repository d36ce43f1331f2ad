"""Reading speed against pandas, and `predict`'s time and memory as files grow.

    python benchmarks/reading.py DIRECTORY [--rows 100000 1000000] [--model RUN]

DIRECTORY holds a crawl's CSV files. Without --model, `predict` gets a stub that returns at once, so that
only reading and writing are measured. Peak memory needs Linux or macOS.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import keras_senti
from data_builders import read_posts
from keras_senti.timing import Timer


class StubModel:
    labels = ("negative", "neutral", "positive")

    def predict(self, texts: list[str], verbose: int) -> np.ndarray:
        return np.random.default_rng(0).dirichlet([1, 1, 1], len(texts))


def measure_seconds(job: Callable[[], object]) -> float:
    with Timer() as timer:
        job()
    return timer.seconds


def compare_with_pandas(directory: Path) -> None:
    jobs = {
        "pandas.read_csv loop": lambda: [pd.read_csv(file) for file in sorted(directory.glob("*.csv"))],
        "read_posts": lambda: read_posts(directory),
    }
    times = np.median([[measure_seconds(job) for job in jobs.values()] for _ in range(3)], axis=0)
    for name, median in zip(jobs, times, strict=True):
        print(f"{name}: {median:.2f} s ({median / times[0]:.1f}x)")


def write_repeated_crawl(directory: Path, row_count: int, path: Path) -> None:
    posts = pd.concat(pd.read_csv(file, dtype=str) for file in sorted(directory.glob("*.csv")))
    posts = posts.dropna(axis=1, thresh=len(posts) // 2).dropna()
    posts = posts[posts.iloc[:, 0] != posts.columns[0]]
    for start in range(0, row_count, len(posts)):
        posts[: row_count - start].to_csv(path, mode="a", header=not start, index=False)


def measure_predict(source: Path, model: str | None) -> None:
    seconds = measure_seconds(
        lambda: keras_senti.predict(source, source.with_name("out.csv"), model or StubModel())
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        json.dumps(
            {"seconds": round(seconds, 1), "peak_mb": peak >> (20 if sys.platform == "darwin" else 10)}
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--model")
    parser.add_argument("--step", choices=["compare", "repeat", "predict"], help=argparse.SUPPRESS)
    parser.add_argument("--file", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step == "compare":
        return compare_with_pandas(options.path)
    if options.step == "repeat":
        return write_repeated_crawl(options.path, options.rows[0], options.file)
    if options.step == "predict":
        return measure_predict(options.file, options.model)

    # A process for each step, since a child starts with its parent's peak memory.
    def run_step(step: str, *arguments: str) -> None:
        subprocess.run([sys.executable, __file__, *sys.argv[1:], "--step", step, *arguments], check=True)

    run_step("compare")
    for row_count in options.rows:
        with tempfile.TemporaryDirectory() as temporary_directory:
            file = Path(temporary_directory, "posts.csv")
            run_step("repeat", "--file", str(file), "--rows", str(row_count))
            print(f"predict, {row_count:,} rows, {file.stat().st_size >> 20} MB:", end=" ", flush=True)
            run_step("predict", "--file", str(file))


if __name__ == "__main__":
    main()
