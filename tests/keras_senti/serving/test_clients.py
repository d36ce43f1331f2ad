"""The example client and the manual's requests, against loopback servers around the exported signature."""

import json
import re
import runpy
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for variable in "no_proxy", "no_grpc_proxy":
        monkeypatch.setenv(variable, "127.0.0.1")


@pytest.fixture(scope="module")
def rest_port(handle_request):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            name = re.fullmatch(r"/v1/models/(\w+):predict", self.path)[1]
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["instances"]
            if not texts:
                return self.send_error(400)
            inputs = {"text": tf.make_tensor_proto(texts)}
            response = handle_request(predict_pb2.PredictRequest(model_spec={"name": name}, inputs=inputs))
            outputs = {name: tf.make_ndarray(tensor).tolist() for name, tensor in response.outputs.items()}
            rows = [dict(zip(outputs, row, strict=True)) for row in zip(*outputs.values(), strict=True)]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"predictions": rows}, default=bytes.decode).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(scope="module")
def grpc_port(handle_request):
    servicer = prediction_service_pb2_grpc.PredictionServiceServicer()
    servicer.Predict = handle_request
    server = grpc.server(ThreadPoolExecutor(1))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield port
    server.stop(None)


@pytest.mark.parametrize("protocol", ["rest", "grpc"])
def test_example_client_prints_model_predictions(
    protocol, exported_model, toy_posts, request, monkeypatch, capsys
):
    port = request.getfixturevalue(f"{protocol}_port")

    def run_client(texts):
        flags = ["--port", str(port), *(["--grpc"] if protocol == "grpc" else [])]
        monkeypatch.setattr("sys.argv", ["serving_client.py", *flags, *texts])
        runpy.run_path(str(ROOT / "examples" / "serving_client.py"), run_name="__main__")
        return [line.split("\t") for line in capsys.readouterr().out.splitlines()]

    texts = toy_posts[0] * 3  # More than one request.
    labels, confidences, echoed_texts = zip(*run_client(texts), strict=True)
    expected = exported_model.predict(texts, verbose=0)
    assert list(echoed_texts) == texts
    assert list(labels) == [exported_model.labels[index] for index in expected.argmax(1)]
    np.testing.assert_allclose(np.float32(confidences), expected.max(1), atol=1e-4)
    assert run_client([]) == []


def test_rest_request_of_manual_returns_model_probabilities(rest_port, exported_model):
    manual = (ROOT / "docs" / "serving.md").read_text("utf-8")
    body, path = re.search(r"-d '(.*?)'.*?:8501(/\S+)", manual, re.DOTALL).groups()
    with urllib.request.urlopen(f"http://127.0.0.1:{rest_port}{path}", body.encode(), timeout=60) as response:
        probabilities = [row["probabilities"] for row in json.load(response)["predictions"]]
    expected = exported_model.predict(json.loads(body)["instances"], verbose=0)
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)
