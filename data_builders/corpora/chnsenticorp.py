"""Reviews of hotels, laptops and books, negative or positive."""

import pandas as pd

from data_builders.corpora.corpus import BINARY, NO_LICENCE, Card, Config, Splits
from data_builders.corpora.splits import build_labelled_frame, without_overlap
from data_builders.io.downloads import from_github

FILES = from_github(
    "chnsenticorp",
    "pengming617/bert_classification/c155e73ee9272aa61589116aebd762204c3e4c83/data",
    {
        "train.tsv": "0b2653c23e5c79f539472e90cb10522f0ada4b80d3da95572d8b48fda47d5b33",
        "dev.tsv": "d129e443eac08ce7643013dad496a8edf282be39cac1a4f2ad080818b296b331",
        "test.tsv": "34f9d71eba6096cd8689e18913d28cf9a5f3c18a6c2804cd13304a321738c4bc",
    },
)
CITATION = """@article{tan2008empirical,
  author = {Tan, Songbo and Zhang, Jin},
  title = {An empirical study of sentiment analysis for {Chinese} documents},
  journal = {Expert Systems with Applications},
  volume = {34},
  number = {4},
  pages = {2622--2629},
  year = {2008}
}"""


def _read_reviews(name: str) -> pd.DataFrame:
    # Quotation marks belong to the text: a CSV parser would join the lines after an unclosed one.
    rows = (line.split("\t", 1) for line in FILES[name].read().decode().splitlines()[1:])
    return build_labelled_frame((text, BINARY[int(code)]) for code, text in rows)


def _read_published_splits() -> Splits:
    return {
        "train": _read_reviews("train.tsv"),
        "validation": _read_reviews("dev.tsv"),
        "test": _read_reviews("test.tsv"),
    }


CARD = Card(
    name="chnsenticorp",
    description="Reviews of hotels, laptops and books, negative or positive, compiled by Songbo Tan.",
    homepage="https://doi.org/10.1016/j.eswa.2007.05.028",
    citation=CITATION,
    terms=NO_LICENCE,
    configs={
        "reviews": Config(
            "hotel, laptop and book reviews",
            BINARY,
            lambda: without_overlap(_read_published_splits()),
            [*FILES.values()],
        ),
        "published": Config(
            "with held-out texts left in train", BINARY, _read_published_splits, [*FILES.values()]
        ),
    },
)
