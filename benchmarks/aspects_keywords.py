"""The polarity metrics of keyword aspects, on labelled mentions that a keyword detects.

    python benchmarks/aspects_keywords.py --split validation
    python benchmarks/aspects_keywords.py --mentions FILE.csv --aspects FILE.yaml

Without `--mentions` it reads bdci2018_car, with keywords mined from its training split. A mentions file has
the columns `text`, `aspect`, `label` and `split`.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from data_builders.aspects.lexicon import NONE, Aspects, read_aspects
from keras_senti.scoring.loading import load_scorer
from keras_senti.training.labelled_data import DataSource
from keras_senti.training.splits import load_aspect_splits


def load_car_mentions(split: str) -> tuple[pd.DataFrame, Aspects]:
    splits = load_aspect_splits(DataSource(["bdci2018_car"]))
    posts = getattr(splits, split)
    mentions = posts.assign(aspect=[list(splits.keywords)] * len(posts)).explode(["aspect", "label"])
    return mentions[mentions["label"] != NONE], splits.keywords


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    for option in "--mentions", "--aspects", "--model":
        parser.add_argument(option)
    arguments = parser.parse_args()
    if arguments.mentions:
        mentions = pd.read_csv(arguments.mentions).query("split == @arguments.split")
        lexicon = read_aspects(arguments.aspects)
    else:
        mentions, lexicon = load_car_mentions(arguments.split)
    scorer = load_scorer(arguments.model, lexicon)
    label_ids = scorer.predict_proba(mentions["text"].tolist()).argmax(axis=-1)
    aspect_ids = mentions["aspect"].map(scorer.aspects.index).to_numpy(int)
    mentions = mentions.assign(predicted=np.take(scorer.labels, label_ids[range(len(mentions)), aspect_ids]))
    detected = mentions[mentions["predicted"] != NONE]
    macro_f1 = f1_score(detected["label"], detected["predicted"], average="macro")
    print(f"{len(detected):,} of {len(mentions):,} mentions detected; macro-F1 {macro_f1:.3f}")
    print("Negative proportion:")
    print((detected[["label", "predicted"]] == "negative").groupby(detected["aspect"]).mean().round(3))


if __name__ == "__main__":
    main()
