"""Exports: their endpoints and precision, and the checks on loading one."""

import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from cpp_loader import load_meta_graph
from graphs import list_nodes

import zoo
from data_builders.errors import InputError
from zoo.classifiers.saved_model_scorer import SavedModelScorer

pytestmark = pytest.mark.slow
POSTS = ["今天开心", "", "天气一般," * 9]


@pytest.fixture(scope="module")
def model(tiny_model):
    return tiny_model("student")


@pytest.fixture(scope="module")
def export_directory(model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("export") / "1"
    model.export(directory)
    return directory


def test_every_endpoint_equals_predict(model, export_directory):
    module, texts = tf.saved_model.load(export_directory), tf.constant(POSTS)
    for probabilities in (
        module.serve(texts),
        module.signatures["whole_posts"](text=texts)["probabilities"],
        keras.layers.TFSMLayer(str(export_directory))(texts),
        SavedModelScorer(export_directory).predict(POSTS),
    ):
        np.testing.assert_allclose(probabilities, model.predict(POSTS, verbose=0), atol=1e-6)


def test_export_rejects_an_existing_directory(model, export_directory):
    with pytest.raises(InputError, match="next version number"):
        model.export(export_directory)


@pytest.mark.parametrize("load", [zoo.load, keras.models.load_model])
def test_loaded_mixed_float16_model_keeps_loss_scaling_and_exports_float32(load, tiny_model, tmp_path):
    tiny_model("student", precision="mixed_float16").save(tmp_path / "model.keras")
    loaded = load(tmp_path / "model.keras")
    assert loaded.dtype_policy.name == "mixed_float16"
    assert isinstance(loaded.optimizer, keras.optimizers.LossScaleOptimizer)
    loaded.export(tmp_path / "1")
    nodes = list_nodes(load_meta_graph(tmp_path / "1").graph_def)
    assert tf.float16.as_datatype_enum not in {value.type for node in nodes for value in node.attr.values()}


@pytest.mark.parametrize("op", ["WriteFile", "SaveV2"])
def test_scorer_rejects_a_graph_that_writes_a_file(op, export_directory, tmp_path):
    output_file = str(tmp_path / "written")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="text")])
    def write_file(text):
        if op == "WriteFile":
            tf.io.write_file(output_file, "")
        else:
            tf.raw_ops.SaveV2(
                prefix=output_file, tensor_names=["text"], shape_and_slices=[""], tensors=[text]
            )
        return {"probabilities": tf.zeros([tf.size(text), 3])}

    tf.saved_model.save(tf.Module(), str(tmp_path / "1"), {"whole_posts": write_file})
    shutil.copytree(export_directory / "assets.extra", tmp_path / "1" / "assets.extra")
    with pytest.raises(InputError, match=rf"outside the allowlist \({op}\)"):
        SavedModelScorer(tmp_path / "1").predict(POSTS)
    assert not list(tmp_path.glob("written*"))


@pytest.mark.parametrize(
    "name", ["saved_model.pb", "assets.extra/about.json", "variables/variables.data-00000-of-00001"]
)
def test_scorer_rejects_a_truncated_file(name, export_directory, tmp_path):
    directory = shutil.copytree(export_directory, tmp_path / "1")
    data = (directory / name).read_bytes()
    (directory / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match="damaged or incomplete") as raised:
        SavedModelScorer(directory)
    assert str(directory) in str(raised.value)
    assert "\n" not in str(raised.value)
