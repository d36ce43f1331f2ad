"""`compile` and `fit` in a plain Keras script."""

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import zoo
from data_builders.errors import InputError
from zoo.classifiers.saved_model_scorer import SavedModelScorer

pytestmark = pytest.mark.slow


@pytest.fixture
def student(tiny_model):
    return tiny_model("student", fgm_epsilon=0, learning_rate=1e-2)


def test_fit_with_series_callbacks_and_class_weights(student, toy_posts, tmp_path, capsys):
    texts, labels = (pd.Series(column, index=range(100, 196)) for column in toy_posts)
    callbacks = [
        keras.callbacks.EarlyStopping(patience=5, restore_best_weights=True),
        keras.callbacks.ModelCheckpoint(tmp_path / "best.keras", save_best_only=True),
    ]
    weights = {"negative": 1.0, "neutral": 0.0, "positive": 0.0}
    student.fit(texts, labels, epochs=2, validation_data=toy_posts, callbacks=callbacks, class_weight=weights)
    probabilities = student.predict(texts)
    assert (probabilities.argmax(1) == 0).all()

    loaded = keras.models.load_model(tmp_path / "best.keras")
    assert_allclose(loaded.predict(np.array(toy_posts[0])), probabilities, atol=1e-6)
    assert int(loaded.optimizer.iterations) > 0
    assert loaded.labels == ["negative", "neutral", "positive"]
    assert loaded.record == student.record
    assert len(loaded.record.data_fingerprint) == 64
    assert loaded.find_seen_posts(texts).all()
    student.summary()
    assert "probabilities" in capsys.readouterr().out


def test_fit_with_a_dataset_of_dicts_and_another_optimizer(student, toy_posts):
    student.compile(keras.optimizers.Adam(1e-2), "sparse_categorical_crossentropy", metrics=["accuracy"])
    features = {"author": ["某人"] * 96, "text": toy_posts[0], "label": toy_posts[1]}
    dataset = tf.data.Dataset.from_tensor_slices(features).shuffle(96, seed=0).batch(8)
    history = student.fit(dataset, validation_data=dataset, epochs=5, verbose=0)
    assert history.history["val_accuracy"][-1] > 0.9
    assert student.evaluate(*toy_posts, verbose=0, return_dict=True)["accuracy"] > 0.9


def test_loaded_model_fits_with_a_list_of_sample_weights_and_resets_calibration(student, toy_posts, tmp_path):
    student.get_layer("probabilities").set_weights([np.array(3.0), np.array([0.0, 2.0, 0.0])])
    student.save(tmp_path / "model.keras")
    loaded, (texts, labels) = zoo.load(tmp_path / "model.keras"), toy_posts
    with pytest.raises(InputError, match="ambiguous"):
        loaded.fit(texts[:2], [0, 1])
    assert loaded.get_layer("probabilities").temperature.numpy() == 3

    weights = [int(label == "positive") for label in labels]
    loaded.fit(
        texts, labels, sample_weight=weights, validation_data=(texts, labels, weights), epochs=2, verbose=0
    )
    assert (loaded.predict(texts, verbose=0).argmax(1) == 2).all()
    temperature, offsets = loaded.get_layer("probabilities").get_weights()
    assert (temperature, offsets.tolist()) == (1, [0, 0, 0])


def test_fit_traces_its_step_once_for_every_batch_size(student, toy_posts):
    train_step, batches = student.train_step, []
    student.train_step = lambda data: batches.append(data) or train_step(data)
    student.fit(*toy_posts, batch_size=40, verbose=0)
    assert len(batches) == 1
    assert int(student.optimizer.iterations) == 3


def test_compile_keeps_the_optimizer_and_loss_unless_others_are_passed(tiny_model):
    model = tiny_model("bert")
    recipe_config = model.optimizer.get_config()
    model.compile(metrics=["sparse_top_k_categorical_accuracy"])
    assert model.recipe_optimizer.get_config() == recipe_config
    assert model.get_compile_config()["loss"] == "sparse_categorical_crossentropy"
    model.compile("sgd", "categorical_crossentropy")
    model.compile(metrics=["accuracy"])
    assert (type(model.optimizer), model.loss) == (keras.optimizers.SGD, "categorical_crossentropy")


