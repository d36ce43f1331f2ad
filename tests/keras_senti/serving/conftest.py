import pytest

import keras_senti


@pytest.fixture(scope="session")
def exported_model(tiny_model):
    return tiny_model("bert")


@pytest.fixture(scope="session")
def repository(exported_model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("repository")
    keras_senti.export(exported_model, directory)
    return directory


@pytest.fixture(scope="session")
def handle_request(repository):
    """A function that runs a `PredictRequest` on the exported signature, as TF Serving does."""
    import tensorflow as tf
    from tensorflow_serving.apis import predict_pb2

    saved_model = tf.saved_model.load(repository / "sentiment" / "1")

    def run_signature(request, context=None):
        assert request.model_spec.name == "sentiment"
        signature = saved_model.signatures[request.model_spec.signature_name or "serving_default"]
        inputs = {name: tf.constant(tf.make_ndarray(tensor)) for name, tensor in request.inputs.items()}
        outputs = {name: tf.make_tensor_proto(tensor) for name, tensor in signature(**inputs).items()}
        return predict_pb2.PredictResponse(outputs=outputs)

    return run_signature
