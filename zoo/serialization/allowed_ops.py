"""The check that a SavedModel only computes: a TensorFlow graph could also read and write files."""

from pathlib import Path

from tensorflow.core.protobuf import meta_graph_pb2

ALLOWED_OPS = frozenset(Path(__file__).with_suffix(".txt").read_text("utf-8").split())
# Every SavedModel has a save and a restore function, which only TF Serving and the TF1 loader call.
_CHECKPOINT_OPS = frozenset({"MergeV2Checkpoints", "RestoreV2", "SaveV2"})


def find_disallowed_ops(meta_graph: meta_graph_pb2.MetaGraphDef) -> set[str]:
    """Return the ops outside `ALLOWED_OPS` that `tf.saved_model.load` or a signature could execute."""
    functions = meta_graph.graph_def.library.function
    disallowed_ops = {node.op for node in meta_graph.graph_def.node} - ALLOWED_OPS
    for function in functions:
        ops = {node.op for node in function.node_def} - ALLOWED_OPS
        # Without an object graph, the loader runs the top-level graph, and with it any function.
        if ops & _CHECKPOINT_OPS and meta_graph.HasField("object_graph_def"):
            name = function.signature.name.encode()
            callers = [meta_graph.object_graph_def, *(other for other in functions if other != function)]
            if not any(name in caller.SerializeToString() for caller in callers):
                ops -= _CHECKPOINT_OPS
        disallowed_ops |= ops
    return disallowed_ops
