import pandas as pd
import pytest

from data_builders.errors import InputError
from keras_senti.training.labelled_data import DataSource
from keras_senti.training.splits import load_splits


def test_files_are_split_6_2_2_by_class_with_equal_texts_together(tmp_path):
    rows = [(f"第{number}条", "pos" if number < 100 else "neg") for number in range(500)]
    rows += [(f"回复@某人:{text} http://t.cn/a", label) for text, label in rows]
    posts = pd.DataFrame(rows, columns=["text", "label"])
    posts.to_csv(tmp_path / "a.csv", index=False)
    posts[::-1].to_csv(tmp_path / "b.csv", index=False)
    splits = load_splits(DataSource.from_data(tmp_path / "a.csv"))
    frames = splits.train, splits.validation, splits.test
    assert [frame["label"].value_counts().tolist() for frame in frames] == [[480, 120], [160, 40], [160, 40]]
    assert sum(frame["text"].str.extract(r"(\d+)条")[0].nunique() for frame in frames) == 500
    assert set(load_splits(DataSource.from_data(tmp_path / "b.csv")).test["text"]) == set(splits.test["text"])

    limited = splits.apply_limit(60)
    assert limited.train["label"].value_counts().tolist() == [48, 12]
    assert (len(limited.validation), len(limited.test)) == (20, 200)


def test_corpus_keeps_its_test_set_and_gains_a_validation_set(real_data):
    splits = load_splits(DataSource(["weibo2018"]))
    assert len(splits.test) == 500
    assert round(len(splits.train) / len(splits.validation)) == 3


def test_too_many_classes_raise(tmp_path):
    posts = pd.DataFrame(
        {"text": [f"第{n}条" for n in range(30_000)], "label": [f"c{n % 5000}" for n in range(30_000)]}
    )
    posts.to_csv(tmp_path / "posts.csv", index=False)
    with pytest.raises(InputError, match="5,000 distinct labels, and the limit is 200"):
        load_splits(DataSource.from_data(tmp_path / "posts.csv"))
