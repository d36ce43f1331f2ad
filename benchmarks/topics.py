"""The clustering metrics on car comments, and the run time of `topics` on COVID posts.

python benchmarks/topics.py table
KERAS_SENTI_DATA=directory python benchmarks/topics.py speed
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from measuring import measure_process

import keras_senti
from data_builders import corpora, read_posts


def print_method_table() -> None:
    corpus = corpora.load("bdci2018_car")
    comments = corpus.splits["train"]
    mention_mask = np.array(comments["label"].tolist()) != "none"
    single_subject = comments[["text"]].assign(subject=mention_mask.argmax(1))[mention_mask.sum(1) == 1]
    result = keras_senti.topics(single_subject, count=len(corpus.aspects), compare=True, subject="subject")
    print(result.comparison.round(3).to_csv(index=False), end="")


def measure_speed() -> None:
    crawl = Path(os.environ["KERAS_SENTI_DATA"], "covid2020_posts")
    with tempfile.TemporaryDirectory() as directory:
        sample = Path(directory, "10000.csv")
        read_posts(crawl)[["text"]].drop_duplicates().sample(10_000, random_state=0).to_csv(
            sample, index=False
        )
        for source in sample, crawl:
            run = measure_process(
                "-m", "keras_senti", "topics", source, "--out", Path(directory, source.stem)
            )
            print(f"{source.name}: {run['seconds']:.0f} s, {run['peak_gb']:.1f} GB\n{run['output']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["table", "speed"])
    {"table": print_method_table, "speed": measure_speed}[parser.parse_args().job]()
