"""Weibo posts from 2018, negative or positive."""

import pandas as pd

from data_builders.corpora.corpus import BINARY, NO_LICENCE, Card, Config, Splits, misc_citation
from data_builders.corpora.splits import build_labelled_frame, without_overlap
from data_builders.io.downloads import from_github

FILES = from_github(
    "weibo2018",
    "dengxiuqi/weibo2018/4c6145e47473bbcb656aa7eeea307cae12bde5ba",
    {
        "train.txt": "297697f372132ac3836762b12f3528b112f5e9cf87a590514ff8771fa0d0149e",
        "test.txt": "6f8142db96e71c2d6cb65c685f454940ad89c5781a61ccd981d33163f77b8070",
    },
)
HOMEPAGE = "https://github.com/dengxiuqi/weibo2018"


def _read_posts(name: str) -> pd.DataFrame:
    # The lines are id,label,text with no quoting, so the text may contain commas.
    rows = (line.split(",", 2) for line in FILES[name].read().decode().splitlines())
    return build_labelled_frame((text, BINARY[int(code)]) for _, code, text in rows)


def _read_published_splits() -> Splits:
    return {"train": _read_posts("train.txt"), "test": _read_posts("test.txt")}


CARD = Card(
    name="weibo2018",
    description="Weibo posts on any topic from 2018, labelled negative or positive by dengxiuqi.",
    homepage=HOMEPAGE,
    citation=misc_citation("weibo2018", "dengxiuqi", "weibo2018", 2018, HOMEPAGE),
    terms=NO_LICENCE,
    configs={
        "posts": Config(
            "posts on any topic", BINARY, lambda: without_overlap(_read_published_splits()), [*FILES.values()]
        ),
    },
)
