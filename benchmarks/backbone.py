"""Training time of a stock `Bidirectional(GRU)` on the backbone, against `bert_bigru`.

    python benchmarks/backbone.py [--encoder-layers N] [--steps N]

The models have the same architecture, and take turns on the same batches of SMP2020-EWECT's virus posts.
"""

import argparse
import json
import time

import keras
import numpy as np
import tensorflow as tf

import zoo
from data_builders import corpora
from keras_senti.timing import Timer

BATCH_SIZE = 16
WARM_UP_STEPS = 2
LABELS = ["negative", "neutral", "positive"]


def build_graph(encoder_layers: int | None) -> tuple[keras.KerasTensor, keras.KerasTensor]:
    """Return the text input and the logits of `bert_bigru`'s architecture, in stock layers."""
    text = keras.Input((), dtype="string")
    tokens = zoo.get_backbone(encoder_layers=encoder_layers)(text)["sequence_output"]
    hidden = keras.layers.Dense(128, "relu")(keras.layers.Bidirectional(keras.layers.GRU(128))(tokens))
    return text, keras.layers.Dense(len(LABELS))(keras.layers.Dropout(0.1)(hidden))


def build_models(encoder_layers: int | None) -> dict[str, keras.Model]:
    stock_model = keras.Model(*build_graph(encoder_layers))
    stock_model.compile(
        keras.optimizers.Adam(4e-5), keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    )
    return {
        "bert_bigru": zoo.get("bert_bigru", encoder_layers=encoder_layers),
        "backbone, zoo.build_classifier": zoo.build_classifier(*build_graph(encoder_layers), LABELS),
        "backbone, keras.Model and Adam": stock_model,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--encoder-layers", type=int, help="default: all")
    parser.add_argument("--steps", type=int, default=20)
    arguments = parser.parse_args()
    step_count = WARM_UP_STEPS + arguments.steps
    posts = corpora.load("smp2020_ewect/virus").splits["train"]["text"]
    batches = tf.split(posts.sample(step_count * BATCH_SIZE, random_state=1).tolist(), step_count)
    label_ids = tf.range(BATCH_SIZE) % len(LABELS)

    models = build_models(arguments.encoder_layers)
    totals = {name: np.zeros(2) for name in models}  # wall-clock and CPU seconds
    for step, batch in enumerate(batches):
        for name, model in models.items():
            cpu_start = time.process_time()
            with Timer() as timer:
                model.train_on_batch(batch, label_ids)
            if step >= WARM_UP_STEPS:
                totals[name] += timer.seconds, time.process_time() - cpu_start
    for name, seconds in totals.items():
        values = np.round([*seconds, *seconds / totals["bert_bigru"]], 2)
        metrics = dict(zip(["seconds", "cpu_seconds", "ratio", "cpu_ratio"], values.tolist(), strict=True))
        print(json.dumps({name: metrics}))


if __name__ == "__main__":
    main()
