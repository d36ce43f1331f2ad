import keras
import numpy as np
import pytest
import tensorflow as tf

import zoo
from data_builders.errors import InputError
from zoo.optimization.fgm import perturb_embeddings

pytestmark = pytest.mark.slow
# Characters repeat within and between posts, so the table's gradient has duplicate rows.
TEXTS = tf.constant(["今天今天开心", "今天失望", "电影一般,电影通知"])
CLASS_IDS = tf.constant([2, 0, 1])
SAMPLE_WEIGHTS = tf.constant([1.0, 3.0, 0.5])


@pytest.fixture
def build_model(tiny_model):
    def build_with_sgd(name="bert", **options):
        if name == "stock":
            model = build_stock_model(**options)
        else:
            model = tiny_model(name, **{"dropout": 0.0, "fgm_epsilon": 0.25} | options)
        model.compile(keras.optimizers.SGD(1.0))
        return model

    return build_with_sgd


def build_stock_model(**embedding_options):
    text = keras.Input((), dtype="string")
    ids = keras.layers.TextVectorization(split="character", vocabulary=list("今天开心电影"))(text)
    vectors = keras.layers.Embedding(8, 4, mask_zero=True, **embedding_options)(ids)
    logits = keras.layers.Dense(3)(keras.layers.GlobalAveragePooling1D()(vectors))
    return zoo.build_classifier(text, logits, ["a", "b", "c"], fgm_epsilon=0.25)


def compute_loss(model):
    return model.compute_loss(TEXTS, CLASS_IDS, model(TEXTS, training=True), SAMPLE_WEIGHTS)


def compute_gradients(model, variables):
    with tf.GradientTape() as tape:
        tape.watch([variable.value for variable in variables])
        loss = compute_loss(model)
    return [tf.convert_to_tensor(gradient).numpy() for gradient in tape.gradient(loss, variables)]


def compute_updates(model):
    initial_values = [weight.numpy() for weight in model.trainable_weights]
    model.train_on_batch(TEXTS, CLASS_IDS, SAMPLE_WEIGHTS)
    return [old - new.numpy() for old, new in zip(initial_values, model.trainable_weights, strict=True)]


@pytest.mark.parametrize(
    ("name", "options"),
    [("bert", {}), ("bert", {"adapter_rank": 2}), ("stock", {}), ("stock", {"embeddings_regularizer": "l2"})],
)
def test_update_is_the_clean_gradient_plus_the_gradient_at_the_perturbed_table(build_model, name, options):
    model = build_model(name, **options)
    [table] = model.get_fgm_tables()
    *clean, table_gradient = compute_gradients(model, [*model.trainable_weights, table])
    original = table.numpy()
    table.assign(original + 0.25 * table_gradient / np.linalg.norm(table_gradient))
    adversarial = compute_gradients(model, model.trainable_weights)
    table.assign(original)

    assert max(np.abs(first - second).max() for first, second in zip(clean, adversarial, strict=True)) > 1e-3
    for update, first, second in zip(compute_updates(model), clean, adversarial, strict=True):
        np.testing.assert_allclose(update, first + second, atol=2e-6)
    assert table.trainable or np.array_equal(table.numpy(), original)


def test_epsilon_zero_is_plain_training(build_model):
    model = build_model("stock")
    model.record.options["fgm_epsilon"] = 0
    gradients = compute_gradients(model, model.trainable_weights)
    for update, gradient in zip(compute_updates(model), gradients, strict=True):
        np.testing.assert_allclose(update, gradient, atol=1e-6)


def test_perturbation_increases_the_loss_and_is_undone_after_an_error(build_model):
    model = build_model()
    tables = model.get_fgm_tables()
    with tf.GradientTape() as tape:
        clean_loss = compute_loss(model)
    with (
        pytest.raises(KeyboardInterrupt),
        perturb_embeddings(tables, tape.gradient(clean_loss, tables), 0.25),
    ):
        assert compute_loss(model) > clean_loss + 0.01
        raise KeyboardInterrupt
    assert compute_loss(model) == clean_loss


def test_zero_gradient_leaves_the_weights_unchanged(build_model):
    model = build_model("stock")
    initial_values = model.get_weights()
    model.train_on_batch(TEXTS, CLASS_IDS, tf.zeros(3))
    for old, new in zip(initial_values, model.get_weights(), strict=True):
        np.testing.assert_array_equal(old, new)


def test_loss_scaling_leaves_the_update_unchanged(build_model):
    plain, scaled = build_model("stock"), build_model("stock")
    scaled.set_weights(plain.get_weights())
    scaled.compile(keras.optimizers.LossScaleOptimizer(keras.optimizers.SGD(1.0)))
    for first, second in zip(compute_updates(plain), compute_updates(scaled), strict=True):
        np.testing.assert_allclose(first, second, atol=2e-6)


def test_fgm_rejects_an_encoder_frozen_before_or_after_building(tiny_model):
    with pytest.raises(InputError, match="fgm_epsilon to 0"):
        tiny_model(freeze_encoder=True)
    model = tiny_model()
    model.get_layer("encoder_tokens").trainable = False
    model.compile_recipe()
    with pytest.raises(InputError, match="fgm_epsilon to 0"):
        model.fit(TEXTS, CLASS_IDS)
