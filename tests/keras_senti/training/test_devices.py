import shutil
from unittest import mock

import pytest
import tensorflow as tf

from keras_senti.training.devices import configure_devices


@pytest.fixture
def enable_determinism(monkeypatch):
    monkeypatch.setattr(tf.config.experimental, "enable_op_determinism", function := mock.Mock())
    return function


def set_hardware(monkeypatch, gpus, has_driver):
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: gpus)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda _: gpus)
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda _: {"device_name": "Mock 1"})
    monkeypatch.setattr(shutil, "which", lambda name: name if has_driver else None)


@pytest.mark.parametrize("has_driver", [False, True])
def test_cpu_is_named_with_a_warning_if_a_gpu_is_unusable(
    has_driver, enable_determinism, monkeypatch, capsys
):
    set_hardware(monkeypatch, [], has_driver)
    configure_devices()
    output = capsys.readouterr().err
    assert output.startswith("Device: CPU.")
    assert ("no usable GPU" in output) == has_driver
    enable_determinism.assert_not_called()


def test_gpu_is_named_and_made_deterministic(enable_determinism, monkeypatch, capsys):
    set_hardware(monkeypatch, [tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")], has_driver=True)
    configure_devices()
    assert capsys.readouterr().err == "Device: GPU (Mock 1).\n"
    enable_determinism.assert_called_once()
