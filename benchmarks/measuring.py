"""What the benchmarks share: measuring a process, and generating any number of distinct posts."""

import sys
import tempfile
import time
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import psutil

from keras_senti.timing import Timer


class ProcessMeasurement(TypedDict):
    seconds: float
    peak_gb: float
    output: str


def measure_process(*arguments: object) -> ProcessMeasurement:
    """Run Python with `arguments`, and return its duration, peak resident memory and standard output."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        peak_bytes = 0
        with Timer() as timer:
            child = psutil.Popen([sys.executable, *map(str, arguments)], stdout=stdout, stderr=stderr)
            while child.poll() is None:
                peak_bytes = max(peak_bytes, child.memory_info().rss)
                time.sleep(0.02)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode:
            sys.exit(f"{arguments} failed:\n{stderr.read().decode(errors='replace')}")
        output = stdout.read().decode(errors="replace")
    return ProcessMeasurement(seconds=timer.seconds, peak_gb=peak_bytes / 1e9, output=output)


def generate_distinct_posts(posts: Sequence[str], post_count: int) -> list[str]:
    """Return distinct posts of realistic length, each the first half of one post and the rest of another."""
    generator = np.random.default_rng(0)
    distinct_posts: dict[str, None] = {}
    while len(distinct_posts) < post_count:
        for first, second in generator.integers(len(posts), size=(post_count - len(distinct_posts), 2)):
            head, tail = posts[first], posts[second]
            distinct_posts[head[: len(head) // 2] + tail[len(tail) // 2 :]] = None
    return list(distinct_posts)
