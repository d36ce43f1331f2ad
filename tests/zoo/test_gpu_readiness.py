"""The properties of GPU training that can be checked without a GPU."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from cpp_loader import load_meta_graph
from graphs import find_float_ops_without_gpu_kernel, list_nodes, trace_train_step

import zoo


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_trains_with_fgm_and_exports(precision, tiny_model, toy_posts, tmp_path):
    model = tiny_model(precision=precision, learning_rate=1e-2)
    assert isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer) == (precision == "mixed_float16")
    history = model.fit(*toy_posts, epochs=12, batch_size=16, verbose=0)
    assert history.history["accuracy"][-1] > 0.9
    probabilities = model.predict(toy_posts[0], verbose=0)

    model.save(tmp_path / "m.keras")
    np.testing.assert_allclose(zoo.load(tmp_path / "m.keras").predict(toy_posts[0]), probabilities, atol=1e-6)
    model.export(tmp_path / "1")
    loaded = tf.saved_model.load(tmp_path / "1")
    served = loaded.signatures["serving_default"](text=tf.constant(toy_posts[0]))
    np.testing.assert_allclose(served["probabilities"], probabilities, atol=0.05)
    assert model.compute_dtype == precision.removeprefix("mixed_")


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float32", "mixed_float16", "mixed_bfloat16"])
def test_cudnn_is_used_in_gpu_training_but_not_in_exports(precision, tiny_model, tmp_path, monkeypatch):
    model = tiny_model(precision=precision)
    list_devices = tf.config.list_logical_devices
    gpus = [tf.config.LogicalDevice("/device:GPU:0", "GPU")]
    monkeypatch.setattr(
        tf.config,
        "list_logical_devices",
        lambda device_type=None: gpus if device_type == "GPU" else list_devices(device_type),
    )
    graph = trace_train_step(model)
    assert any(node.op.startswith("CudnnRNN") for node in list_nodes(graph))
    if tf.test.is_built_with_cuda():
        assert find_float_ops_without_gpu_kernel(graph) == set()
    model.export(tmp_path / "1")
    assert not any("Cudnn" in node.op for node in list_nodes(load_meta_graph(tmp_path / "1").graph_def))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gru", "text_gcn"])
def test_bincount_runs_on_the_cpu_because_its_gpu_kernel_is_not_deterministic(name, tiny_model):
    devices = [
        node.device for node in list_nodes(trace_train_step(tiny_model(name))) if "Bincount" in node.op
    ]
    assert len(devices) == 2
    assert all("CPU" in device for device in devices)


@pytest.mark.slow
def test_wordpiece_and_attention_row_loops_run_on_the_cpu(tiny_model):
    nodes = list_nodes(trace_train_step(tiny_model("bert")))
    devices = [node.device for node in nodes if node.op in ("While", "StatelessWhile")]
    assert len(devices) == 2
    assert all("CPU" in device for device in devices)


def test_kernel_check_detects_an_op_without_gpu_kernel():
    graph = tf.function(tf.linalg.eig).get_concrete_function(tf.TensorSpec([2, 2])).graph
    assert {op for op, *_ in find_float_ops_without_gpu_kernel(graph.as_graph_def())} == {"Eig"}


def test_default_compile_never_chooses_xla(tiny_model, monkeypatch):
    model = tiny_model("bert")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: [tf.config.PhysicalDevice("0", "GPU")])
    model.compile("adam", "sparse_categorical_crossentropy")
    assert model.jit_compile is False
