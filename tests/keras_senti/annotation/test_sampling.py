import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import keras_senti
from data_builders.errors import InputError
from keras_senti.annotation.sheets import read_sheets
from keras_senti.cli import app


def test_sheet_is_blind_and_has_only_personal_posts(posts, tmp_path):
    posts = posts.assign(text=posts["text"] + " @某个人 路过的橘猫说得对", author="路过的橘猫")
    sheet = keras_senti.sample(posts, tmp_path / "sheet.csv", 100)
    assert pd.read_csv(tmp_path / "sheet.csv").columns.tolist() == ["text", "label", "key", "drawn_from"]
    assert sheet["label"].isna().all()
    assert not sheet["text"].str.contains("【|某个人|橘猫").any()


def test_larger_sheet_begins_with_the_same_rows(posts):
    assert keras_senti.sample(posts, size=150)["key"][:100].equals(keras_senti.sample(posts, size=100)["key"])


def test_sample_replaces_only_its_own_unchanged_sheet(posts, tmp_path):
    path = tmp_path / "sheet.csv"
    keras_senti.sample(posts, path, 5)
    keras_senti.sample(posts, path, 6).assign(label="negative").to_csv(path, index=False)
    with pytest.raises(InputError, match="--overwrite"):
        keras_senti.sample(posts, path)
    assert pd.read_csv(path)["label"].tolist() == ["negative"] * 6
    keras_senti.sample(posts, path, 7, overwrite=True)
    assert len(pd.read_csv(path)) == 7


def test_command_draws_again_into_the_crawl_directory(posts, tmp_path):
    posts.head(50).drop(columns=["sentiment", "confidence"]).to_csv(tmp_path / "posts.csv", index=False)
    arguments = ["sample", str(tmp_path), "--out", str(tmp_path / "sheet.xlsx"), "--include-news", "--size"]
    for size in ("10", "20"):
        assert f"Wrote {size} of 50 posts" in CliRunner().invoke(app, [*arguments, size]).output


def test_sample_never_replaces_an_input(posts, tmp_path):
    path = tmp_path / "posts.csv"
    posts.head(9).to_csv(path, index=False)
    with pytest.raises(InputError, match=r"posts\.csv"):
        keras_senti.sample(path, path, overwrite=True)
    assert "key" not in pd.read_csv(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"size": 0}, "--size"), ({"seed": 2**32}, "--seed"), ({"aspects": ["key"]}, "collides")],
)
def test_sample_rejects_invalid_options(posts, options, message):
    with pytest.raises(InputError, match=message):
        keras_senti.sample(posts, **options)


class NumberModel:
    """A model whose probability of `yes` is the percentage that ends each text."""

    labels = ("no", "yes")

    def predict(self, texts, verbose):
        probabilities = np.array([int(text[-2:]) / 100 for text in texts])
        return np.stack([1 - probabilities, probabilities], axis=1)


def test_model_sheet_has_varied_uncertain_posts_and_is_marked():
    similar_texts = [f"票价涨了不知道该怎么说才好{mark}50" for mark in "，。！"]
    texts = [*similar_texts, "刹车有点问题55", "停放区域太少42", "非常满意99", "太差了01"]
    sheet = keras_senti.sample(pd.DataFrame({"text": texts}), size=3, model=NumberModel())
    assert sheet["text"][0] in similar_texts
    assert sheet["text"][1:].tolist() == ["刹车有点问题55", "停放区域太少42"]
    assert sheet.columns.tolist() == ["text", "label", "key", "drawn_from"]
    assert (sheet["drawn_from"] == "not random").all()
    assert not read_sheets(sheet.assign(label="no").drop(columns="drawn_from")).rows["is_random"].any()


def test_aspect_model_sheet_has_its_columns_and_ranks_by_the_least_certain_aspect():
    class AspectModel(NumberModel):
        aspects = ("价格", "车况")

        def predict(self, texts, verbose):
            return np.stack([super().predict(["99"] * len(texts), 0), super().predict(texts, 0)], axis=1)

    posts = pd.DataFrame({"text": ["很好90", "难说50", "难说50", "[怒]01"]})
    sheet = keras_senti.sample(posts, model=AspectModel())
    assert sheet.columns.tolist() == ["text", "价格", "车况", "key", "drawn_from"]
    assert sheet["text"].tolist() == ["难说50", "很好90", "[怒]01"]
