"""Weibo posts, negative or positive, whose emoticons leak the label."""

import csv
import io
import re
from functools import partial
from pathlib import Path

import pandas as pd

from data_builders.corpora.corpus import BINARY, NO_LICENCE, Card, Config, Splits, misc_citation
from data_builders.corpora.full_files import read_full_file
from data_builders.corpora.splits import build_labelled_frame, by_hash
from data_builders.io.downloads import from_github
from data_builders.markup import WEIBO_EMOTICON

FILES = from_github(
    "weibo_senti_100k",
    "seanw87/bert_sentiment_analysis/f155d6e9cc328679acac911582649243b095407f/data/weibo",
    {
        "dev.bak.csv": "20683f3b839b377dade338ba79ee1907d7f83efaa49dc620519340c45f353702",
        "test.csv": "718f6940f5904384a377426d6cc40b970061b6d049a1b0525fe4ff86c6128d83",
    },
)
FULL_FILE = "weibo_senti_100k.csv"
CODES = {"0": "negative", "1": "positive"}
HOMEPAGE = "https://github.com/SophonPlus/ChineseNlpCorpus"
# This corpus has "?" for most traditional characters, in emoticons too: [太?心] leaks as [太开心] does.
_EMOTICONS = re.compile(WEIBO_EMOTICON + r"|\[[^\[\]]{0,7}\?[^\[\]]{0,7}\]")


def _read_slices() -> pd.DataFrame:
    tables = (
        csv.reader(io.StringIO(file.read().decode(), newline=""), delimiter="\t") for file in FILES.values()
    )
    return build_labelled_frame((text, CODES[code]) for table in tables for code, text in list(table)[1:])


def _read_splits(full_file: Path | None = None, *, emoticons: bool = False) -> Splits:
    posts = (
        read_full_file(full_file, text="review", label="label", codes=CODES) if full_file else _read_slices()
    )
    # Split by the stripped text either way, so that no config trains on another's test posts.
    stripped = [_EMOTICONS.sub("", text).strip() for text in posts["text"].tolist()]
    posts = posts.assign(original=posts["text"], text=stripped)
    text_column = "original" if emoticons else "text"
    return {
        name: part.assign(text=part[text_column]).drop(columns="original")
        for name, part in by_hash(posts[posts["text"] != ""]).items()
    }


CARD = Card(
    name="weibo_senti_100k",
    description="Weibo posts, negative or positive, of unknown authorship and collected by ChineseNlpCorpus.",
    homepage=HOMEPAGE,
    citation=misc_citation("weibo_senti_100k", "SophonPlus", "ChineseNlpCorpus", 2018, HOMEPAGE),
    terms=NO_LICENCE,
    configs={
        "sample": Config(
            "a fifth of the corpus, emoticons stripped", BINARY, _read_splits, [*FILES.values()]
        ),
        "emoticons": Config(
            "the sample with its emoticons, which leak the label",
            BINARY,
            partial(_read_splits, emoticons=True),
            [*FILES.values()],
        ),
        "full": Config("the whole corpus, emoticons stripped", BINARY, _read_splits, own_file=FULL_FILE),
        "full_emoticons": Config(
            "the whole corpus with its emoticons",
            BINARY,
            partial(_read_splits, emoticons=True),
            own_file=FULL_FILE,
        ),
    },
)
