"""A REST and a gRPC client for a model that `keras-senti export` wrote and TF Serving runs.

    python examples/serving_client.py 终于解封了，太开心了 等了三个小时还没人管
    python examples/serving_client.py --grpc 终于解封了，太开心了

The REST client needs only the standard library, and the gRPC client tensorflow-serving-api.
"""

import argparse
import json
import urllib.request
from collections.abc import Sequence
from itertools import batched

# Posts per request, well below the 4,096 of batching.config. Batching also means that no request is empty:
# TF Serving rejects an empty REST request, and holds an empty gRPC request until the next one arrives.
REQUEST_SIZE = 256
TIMEOUT_SECONDS = 120


def predict_with_rest(texts: Sequence[str], address: str, model_name: str) -> list[tuple[str, float]]:
    """Return the label and confidence of each text, from the REST endpoint at `address` (host:port)."""
    predictions = []
    for batch in batched(texts, REQUEST_SIZE, strict=False):
        request = urllib.request.Request(
            f"http://{address}/v1/models/{model_name}:predict",
            data=json.dumps({"instances": batch}).encode(),
            headers={"Content-Type": "application/json"},
        )
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            predictions += [(row["label"], row["confidence"]) for row in json.load(response)["predictions"]]
    return predictions


def predict_with_grpc(texts: Sequence[str], address: str, model_name: str) -> list[tuple[str, float]]:
    """Return the label and confidence of each text, from the gRPC endpoint at `address` (host:port)."""
    import grpc
    import tensorflow as tf
    from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

    predictions = []
    with grpc.insecure_channel(address) as channel:
        stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        for batch in batched(texts, REQUEST_SIZE, strict=False):
            request = predict_pb2.PredictRequest(
                model_spec={"name": model_name}, inputs={"text": tf.make_tensor_proto(batch)}
            )
            outputs = stub.Predict(request, timeout=TIMEOUT_SECONDS).outputs
            labels = [label.decode() for label in tf.make_ndarray(outputs["label"])]
            predictions += zip(labels, tf.make_ndarray(outputs["confidence"]).tolist(), strict=True)
    return predictions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", nargs="*", help="the posts to score")
    parser.add_argument("--grpc", action="store_true", help="use gRPC instead of REST")
    parser.add_argument("--port", type=int, help="default: 8501 for REST, and 8500 for gRPC")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--name", default="sentiment", help="the --name that was given to `export`")
    arguments = parser.parse_args()
    predict, default_port = (predict_with_grpc, 8500) if arguments.grpc else (predict_with_rest, 8501)
    predictions = predict(
        arguments.texts, f"{arguments.host}:{arguments.port or default_port}", arguments.name
    )
    for text, (label, confidence) in zip(arguments.texts, predictions, strict=True):
        print(f"{label}\t{confidence:.4f}\t{text}")


if __name__ == "__main__":
    main()
