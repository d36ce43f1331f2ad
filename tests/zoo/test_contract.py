"""The contract of every registered model, tested on a tiny instance."""

import functools
import importlib.util
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from cpp_loader import load_meta_graph, predict_with_cpp_loader
from graphs import find_float_ops_without_gpu_kernel
from numpy.testing import assert_allclose

import keras_senti
import zoo
from data_builders.errors import InputError
from zoo.serialization.allowed_ops import find_disallowed_ops

pytestmark = pytest.mark.slow
MAX_LENGTH = 24
EMPTY_POST, SHORT_POST = "", "今天开心"
LONG_POST = "电影失望," * (MAX_LENGTH // 3) + "天气开心," * (4 * MAX_LENGTH // 3)  # 5 * MAX_LENGTH words
POSTS = [
    EMPTY_POST,
    SHORT_POST,
    LONG_POST,
    "😀",
    "abc 123 电影失望[泪]",
    "好" * 100_000,
    "@某人 http://t.cn/x",
]
every_model = pytest.mark.parametrize("name", zoo.names())


@pytest.fixture(scope="module")
def get_trained(tiny_model, toy_posts, tmp_path_factory):
    """`get_trained(name)`: the trained model, its data, files and training graph, and its predictions."""

    @functools.cache
    def train_model(name):
        (texts, labels), options = toy_posts, {"epochs": 15, "batch_size": 16}
        if zoo.entry(name).by_aspect:
            # The first aspect has the post's label, the second is never mentioned, and the third always is.
            labels = [[label, "none", "neutral"] for label in labels]
            # Relating the two sentences of a pair takes two encoder layers.
            options = {"epochs": 25, "batch_size": 8, "encoder_layers": 2, "dropout": 0}
        try:
            model = tiny_model(name, learning_rate=1e-2, max_length=MAX_LENGTH, **options)
        except InputError as error:
            if "gensim" in str(error) and not importlib.util.find_spec("gensim"):
                return None
            raise
        graphs, train_step = [], model.train_step

        def record_graph(data):
            graphs.append(tf.compat.v1.get_default_graph())
            return train_step(data)

        model.train_step = record_graph
        model.fit(texts, labels, epochs=options["epochs"], verbose=0)
        del model.train_step
        directory = tmp_path_factory.mktemp(name)
        model.save(directory / "model.keras")
        model.export(directory / "1")
        return SimpleNamespace(
            model=model,
            texts=texts,
            labels=labels,
            directory=directory,
            train_graph=graphs[-1].as_graph_def(),
            probabilities=model.predict(POSTS, verbose=0),
        )

    return train_model


@pytest.fixture
def trained(name, get_trained):
    return get_trained(name) or pytest.skip("gensim is not installed")


@every_model
def test_model_learns_a_toy_task(trained):
    model = trained.model
    predicted_labels = np.array(model.labels)[model.predict(trained.texts, verbose=0).argmax(-1)]
    assert (predicted_labels == trained.labels).reshape(len(trained.texts), -1).all(1).mean() >= 0.9


@every_model
def test_prediction_is_independent_of_the_batch(trained):
    assert_allclose(trained.probabilities.sum(-1), 1, atol=1e-5)
    single_predictions = [trained.model.predict([post], verbose=0)[0] for post in POSTS]
    assert_allclose(single_predictions, trained.probabilities, atol=1e-5)


@every_model
def test_predict_reads_past_max_length(trained):
    first_window = trained.model.predict([LONG_POST], verbose=0, truncate=True)[0]
    assert np.abs(first_window - trained.probabilities[POSTS.index(LONG_POST)]).max() > 1e-3


@every_model
def test_predict_command_equals_model_predict(trained, tmp_path):
    model, posts = trained.model, POSTS[:3]
    pd.DataFrame({"text": posts, "id": range(3)}).to_csv(tmp_path / "posts.csv", index=False)
    keras_senti.predict(tmp_path / "posts.csv", tmp_path / "scored.csv", model=model, text="text")
    table = pd.read_csv(tmp_path / "scored.csv").set_index("id").reindex(range(3))
    prefixes = [f"{aspect}_" for aspect in model.aspects] or [""]
    probabilities = table[[f"{prefix}p_{label}" for prefix in prefixes for label in model.labels]].to_numpy()
    assert np.isnan(probabilities[0]).all()  # the command gives an empty post no label
    assert_allclose(probabilities[1:], trained.probabilities[1:3].reshape(2, -1), atol=1e-5)


@every_model
def test_export_has_the_signatures_allowed_ops_and_no_optimizer_state(name, trained):
    meta_graph = load_meta_graph(trained.directory / "1")
    for signature in map(meta_graph.signature_def.get, ["serving_default", "whole_posts"]):
        assert list(signature.inputs) == ["text"]
        assert set(signature.outputs) == {"probabilities", "label", "confidence"}
    assert find_disallowed_ops(meta_graph) == set()
    variables = tf.train.list_variables(str(trained.directory / "1" / "variables" / "variables"))
    has_neighbor_sums = name in ("text_gcn", "bert_gcn")
    precomputed_size = trained.model.get_layer("word_vectors").count_params() if has_neighbor_sums else 0
    stored_size = sum(np.prod(shape) for key, shape in variables if "VARIABLE_VALUE" in key)
    assert stored_size <= trained.model.count_params() + precomputed_size


@every_model
def test_serving_default_in_the_cpp_loader_equals_model_predict(trained):
    texts = [*map(str.encode, POSTS), b"\xff" + SHORT_POST.encode()]
    expected = [*trained.probabilities, trained.probabilities[POSTS.index(SHORT_POST)]]
    assert_allclose(predict_with_cpp_loader(trained.directory / "1", texts), expected, atol=1e-5)


@every_model
@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="this build has no GPU kernels")
def test_float_ops_have_gpu_kernels(trained):
    assert find_float_ops_without_gpu_kernel(trained.train_graph) == set()
    assert find_float_ops_without_gpu_kernel(load_meta_graph(trained.directory / "1").graph_def) == set()


