"""The labelled posts that the pretrained students are trained and validated on."""

import os
from pathlib import Path

import pandas as pd
from written_posts import generate_posts

from data_builders import corpora
from keras_senti.distillation.transfer_set import select_unseen_posts

ROOT = Path(__file__).parents[2]
LABELS = {
    "polarity": ["negative", "neutral", "positive"],
    "emotion": ["angry", "fear", "happy", "neutral", "sad", "surprise"],
    # A corpus without a neutral class, or with another boundary for it, says which polarity is the likelier.
    "binary": ["negative", "positive"],
}
CORPUS_TARGETS = {
    "smp2020_ewect/usual": "emotion",
    "smp2020_ewect/virus": "emotion",
    "ncov2020": "binary",
    "weibo2018": "binary",
    "chnsenticorp": "binary",
}
EMOTION_POLARITIES = {"angry": "negative", "fear": "negative", "sad": "negative", "happy": "positive"}
WRITTEN_POST_COUNT = 48_000
WEIBO2018_VALIDATION_SIZE = 800  # the corpus has no validation split


def load_posts(extra_labels: Path) -> pd.DataFrame:
    """Return `text`, `source`, `split` and a class id for each key of `LABELS`, which is -1 if unknown.

    No training post equals or quotes a validation or test post.
    """
    data_directory, frames = Path(os.environ["KERAS_SENTI_DATA"]), []

    def add_posts(posts: pd.DataFrame, source: str, split: str, target: str = "polarity") -> None:
        posts = posts.rename(columns={"label": target})
        frames.append(posts.filter(["text", *LABELS]).assign(source=source, split=split))

    for split in "train", "validation", "test":
        add_posts(pd.read_csv(data_directory / "weibo_opinions" / f"{split}.csv"), "weibo_opinions", split)
    add_posts(pd.read_csv(extra_labels), "extra_labels", "train")
    add_posts(pd.read_csv(data_directory / "weibo_everyday" / "posts.csv"), "weibo_everyday", "train")
    add_posts(generate_posts(WRITTEN_POST_COUNT), "written", "train")
    add_posts(pd.read_csv(Path(__file__).with_name("negations_validation.csv")), "negations", "validation")
    for name, target in CORPUS_TARGETS.items():
        splits = dict(corpora.load(name).splits)
        if "validation" not in splits:
            splits["validation"] = splits["train"].sample(WEIBO2018_VALIDATION_SIZE, random_state=0)
        for split, posts in splits.items():
            if target == "emotion":
                posts = posts.assign(binary=posts["label"].map(EMOTION_POLARITIES))
            add_posts(posts, name, split, target)
    for name in "weibo_senti_100k/emoticons", "bdci2018_car":
        for split in "validation", "test":
            add_posts(corpora.load(name).splits[split][["text"]], name, "test")
    for file in (
        ROOT / "benchmarks" / "negations.csv",
        ROOT / "examples" / "labelled_posts.csv",
        data_directory / "covid_students" / "test.csv",
        data_directory / "nlpcc2014_emotion" / "test.csv",
        *(data_directory / "nlpcc2016_stance").glob("*.csv"),
    ):
        add_posts(pd.read_csv(file)[["text"]], file.parent.name, "test")

    posts = pd.concat(frames, ignore_index=True).dropna(subset="text")
    posts = posts.assign(
        **{name: pd.Index(labels).get_indexer(posts[name]) for name, labels in LABELS.items()}
    )
    posts = posts[(posts[list(LABELS)] >= 0).any(axis=1) | (posts["split"] == "test")]
    held_out_texts = posts.loc[posts["split"] != "train", "text"].tolist()
    groups = [posts[posts["split"] != "train"]]
    for _, group in posts[posts["split"] == "train"].groupby("source"):
        groups.append(
            group[group["text"].isin(select_unseen_posts(group["text"].tolist(), [], held_out_texts))]
        )
    return pd.concat(groups, ignore_index=True)
