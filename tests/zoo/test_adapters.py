"""Training with low-rank adapters."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import zoo
from data_builders.errors import InputError
from zoo.layers.bert import BertBlock
from zoo.layers.inspection import find_layers, is_encoder_variable

TEXTS = ["今天开心", "", "abcd 电影失望,天气一般!" * 3]


def get_pretrained_weights(model):
    variables = [weight for weight in model.weights if is_encoder_variable(weight)]
    return {variable.path: variable.numpy() for variable in variables if "adapter" not in variable.name}


def list_trainable_encoder_weights(model):
    return [weight.name for weight in model.trainable_weights if is_encoder_variable(weight)]


@pytest.fixture(scope="module")
def trained_model(tiny_model, toy_posts):
    """`bert` with FGM. Its head has a negligible learning rate, so only the adapters can fit the posts."""
    model = tiny_model(
        "bert", adapter_rank=4, fgm_epsilon=0.05, learning_rate=1e-9, encoder_learning_rate=1e-2
    )
    model.fit(*toy_posts, epochs=20, verbose=0)
    return model


@pytest.mark.parametrize("name", ["bert", "bert_text_level_gcn", "bert_pair"])
def test_adapters_are_the_only_trainable_encoder_weights(tiny_model, name):
    names = list_trainable_encoder_weights(tiny_model(name, adapter_rank=2))
    assert len(names) == 8
    assert all("adapter" in name for name in names)


@pytest.mark.slow
def test_untrained_adapters_do_not_change_the_encoder(tiny_encoder):
    actual, expected = (
        zoo.get_backbone(tiny_encoder, adapter_rank=rank)(tf.constant(TEXTS))["sequence_output"]
        for rank in (2, None)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.slow
def test_adapters_learn_while_pretrained_weights_stay_frozen(trained_model, tiny_model, toy_posts):
    predicted = np.take(trained_model.labels, trained_model.predict(toy_posts[0], verbose=0).argmax(1))
    assert np.mean(predicted == toy_posts[1]) > 0.9
    np.testing.assert_equal(get_pretrained_weights(trained_model), get_pretrained_weights(tiny_model("bert")))


@pytest.mark.slow
def test_fgm_changes_the_gradients_of_adapters(tiny_model):
    updates = []
    for epsilon in 1e-9, 1.0:
        model = tiny_model("bert", adapter_rank=2, fgm_epsilon=epsilon, dropout=0.0)
        model.compile(keras.optimizers.SGD(1.0), "sparse_categorical_crossentropy")
        model.train_step((tf.constant(TEXTS), tf.constant([2, 1, 0])))
        _, up_projection = model.get_layer("encoder_block_0").adapters[0]
        updates.append(up_projection.numpy())
    assert np.linalg.norm(updates[1] - updates[0]) > 0.05 * np.linalg.norm(updates[0])


@pytest.mark.slow
def test_adapters_are_saved_and_are_merged_in_exports(trained_model, tmp_path):
    expected = trained_model.predict(TEXTS, verbose=0)
    trained_model.save(tmp_path / "model.keras")
    model = zoo.load(tmp_path / "model.keras")
    np.testing.assert_allclose(model.predict(TEXTS, verbose=0), expected, atol=1e-6)
    assert list_trainable_encoder_weights(model) == list_trainable_encoder_weights(trained_model)

    model.export(tmp_path / "1")
    exported = tf.saved_model.load(tmp_path / "1")
    serve = exported.signatures["serving_default"]
    np.testing.assert_allclose(serve(text=tf.constant(TEXTS))["probabilities"], expected, atol=1e-5)
    [block] = find_layers(model, BertBlock)
    shapes = [tuple(shape) for _, shape in tf.train.list_variables(tmp_path / "1/variables/variables")]
    assert not {weight.shape for adapter in block.adapters for weight in adapter} & set(shapes)
    assert shapes.count(block.kernels[0].shape) == 1


@pytest.mark.slow
def test_predict_uses_the_current_adapter_weights(tiny_model, toy_posts):
    model, texts = tiny_model("bert", adapter_rank=2), toy_posts[0]
    before = model.predict(texts, verbose=0)
    _, up_projection = model.get_layer("encoder_block_0").adapters[0]
    up_projection.assign(np.random.default_rng(0).normal(size=up_projection.shape))
    after = model.predict(texts, verbose=0)
    assert np.abs(after - before).max() > 0.01
    np.testing.assert_allclose(after, model(tf.constant(texts)), atol=1e-5)


def test_adapter_rank_sets_the_default_encoder_learning_rate(tiny_model):
    options = {"encoder_learning_rate": None}
    assert tiny_model(**options).record.options["encoder_learning_rate"] == 4e-5
    assert tiny_model(adapter_rank=2, **options).record.options["encoder_learning_rate"] == 1e-3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adapter_rank": 0}, "at least 1"),
        ({"adapter_rank": 17}, "from 1 to 16"),
        ({"adapter_rank": 2, "freeze_encoder": True}, "Remove freeze_encoder"),
    ],
)
def test_invalid_adapter_options_are_rejected(tiny_model, options, message):
    with pytest.raises(InputError, match=message):
        tiny_model(**options)
