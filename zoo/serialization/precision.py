"""Reading and changing the floating-point dtype policy of a model's layers."""

from typing import Any

import keras

from zoo.keras_compat import flatten_layers

_REDUCED_POLICIES = ("mixed_float16", "mixed_bfloat16", "float16", "bfloat16")


def infer_precision(model: keras.Model) -> str:
    """Return the reduced-precision policy of `model`'s layers, or `"float32"` if no layer has one.

    Keras does not restore a functional model's own policy, on which loss scaling depends.
    """
    layers = flatten_layers(model)
    policies = {
        each.dtype_policy.name
        for each in layers
        if not isinstance(each, keras.Model | keras.layers.InputLayer)
    }
    return next((policy for policy in _REDUCED_POLICIES if policy in policies), "float32")


def replace_policies(config: Any, policy: str) -> Any:
    """Return a copy of a model config in which every floating-point policy, at any depth, is `policy`."""
    if isinstance(config, list | tuple):
        return type(config)(replace_policies(item, policy) for item in config)
    if not isinstance(config, dict):
        return config
    if config.get("class_name") == "DTypePolicy" and config["config"]["name"] in (
        "float32",
        *_REDUCED_POLICIES,
    ):
        return policy
    return {key: replace_policies(value, policy) for key, value in config.items()}
