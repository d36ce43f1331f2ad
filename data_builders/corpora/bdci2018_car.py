"""Comments on cars, with a polarity for each of ten aspects."""

import csv
import io

from data_builders.corpora.corpus import NO_LICENCE, Card, Config, Splits, misc_citation
from data_builders.corpora.splits import build_labelled_frame, by_hash
from data_builders.io.downloads import from_github
from data_builders.labels import POLARITIES, POLARITY_CODES

FILES = from_github(
    "bdci2018_car",
    "yilifzf/BDCI_Car_2018/cc1b0193213ed77f3403ee663ec210056f883888/dataset",
    {
        "train_2.csv": "8e2df10bcde2b1f460f44da5ff9d3fd32a955f5788b747df4e28c7cbb6ee4038",
    },
)
ASPECTS = ["动力", "价格", "油耗", "操控", "舒适性", "配置", "安全性", "内饰", "外观", "空间"]
HOMEPAGE = "https://www.datafountain.cn/competitions/310"


def _read_comments() -> Splits:
    rows = csv.DictReader(io.StringIO(FILES["train_2.csv"].read().decode("utf-8-sig"), newline=""))
    mentions: dict[str, dict[str, str]] = {}
    for row in rows:
        mentions.setdefault(row["content"], {})[row["subject"]] = POLARITY_CODES[row["sentiment_value"]]
    return by_hash(
        build_labelled_frame(
            (text, tuple(polarities.get(aspect, "none") for aspect in ASPECTS))
            for text, polarities in mentions.items()
        )
    )


CARD = Card(
    name="bdci2018_car",
    description="Short comments on cars with a polarity per aspect, labelled for a CCF BDCI 2018 task.",
    homepage=HOMEPAGE,
    citation=misc_citation("bdci2018_car", "CCF BDCI 2018", "汽车行业用户观点主题及情感识别", 2018, HOMEPAGE),
    terms=NO_LICENCE,
    configs={
        "aspects": Config(
            "car comments, one label per aspect", ["none", *POLARITIES], _read_comments, [*FILES.values()]
        )
    },
    aspects=ASPECTS,
)