def test_fit_prints_the_fraction_of_truncated_posts(tiny_model, capsys):
    model = tiny_model("bert", max_length=6)
    model.fit(["今天开心", "今天很失望", "一般", "通知"], [2, 0, 1, 1], epochs=0)
    assert "25.0% of the posts exceed max_length" in capsys.readouterr().out


def test_fit_rejects_multi_hot_targets(student):
    student.compile("adam", "binary_crossentropy")
    data = ["a", "b"], [[1, 0, 1], [0, 1, 0]]
    for arguments in data, [tf.data.Dataset.from_tensors(data)]:
        with pytest.raises(InputError, match=r"multi-hot.*zoo\.get_backbone"):
            student.fit(*arguments)


def test_schedule_spans_each_fit_and_is_reported(tiny_model, toy_posts):
    # With both betas at 0, Adam moves each weight by exactly the learning rate.
    model = tiny_model("bert", learning_rate=1e-3, encoder_learning_rate=1e-4)
    model.optimizer.beta_1 = model.optimizer.beta_2 = 0.0
    biases = model.get_layer("scores").bias, model.get_layer("encoder_pooler").bias
    expected = np.array([0.5, 1, *np.arange(18, 0, -1) / 18])
    snapshots = []

    def take_snapshot(*_, **__):
        snapshots.append([*(bias.numpy() for bias in biases), float(model.optimizer.learning_rate)])

    for _ in range(2):
        snapshots.clear()
        callback = keras.callbacks.LambdaCallback(
            on_train_begin=take_snapshot, on_train_batch_end=take_snapshot
        )
        model.fit(
            toy_posts[0][:80], toy_posts[1][:80], batch_size=8, epochs=2, verbose=0, callbacks=[callback]
        )
        head_biases, encoder_biases, reported_rates = zip(*snapshots, strict=True)
        assert_allclose(np.median(np.abs(np.diff(head_biases, axis=0)), 1), 1e-3 * expected, rtol=0.01)
        assert_allclose(np.median(np.abs(np.diff(encoder_biases, axis=0)), 1), 1e-4 * expected, rtol=0.01)
        assert_allclose(reported_rates, [1e-3, *(1e-3 * expected)], rtol=1e-5)


def test_callback_that_halves_the_learning_rate_halves_the_remaining_schedule(student, toy_posts):
    scheduler = keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2 if epoch else rate)
    history = student.fit(toy_posts[0][:80], toy_posts[1][:80], 8, epochs=2, verbose=0, callbacks=[scheduler])
    assert_allclose(history.history["learning_rate"], [1e-2 * 11 / 18, 0.5e-2 / 18], rtol=1e-5)


def test_seen_posts_are_those_of_fit_and_survive_every_format(student, toy_posts, tiny_model, tmp_path):
    texts, labels = toy_posts
    dataset = tf.data.Dataset.from_tensor_slices((texts[:20], labels[:20])).repeat().batch(10)
    student.fit(dataset, steps_per_epoch=2, validation_data=(texts[20:30], labels[20:30]), verbose=0)
    student.evaluate(texts[30:], labels[30:], verbose=0)
    student.save(tmp_path / "model.keras")
    student.export(tmp_path / "1")
    restored = tiny_model("student")
    restored.load_weights(tmp_path / "model.keras")
    reposts = [f"{text} http://t.cn/x" for text in texts]
    for model in (
        student,
        restored,
        zoo.load(tmp_path / "model.keras"),
        SavedModelScorer(tmp_path / "1"),
        student.convert_precision("mixed_bfloat16"),
        zoo.cascade(student, zoo.load(tmp_path / "model.keras"), 0.1),
    ):
        assert model.find_seen_posts(reposts).tolist() == [True] * 30 + [False] * 66
    student.seen_posts = []
    student.save(tmp_path / "model.keras")
    assert not zoo.load(tmp_path / "model.keras").find_seen_posts(texts).any()
