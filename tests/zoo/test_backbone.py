"""The backbone in stock Keras models."""

import runpy
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from zoo import get_backbone

EXAMPLE = Path(__file__).parents[2] / "examples" / "multi_label.py"
SAVED_BACKBONE = Path(__file__).with_name("saved") / "backbone.keras"
TEXTS = ["今天开心", "", "abcd 电影失望,天气一般!" * 3]


def build_recurrent_model(encoder, **options):
    text = keras.Input((), dtype="string", name="text")
    tokens = get_backbone(encoder, encoder_layers=1, **options)(text)["sequence_output"]
    return keras.Model(text, keras.layers.Dense(1)(keras.layers.Bidirectional(keras.layers.GRU(4))(tokens)))


@pytest.mark.slow
def test_backbone_pads_the_hidden_states_of_the_registered_models(tiny_encoder, tiny_model):
    outputs = get_backbone(tiny_encoder, encoder_layers=1, max_length=16)(tf.constant(TEXTS))
    model = tiny_model("bert", max_length=16)
    layers = model.get_layer("encoder_block_0"), model.get_layer("encoder_pooler")
    states, pooled = keras.Model(model.input, [layer.output for layer in layers])(tf.constant(TEXTS))
    mask = outputs["padding_mask"].numpy()
    np.testing.assert_array_equal(mask, tf.sequence_mask([6, 2, 16]))
    np.testing.assert_array_equal(outputs["sequence_output"][mask], states)
    assert not outputs["sequence_output"][~mask].numpy().any()
    np.testing.assert_array_equal(outputs["pooled_output"], pooled)


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["float32", "mixed_bfloat16"])
def test_stock_layers_give_a_post_the_same_output_in_any_batch(tiny_encoder, policy):
    keras.config.set_dtype_policy(policy)
    try:
        text = keras.Input((), dtype="string")
        tokens = get_backbone(tiny_encoder, encoder_layers=1)(text)["sequence_output"]
        features = [
            keras.layers.Bidirectional(keras.layers.GRU(4))(keras.layers.Dropout(0.1)(tokens)),
            keras.layers.GlobalAveragePooling1D()(keras.layers.Dense(4)(tokens)),
        ]
        model = keras.Model(text, keras.layers.Concatenate(dtype="float32")(features))
    finally:
        keras.config.set_dtype_policy("float32")
    expected = np.concatenate([model(tf.constant([post])) for post in TEXTS])
    np.testing.assert_allclose(
        model(tf.constant(TEXTS)), expected, atol=1e-5 if policy == "float32" else 0.05
    )


@pytest.mark.slow
def test_stock_model_trains_saves_loads_and_exports(tiny_encoder, toy_posts, tmp_path):
    keras.utils.set_random_seed(0)
    model = build_recurrent_model(tiny_encoder)
    texts, targets = tf.constant(toy_posts[0]), (np.array(toy_posts[1]) == "positive").astype("float32")
    model.compile(keras.optimizers.Adam(1e-2), "mean_squared_error")
    losses = model.fit(texts, targets, epochs=8, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 4
    expected = np.concatenate([model(tf.constant([post])) for post in TEXTS])

    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded(tf.constant(TEXTS)), expected, atol=1e-5)
    loaded.export(tmp_path / "1", verbose=False)
    exported = tf.saved_model.load(tmp_path / "1")
    np.testing.assert_allclose(exported.serve(TEXTS), expected, atol=1e-5)


@pytest.mark.slow
def test_two_input_model_shares_one_backbone(tiny_encoder, tmp_path):
    backbone = get_backbone(tiny_encoder, encoder_layers=1)
    inputs = {"post": keras.Input((), dtype="string"), "comment": keras.Input((1,), dtype="string")}
    pooled = [
        keras.layers.GlobalAveragePooling1D()(backbone(text)["sequence_output"]) for text in inputs.values()
    ]
    keras.Model(inputs, keras.layers.Dot(1, normalize=True)(pooled)).save(tmp_path / "model.keras")
    model = keras.models.load_model(tmp_path / "model.keras")
    similarities = model({"post": tf.constant(TEXTS), "comment": tf.constant([TEXTS[:1]] * 3)})[:, 0]
    assert float(similarities[0]) == pytest.approx(1, abs=1e-5)
    assert max(similarities[1:]) < 0.99
    assert len(model.weights) == len(backbone.weights)


def test_stock_compile_does_not_choose_xla_on_a_gpu(tiny_encoder, monkeypatch):
    model = get_backbone(tiny_encoder, encoder_layers=1)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: [tf.config.PhysicalDevice("0", "GPU")])
    model.compile("adam", "mean_squared_error")
    assert model.jit_compile is False


def test_frozen_backbone_has_no_trainable_weights(tiny_encoder):
    assert get_backbone(tiny_encoder, freeze_encoder=True).trainable_weights == []


@pytest.mark.slow
def test_multi_label_example_runs(tiny_encoder, tmp_path, monkeypatch, capsys):
    arguments = [tmp_path / "output", "--encoder", tiny_encoder, "--encoder-layers", 1, "--posts", 40]
    monkeypatch.setattr(sys, "argv", list(map(str, [EXAMPLE, *arguments])))
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    exported = tf.saved_model.load(tmp_path / "output" / "saved_model")
    price, _, _ = exported.serve(["又涨价了，找客服也没人理"])[0]
    assert f"price: {price:.2f}" in capsys.readouterr().out


def test_saved_backbone_gives_the_same_outputs():
    """The file has a Unigram tokenizer and adapters. It fixes their saved format, so never regenerate it."""
    outputs = keras.models.load_model(SAVED_BACKBONE)(tf.constant(TEXTS))
    np.testing.assert_allclose(outputs[:, 0], [-1.4608583, -3.4264891, -1.7076675], atol=1e-5)
