"""Inspection of traced graphs."""

import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

FLOAT_DTYPES = {dtype.as_datatype_enum for dtype in (tf.float16, tf.bfloat16, tf.float32, tf.float64)}
# These ops only pass tensors between graphs or to the disk, on any device.
STRUCTURAL_OPS = {"Placeholder", "PlaceholderWithDefault", "RestoreV2", "SaveV2", "Assert"}

LOOKUP_OPS = {
    "HashTableV2",
    "LookupTableFindV2",
    "LookupTableImportV2",
}  # their keys are strings


def list_nodes(graph_def):
    return [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]


def trace_train_step(model):
    model.optimizer.build(model.trainable_weights)
    batch = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int64)
    step = tf.function(model.train_step, autograph=False)
    return step.get_concrete_function(batch).graph.as_graph_def()


def find_float_ops_without_gpu_kernel(graph_def):
    missing_kernels = set()
    for node in list_nodes(graph_def):
        definition = op_def_registry.get(node.op)
        if definition is None or node.op in STRUCTURAL_OPS or node.op in LOOKUP_OPS:
            continue
        types = {attr.name: attr.default_value.type for attr in definition.attr if attr.type == "type"}
        types |= {name: node.attr[name].type for name in types if name in node.attr}
        fixed_types = {argument.type for argument in (*definition.input_arg, *definition.output_arg)}
        if FLOAT_DTYPES & {*types.values(), *fixed_types} and not any(
            kernel.device_type in ("GPU", "DEFAULT")
            and all(
                types[rule.name] in rule.allowed_values.list.type
                for rule in kernel.constraint
                if rule.name in types
            )
            for kernel in kernels.get_registered_kernels_for_op(node.op).kernel
        ):
            missing_kernels.add((node.op, *(tf.as_dtype(dtype).name for dtype in types.values())))
    return missing_kernels
