"""The cost of one very long post to the 63 short ones that a server batches with it.

    python benchmarks/merged_batch.py [MODEL ...]

Times the SavedModel of one model of each family, on posts of ncov2020.
"""

import sys
import tempfile
import timeit
from pathlib import Path

import tensorflow as tf

import zoo
from data_builders import corpora

FAMILIES = [
    "bert_fgm_bigru",
    "bigru",
    "textcnn",
    "bert_lexicon_bilstm_attention_cnn",
    "text_level_gcn",
    "text_gcn",
    "student",
]


def measure_milliseconds(serve, posts: list[str]) -> float:
    text = tf.constant(posts)
    return 1000 * min(timeit.repeat(lambda: serve(text=text), number=1, repeat=6))


def main() -> None:
    texts = corpora.load("ncov2020").splits["train"]["text"]
    short_posts, long_posts = texts[texts.str.len() <= 20][:63].tolist(), ["".join(texts)[:10_000]]
    print("| Model | 63 short, ms | 1 long, ms | Merged, ms | Ratio |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or FAMILIES:
        options = {"corpus": texts[:500].tolist()} if "corpus" in zoo.entry(name).option_types else {}
        with tempfile.TemporaryDirectory() as directory:
            zoo.get(name, **options).export(Path(directory, "1"))
            loaded = tf.saved_model.load(Path(directory, "1"))
        serve = loaded.signatures["serving_default"]
        short_ms, long_ms, merged_ms = (
            measure_milliseconds(serve, posts)
            for posts in (short_posts, long_posts, short_posts + long_posts)
        )
        ratio = merged_ms / (short_ms + long_ms)
        print(
            f"| `{name}` | {short_ms:.1f} | {long_ms:.1f} | {merged_ms:.1f} | {ratio:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
