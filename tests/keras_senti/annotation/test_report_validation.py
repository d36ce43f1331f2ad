import numpy as np
import pandas as pd
import pytest

import keras_senti
from data_builders.labels import POLARITIES

pytestmark = pytest.mark.slow


def test_report_corrects_provinces_and_groups_and_names_coders_and_model_labels(posts):
    posts = posts.head(1500).assign(platform=np.tile(["web", "app", "app"], 500))
    # Only the probabilities reveal the negative posts that were labelled neutral.
    probabilities = 0.6 * pd.get_dummies(posts["sentiment"]) + 0.4 * pd.get_dummies(posts["true_label"])
    posts = posts.join(probabilities.add_prefix("p_"))
    posts["text"] += " @某个人"
    sheet = keras_senti.sample(posts, size=300)
    true_labels = posts.set_index(posts["text"].str.replace("某个人", "***"))["true_label"]
    sheet = sheet.assign(label=sheet["text"].map(true_labels), labelled_by_model="<b>llm</b>")
    second_sheet = sheet[:40].drop(columns="labelled_by_model")
    second_sheet.loc[0, "label"] = next(label for label in POLARITIES if label != sheet["label"][0])
    result = keras_senti.report(posts, labelled=[sheet, second_sheet], by="platform", language="en")

    personal = posts[~posts["text"].str.contains("【")]
    corrected = result.tables["corrected_groups"].query("label == 'negative'")
    assert corrected["by"].value_counts().to_dict() == {"province": 6, "platform": 2}
    for row in corrected.itertuples():
        assert (
            row.low < (personal["true_label"][personal[row.by] == row.group] == "negative").mean() < row.high
        )
    # The probabilities determine the true label, so the interval is nearly that of labelling every post.
    headline = result.tables["corrected"].iloc[0]
    assert headline["high"] - headline["low"] < 0.065

    assert result.tables["disagreements"][["key", "text"]].equals(sheet.loc[:0, ["key", "text"]])
    assert f"Krippendorff's alpha was {result.tables['agreement']['alpha'][0]:.2f}" in result.methods
    assert "260 of the sheet's 300 rows are model-labelled" in result.methods
    assert "not validation" in result.findings[0]
    assert "accuracy was" not in result.methods
    assert "not checked against its training posts" in result.html
    assert "<b>llm" not in result.html


def test_posts_that_trained_the_model_in_redacted_form_never_count(posts, tmp_path):
    import zoo

    posts = posts.head(200)[["text", "time"]].assign(
        text=posts["text"] + "，路过的橘猫说的", author="路过的橘猫"
    )
    sheet = keras_senti.sample(posts, size=100, include_news=True).assign(label=np.resize(POLARITIES, 100))
    assert not sheet["text"].str.contains("橘猫").any()
    model = zoo.pretrained("weibo_polarity")
    model.seen_posts = zoo.serialization.seen_posts.hash_texts(sheet["text"][:60].tolist(), model)
    model.save(tmp_path / "model.keras")
    posts.to_csv(tmp_path / "posts.csv", index=False)
    keras_senti.predict(tmp_path / "posts.csv", tmp_path / "scored.csv", model=tmp_path / "model.keras")
    options = {"labelled": sheet, "include_news": True, "language": "en"}
    for files, source in (posts, model), (tmp_path / "scored.csv", None):
        result = keras_senti.report(files, model=source, **options)
        assert result.tables["accuracy"]["posts"][0] == 40
        assert "rows that the model was trained on (60) do not count" in result.methods
    next_sheet = keras_senti.sample(posts, model=tmp_path / "model.keras", include_news=True)
    assert len(next_sheet) == 140 and not next_sheet["text"].isin(sheet["text"][:60]).any()
