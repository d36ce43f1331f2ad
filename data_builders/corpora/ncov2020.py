"""Weibo posts about COVID-19, from the CCIR 2020 competition."""

from pathlib import Path

from data_builders.corpora.corpus import BINARY, NO_LICENCE, Card, Config, Splits, misc_citation
from data_builders.corpora.full_files import read_full_file
from data_builders.corpora.splits import build_labelled_frame, by_hash
from data_builders.io.downloads import from_github
from data_builders.labels import POLARITIES, POLARITY_CODES

FILES = from_github(
    "ncov2020",
    "qjiang002/Sentiment-Analysis-Text-Classification/0292beadbb6004fd50f8bcec2c32d2e5aac880cd/data/COVID_Chinese",
    {
        "dev.txt": "4f44ea7c2ae7d89ace5d57e638c51ec1f7fd036993f3194a06ddcc9f62ee359d",
        "test.txt": "50917bcc4b2d1e0d873e73a2b6bd25a3dd3a4233babdce0fd9a97188b0a8bd6a",
    },
)
FULL_FILE = "nCoV_100k_train.labled.csv"  # the organisers' spelling
HOMEPAGE = "https://www.datafountain.cn/competitions/423"


def _read_splits(full_file: Path | None = None) -> Splits:
    if full_file:
        return by_hash(read_full_file(full_file, text="微博中文内容", label="情感倾向", codes=POLARITY_CODES))
    rows = (line.rpartition("\t") for file in FILES.values() for line in file.read().decode().splitlines())
    return by_hash(build_labelled_frame((text, POLARITY_CODES[code]) for text, _, code in rows))


def _read_binary_splits(full_file: Path | None = None) -> Splits:
    return {
        name: posts[posts["label"] != "neutral"].reset_index(drop=True)
        for name, posts in _read_splits(full_file).items()
    }


CARD = Card(
    name="ncov2020",
    description="Weibo posts about COVID-19 from early 2020, labelled by the organisers of a CCIR 2020 task.",
    homepage=HOMEPAGE,
    citation=misc_citation("ncov2020", "CCIR 2020 and DataFountain", "疫情期间网民情绪识别", 2020, HOMEPAGE),
    terms=NO_LICENCE,
    configs={
        "sample": Config(
            "20,000 of the 100,000 posts about COVID-19", POLARITIES, _read_splits, [*FILES.values()]
        ),
        "binary": Config("the sample without neutral posts", BINARY, _read_binary_splits, [*FILES.values()]),
        "full": Config("the competition's labelled file", POLARITIES, _read_splits, own_file=FULL_FILE),
        "full_binary": Config(
            "that file without neutral posts", BINARY, _read_binary_splits, own_file=FULL_FILE
        ),
    },
)