@every_model
def test_fgm_changes_the_update(trained):
    model = zoo.load(trained.directory / "model.keras")
    model.compile("sgd", "sparse_categorical_crossentropy")
    model.optimizer.learning_rate = 1.0
    initial_values = [variable.numpy() for variable in model.variables]
    class_ids = tf.eye(3, dtype=tf.int32) if model.aspects else tf.constant([1, 2, 1])

    def compute_weights(epsilon):
        for variable, value in zip(model.variables, initial_values, strict=True):
            variable.assign(value)
        model.record.options["fgm_epsilon"] = epsilon
        model.train_step((tf.constant(trained.texts[:3]), class_ids))
        return np.concatenate([np.ravel(weight) for weight in model.trainable_weights])

    # A second pass changes the update by itself, so the baseline has a negligible perturbation.
    assert np.abs(compute_weights(1.0) - compute_weights(1e-12)).max() > 1e-4


def assert_subprocess_agrees(python, script, get_trained):
    """Run `script`, which prints the probabilities of `texts` for each model in `directories`, offline."""
    models = {name: trained for name in zoo.names() if (trained := get_trained(name))}
    directories = [str(trained.directory) for trained in models.values()]
    result = subprocess.run(
        [python, "-c", f"import json, sys; texts, directories = json.load(sys.stdin)\n{script}"],
        input=json.dumps([POSTS, directories]),
        text=True,
        capture_output=True,
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": directories[0], "KERAS_SENTI_DATA": ""},
    )
    assert result.returncode == 0, result.stderr
    for (name, trained), line in zip(models.items(), result.stdout.splitlines(), strict=True):
        assert_allclose(json.loads(line), trained.probabilities, atol=1e-5, err_msg=name)


def test_every_keras_file_loads_offline_in_a_new_process(get_trained):
    script = """
import keras, tensorflow as tf, zoo
for directory in directories:
    print(keras.models.load_model(directory + "/model.keras")(tf.constant(texts)).numpy().tolist())
"""
    assert_subprocess_agrees(sys.executable, script, get_trained)


def test_every_export_runs_on_tensorflow_alone(get_trained):
    """SERVING_PYTHON names the interpreter of an environment that has only an older TensorFlow."""
    script = """
import tensorflow as tf
for directory in directories:
    module = tf.saved_model.load(directory + "/1")
    serve = module.signatures["serving_default"]
    outputs = serve(text=tf.constant(texts))
    assert outputs["label"].shape == outputs["confidence"].shape == outputs["probabilities"].shape[:-1]
    assert serve(text=tf.constant([], tf.string))["label"].shape == (0, *outputs["label"].shape[1:])
    print(outputs["probabilities"].numpy().tolist())
"""
    assert_subprocess_agrees(os.environ.get("SERVING_PYTHON", sys.executable), script, get_trained)
