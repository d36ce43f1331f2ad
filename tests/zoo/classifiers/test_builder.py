"""`zoo.build_classifier`, on the backbone and on stock layers."""

import keras
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import keras_senti
import zoo
from data_builders.errors import InputError
from zoo.classifiers.saved_model_scorer import SavedModelScorer

pytestmark = pytest.mark.slow
LABELS = ["negative", "neutral", "positive"]
POSTS = ["今天开心", "电影失望," * 3 + "天气开心," * 9, "😀"]


def test_model_on_the_backbone_trains_and_agrees_by_every_route(tiny_encoder, toy_posts, tmp_path):
    keras.utils.set_random_seed(0)
    text = keras.Input((), dtype="string")
    tokens = zoo.get_backbone(tiny_encoder, encoder_layers=1, max_length=16)(text)["sequence_output"]
    logits = keras.layers.Dense(3)(keras.layers.Bidirectional(keras.layers.GRU(16))(tokens))
    model = zoo.build_classifier(
        text, logits, LABELS, fgm_epsilon=0.25, learning_rate=1e-2, encoder_learning_rate=3e-3
    )
    assert [table.path for table in model.get_fgm_tables()] == ["encoder_tokens/table"]
    assert model.fit(*toy_posts, epochs=10, verbose=0).history["accuracy"][-1] > 0.9
    assert model.find_truncated_posts(POSTS).tolist() == [False, True, False]
    assert model.embed_texts(POSTS).shape == (3, 32)
    expected = model.predict(POSTS, verbose=0)
    assert np.abs(expected - model.predict(POSTS, verbose=0, truncate=True))[1].max() > 0.1

    model.save(tmp_path / "model.keras")
    pd.DataFrame({"text": POSTS}).to_csv(tmp_path / "posts.csv", index=False)
    keras_senti.predict(tmp_path / "posts.csv", tmp_path / "scored.csv", model=tmp_path / "model.keras")
    assert_allclose(pd.read_csv(tmp_path / "scored.csv").filter(like="p_"), expected, atol=1e-5)
    model.export(tmp_path / "1")
    assert_allclose(SavedModelScorer(tmp_path / "1").predict(POSTS), expected, atol=1e-5)


def test_mixed_precision_model_with_an_adapted_vocabulary_exports(toy_posts, tmp_path):
    text = keras.Input((1,), dtype="string")
    vectorizer = keras.layers.TextVectorization(split="character")
    vectorizer.adapt(toy_posts[0])
    embedding = keras.layers.Embedding(
        vectorizer.vocabulary_size(), 8, mask_zero=True, dtype="mixed_bfloat16"
    )
    logit = keras.layers.Dense(1)(keras.layers.GlobalAveragePooling1D()(embedding(vectorizer(text))))
    model = zoo.build_classifier(text, logit, ["other", "positive"], learning_rate=0.1, fgm_epsilon=0.1)
    model.fit(toy_posts[0], [label == "positive" for label in toy_posts[1]], epochs=8, verbose=0)
    model.export(tmp_path / "1")
    predicted = SavedModelScorer(tmp_path / "1").predict(["今天开心", "今天失望"])
    assert predicted.argmax(1).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("units", "activation", "options", "message"),
    [
        (2, None, {}, r"shape \(None, 3\)"),
        (3, "softmax", {}, "outputs probabilities"),
        (3, None, {"fgm_epsilon": 0.25}, "trainable embedding table"),
        (3, None, {"encoder_learning_rate": -1}, "encoder_learning_rate"),
    ],
)
def test_invalid_graphs_and_options_are_rejected(units, activation, options, message):
    text = keras.Input((), dtype="string")
    counts = keras.layers.TextVectorization(vocabulary=["a"], output_mode="count")(text)
    with pytest.raises(InputError, match=message):
        zoo.build_classifier(text, keras.layers.Dense(units, activation)(counts), LABELS, **options)


def test_numeric_input_is_rejected():
    features = keras.Input((2,))
    with pytest.raises(InputError, match='dtype="string"'):
        zoo.build_classifier(features, keras.layers.Dense(3)(features), LABELS)
