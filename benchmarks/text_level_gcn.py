"""TextLevelGCN: its accuracy on Reuters R8, and its training speed against a torch implementation.

    python benchmarks/text_level_gcn.py accuracy R8_DIRECTORY
    python benchmarks/text_level_gcn.py speed R8_DIRECTORY

R8_DIRECTORY has r8-train-stemmed.txt, r8-dev-stemmed.txt and r8-test-stemmed.txt, as split by the authors of
TextLevelGNN. `speed` requires the `peers` extra. The torch model starts from the same weights, must give the
same probabilities, and gets precomputed word and edge ids; the Keras model reads raw text at every step.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

import zoo
from data_builders import corpora
from keras_senti.metrics import classification
from keras_senti.training.splits import DataSplits
from keras_senti.training.train import add_data_options, fit_calibrated

R8_OPTIONS = {"max_length": 300, "epochs": 8, "characters": False, "word_dropout": 0.2}  # chosen on dev
SPEED_OPTIONS = {
    "max_length": 300,
    "embedding_width": 300,
    "characters": False,
    "word_dropout": 0.0,
    "seed": 0,
}
BATCH_SIZE, STEP_COUNT, WARM_UP_STEPS, WINDOW = 32, 60, 3, 4


def load_r8(directory: Path) -> DataSplits:
    train, dev, test = (
        pd.read_csv(directory / f"r8-{name}-stemmed.txt", sep="\t", names=["label", "text"], quoting=3)
        for name in ("train", "dev", "test")
    )
    return DataSplits(sorted(set(train["label"])), train, dev, test)


def measure_accuracy(splits: DataSplits, seed: int) -> dict[str, float]:
    options = add_data_options("text_level_gcn", splits, R8_OPTIONS | {"seed": seed})
    with tempfile.TemporaryDirectory() as directory:
        result = fit_calibrated("text_level_gcn", splits, options, Path(directory))
    model, validation = result.model, result.validation_probabilities
    test = classification.summarize_metrics(
        splits.get_label_ids(splits.test), model.predict(splits.test["text"], verbose=0), splits.labels
    )
    return {
        "seed": seed,
        "dev_accuracy": (validation.argmax(1) == splits.get_label_ids(splits.validation)).mean(),
        "test_accuracy": test["accuracy"],
        "edges": model.get_layer("message_passing").edges,
        "words": model.get_layer("message_passing").size,
    }


def build_torch_model(model: zoo.Classifier):
    import torch
    from torch import nn

    def copy_weight(weight: keras.Variable) -> nn.Parameter:
        return nn.Parameter(torch.tensor(weight.numpy()))

    class TextLevelGcn(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            graph, output_layer = model.get_layer("message_passing"), model.get_layer("graph_scores")
            self.table = copy_weight(model.get_layer("word_vectors").table)
            self.edges, self.gates = copy_weight(graph.edge_weights), copy_weight(graph.gates)
            self.kernel, self.bias = copy_weight(output_layer.kernel), copy_weight(output_layer.bias)
            self.scale = float(model.get_layer("scale").scale)
            self.dropout = nn.Dropout(model.record.options["dropout"])

        def forward(self, words, neighbors, edges, mask):
            messages = nn.functional.embedding(neighbors, self.table) * self.edges[edges][..., None]
            gates, vectors = self.gates[words][..., None], nn.functional.embedding(words, self.table)
            updated = (1 - gates) * messages.max(dim=2).values + gates * vectors
            summed = (updated * mask[..., None]).sum(dim=1) * self.scale
            return self.dropout(summed).relu() @ self.kernel + self.bias

    return TextLevelGcn()


def build_torch_batch(model: zoo.Classifier, texts: list[str]) -> list:
    """Return a batch padded to its longest post. A neighbor past either end is the word itself."""
    import torch

    graph = model.get_layer("message_passing")
    words, lengths, _ = model.get_layer("segmenter")(model.get_layer("clean")(tf.constant(texts)))
    ids = tf.RaggedTensor.from_row_lengths(model.get_layer("vocabulary")(words), lengths).to_tensor()
    ids, lengths = ids.numpy().astype(np.int64), lengths.numpy()
    positions = np.arange(ids.shape[1])[:, None]
    neighbor_positions = positions + np.arange(-WINDOW, WINDOW + 1)
    neighbor_positions = np.where(
        (neighbor_positions >= 0) & (neighbor_positions < lengths[:, None, None]),
        neighbor_positions,
        positions,
    )
    neighbors = ids[np.arange(len(ids))[:, None, None], neighbor_positions]
    edge_keys, keys = graph.edge_keys.numpy(), neighbors * graph.size + ids[..., None]
    edges = np.searchsorted(edge_keys, keys)
    edges[edge_keys[edges] != keys] = len(edge_keys) - 1
    return [torch.tensor(array) for array in (ids, neighbors, edges, lengths[:, None] > positions.T)]


def measure_speed(train: pd.DataFrame) -> dict[str, float]:
    import torch

    labels = sorted(set(train["label"]))
    model = zoo.get("text_level_gcn", labels=labels, corpus=train["text"], **SPEED_OPTIONS)
    sample = train.sample((WARM_UP_STEPS + STEP_COUNT) * BATCH_SIZE, random_state=0)
    texts, targets = sample["text"].tolist(), pd.Index(labels).get_indexer(sample["label"])

    timestamps: list[float] = []
    callback = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda _, logs: timestamps.append(time.perf_counter())
    )
    model.fit(texts, sample["label"], BATCH_SIZE, shuffle=False, verbose=0, callbacks=[callback])
    keras_throughput = STEP_COUNT * BATCH_SIZE / (timestamps[-1] - timestamps[WARM_UP_STEPS - 1])

    torch_model = build_torch_model(model).eval()
    batches = [
        build_torch_batch(model, texts[start : start + BATCH_SIZE])
        for start in range(0, len(texts), BATCH_SIZE)
    ]
    probabilities = torch_model(*batches[0]).softmax(1).detach().numpy()
    np.testing.assert_allclose(
        probabilities, model.predict(texts[:BATCH_SIZE], verbose=0, truncate=True), atol=1e-4
    )
    optimizer = torch.optim.AdamW(torch_model.train().parameters(), 1e-3, fused=True)
    timestamps.clear()
    for batch, true_labels in zip(batches, torch.tensor(targets).split(BATCH_SIZE), strict=True):
        torch.nn.functional.cross_entropy(torch_model(*batch), true_labels).backward()
        optimizer.step()
        optimizer.zero_grad()
        timestamps.append(time.perf_counter())
    torch_throughput = STEP_COUNT * BATCH_SIZE / (timestamps[-1] - timestamps[WARM_UP_STEPS - 1])
    return {
        "posts_per_second": round(keras_throughput),
        "torch": round(torch_throughput),
        "ratio": round(keras_throughput / torch_throughput, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["accuracy", "speed"])
    parser.add_argument("r8", type=Path)
    arguments = parser.parse_args()
    splits = load_r8(arguments.r8)
    if arguments.job == "accuracy":
        for seed in range(3):
            print(json.dumps(measure_accuracy(splits, seed)), flush=True)
        return
    for name, train in ("r8", splits.train), ("ncov2020", corpora.load("ncov2020").splits["train"]):
        print(json.dumps({"data": name} | measure_speed(train)), flush=True)


if __name__ == "__main__":
    main()
