"""Weibo posts in six emotions, from the SMP2020-EWECT evaluation."""

import io
import json

import pandas as pd
from python_calamine import CalamineWorkbook

from data_builders.corpora.corpus import NO_LICENCE, Card, Config, Splits, misc_citation
from data_builders.corpora.splits import build_labelled_frame, without_overlap
from data_builders.io.downloads import from_github

FILES = from_github(
    "smp2020_ewect",
    "BrownSweater/BERT_SMP2020-EWECT/e928cec001824668999ed02326aacbea0d369563/data/raw",
    {
        "usual_eval_labeled.txt": "ec4264647d679f3c6b0cb3d5a4438554234d0c606631aab7456a0824c0ff5a69",
        "usual_test_labeled.txt": "bfaec6756200d660ed683de1de42dfd61e5fb97e93167838b9a24f2a526c822e",
        "virus_train.txt": "1962fac5476da80a344c0b96bf091b92d5cd265c4989f84a4cc872ec9e8df9cf",
        "virus_eval_labeled.txt": "a60dd95652fb939db762735f5083d66120fbf494d4c1267f24065256c40f3476",
        "virus_test_labeled.txt": "39baab996f18c62c6b6e81191dc9c3b75b334547cf28124ccd55a199be24bc70",
    },
) | from_github(
    "smp2020_ewect",
    "Jasper-Hewitt/Jiabo_Roberta_Chinese_sentiment/c7e6752884451ba5d98f9a082581d514916ad0ec/data/train",
    {
        "usual_train.xlsx": "8f07d335fec0b0a73f1f6ff5968ad5a19808dcb160b33c13f67d3db8a5559aa5",
    },
)
EMOTIONS = ["angry", "fear", "happy", "neutral", "sad", "surprise"]
HOMEPAGE = "https://smp2020ewect.github.io/"


def _read_posts(name: str) -> pd.DataFrame:
    content = FILES[name].read()
    if name.endswith(".xlsx"):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = workbook.get_sheet_by_index(0, load_merged_cells=False)
        return build_labelled_frame((str(text), label) for _, text, label in sheet.to_python()[1:])
    return build_labelled_frame((row["content"], row["label"]) for row in json.loads(content))


def _build_configs(topic: str, description: str, train_file: str) -> dict[str, Config]:
    names = {
        "train": train_file,
        "validation": f"{topic}_eval_labeled.txt",
        "test": f"{topic}_test_labeled.txt",
    }
    downloads = [FILES[name] for name in names.values()]

    def read_published() -> Splits:
        return {split: _read_posts(name) for split, name in names.items()}

    return {
        topic: Config(description, EMOTIONS, lambda: without_overlap(read_published()), downloads),
        f"{topic}_published": Config(
            f"{topic}, with held-out texts left in train", EMOTIONS, read_published, downloads
        ),
    }


CARD = Card(
    name="smp2020_ewect",
    description="Weibo posts in six emotions, labelled by HIT-SCIR for the SMP2020-EWECT evaluation.",
    homepage=HOMEPAGE,
    citation=misc_citation("smp2020_ewect", "HIT-SCIR", "SMP2020微博情绪分类评测", 2020, HOMEPAGE),
    terms=NO_LICENCE,
    configs=_build_configs("usual", "posts on any topic", "usual_train.xlsx")
    | _build_configs("virus", "posts about COVID-19", "virus_train.txt"),
)
