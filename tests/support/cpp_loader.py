"""Running a SavedModel through the C++ loader of TF Serving, which TensorFlow's wheel includes."""

import ctypes
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

TF_STRING_DTYPE, TF_STRING_SIZE = 7, 24


class GraphOutput(ctypes.Structure):
    """The C API's `TF_Output`."""

    _fields_ = [("operation", c_void_p), ("index", c_int)]


def load_meta_graph(directory):
    return saved_model_pb2.SavedModel.FromString((directory / "saved_model.pb").read_bytes()).meta_graphs[0]


def predict_with_cpp_loader(directory, texts):
    """Return the `probabilities` of `serving_default` for `texts`, a list of bytes."""
    library_file = Path(tf.__file__).with_name("libtensorflow_cc.so.2")
    if not library_file.exists():
        pytest.skip("only the Linux wheel has the C API under this name")
    library = ctypes.CDLL(str(library_file))

    def call_function(name, *arguments, result_type=c_void_p):
        function = library[name]
        function.restype = result_type
        value = function(*arguments)
        return c_void_p(value) if result_type is c_void_p else value

    def call_with_status(name, *arguments):
        value = call_function(name, *arguments, status)
        status_code = call_function("TF_GetCode", status, result_type=c_int)
        assert status_code == 0, call_function("TF_Message", status, result_type=c_char_p)
        return value

    def find_tensor(tensor_info):
        name, index = tensor_info.name.split(":")
        operation = call_function("TF_GraphOperationByName", graph, name.encode())
        return ctypes.byref(GraphOutput(operation, int(index)))

    status, graph, options = map(call_function, ["TF_NewStatus", "TF_NewGraph", "TF_NewSessionOptions"])
    tags = (c_char_p * 1)(b"serve")
    session = call_with_status(
        "TF_LoadSessionFromSavedModel", options, None, bytes(directory), tags, 1, graph, None
    )
    shape, byte_count = (c_int64 * 1)(len(texts)), c_size_t(TF_STRING_SIZE * len(texts))
    input_tensor = call_function("TF_AllocateTensor", TF_STRING_DTYPE, shape, 1, byte_count)
    for index, text in enumerate(texts):
        string = c_void_p(call_function("TF_TensorData", input_tensor).value + TF_STRING_SIZE * index)
        call_function("TF_StringInit", string)
        call_function("TF_StringCopy", string, text, c_size_t(len(text)))
    signature, output_tensor = load_meta_graph(directory).signature_def["serving_default"], c_void_p()
    feeds = find_tensor(signature.inputs["text"]), ctypes.byref(input_tensor), 1
    fetches = find_tensor(signature.outputs["probabilities"]), ctypes.byref(output_tensor), 1
    call_with_status("TF_SessionRun", session, None, *feeds, *fetches, None, 0, None)
    output_size = call_function("TF_TensorByteSize", output_tensor, result_type=c_size_t)
    data = ctypes.string_at(call_function("TF_TensorData", output_tensor), output_size)
    call_with_status("TF_DeleteSession", session)
    output_shape = [dimension.size for dimension in signature.outputs["probabilities"].tensor_shape.dim]
    return np.frombuffer(data, np.float32).reshape(len(texts), *output_shape[1:])
