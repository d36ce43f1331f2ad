"""Imports TensorFlow quietly. It logs to stderr while loading, regardless of `TF_CPP_MIN_LOG_LEVEL`."""

import importlib
import os

_STDERR = 2

if os.environ.get("TF_CPP_MIN_LOG_LEVEL", "0") != "0":
    _saved_stderr = os.dup(_STDERR)
    with open(os.devnull, "wb") as _null_device:  # noqa: PTH123
        os.dup2(_null_device.fileno(), _STDERR)
    try:
        importlib.import_module("tensorflow")
    finally:
        os.dup2(_saved_stderr, _STDERR)
        os.close(_saved_stderr)
