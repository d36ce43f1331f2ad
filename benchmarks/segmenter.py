"""The in-graph segmenter against `jieba.lcut(HMM=False)`, on the cleaned posts of public corpora.

    python benchmarks/segmenter.py

Both are timed with their dictionaries loaded, and the fastest of three passes is reported.
"""

import operator
import timeit
from collections.abc import Callable

import jieba
import tensorflow as tf

from data_builders import corpora
from zoo.text.cleaning import clean
from zoo.text.dictionary import load_dictionary
from zoo.text.segmenter import Segmenter

POST_COUNT = 3000
BATCH_SIZES = 1, 32, 1024
MAX_BATCH_COUNT = 300


def measure_throughput(function: Callable[[], object], post_count: int) -> str:
    return f"{post_count / min(timeit.repeat(function, number=1, repeat=3)):,.0f}"


def measure_corpus(name: str, segmenter: Segmenter, reference: jieba.Tokenizer) -> list[str]:
    """Return one row of the results table."""
    posts = clean(corpora.load(name).splits["train"]["text"].sample(POST_COUNT, random_state=0).tolist())
    expected = [[word for word in reference.lcut(post, HMM=False) if word != " "] or [""] for post in posts]
    match_count = sum(map(operator.eq, segmenter.segment_texts(posts), expected, strict=True))
    row = [
        name,
        f"{match_count / POST_COUNT:.2%}",
        measure_throughput(lambda: [reference.lcut(post, HMM=False) for post in posts], POST_COUNT),
    ]
    traced = tf.function(segmenter).get_concrete_function(tf.TensorSpec([None], tf.string))
    for batch_size in BATCH_SIZES:
        sample = posts[: batch_size * MAX_BATCH_COUNT]
        batches = [
            tf.constant(sample[start : start + batch_size]) for start in range(0, len(sample), batch_size)
        ]
        row.append(measure_throughput(lambda batches=batches: list(map(traced, batches)), len(sample)))
    return row


def main() -> None:
    reference = jieba.Tokenizer()
    reference.FREQ, reference.total = reference.gen_pfdict(reference.get_dict_file())
    reference.initialized = True
    segmenter = Segmenter(*load_dictionary())
    print("Corpus", "Identical", "jieba, posts/s", *(f"Batch size {size}" for size in BATCH_SIZES), sep=" | ")
    for name in "ncov2020", "weibo2018", "chnsenticorp":
        print(*measure_corpus(name, segmenter, reference), sep=" | ")


if __name__ == "__main__":
    main()
