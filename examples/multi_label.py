"""A multi-label model on the backbone, with stock Keras calls: which subjects does a post mention?

    python examples/multi_label.py OUTPUT_DIRECTORY [--encoder NAME] [--encoder-layers N]

The posts are model-written, and the targets come from keywords. Replace `load_examples` with your own data.
"""

import argparse
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

import zoo

KEYWORDS = {"price": "涨价|价格|起步价|月卡", "parking": "停车|还车|调度费", "service": "客服|投诉|退款"}


def load_examples(post_count: int) -> tuple[tf.Tensor, np.ndarray]:
    """Return raw posts and their multi-hot targets."""
    texts = pd.read_csv(Path(__file__).with_name("event_posts.csv"))["微博正文"].sample(
        post_count, random_state=0
    )
    targets = np.column_stack([texts.str.contains(pattern) for pattern in KEYWORDS.values()])
    return tf.constant(texts.tolist()), targets.astype("float32")


def build_model(backbone: keras.Model) -> keras.Model:
    """Return a model from raw text to one independent probability per subject."""
    text = keras.Input((), dtype="string", name="text")
    features = keras.layers.Bidirectional(keras.layers.GRU(64))(backbone(text)["sequence_output"])
    return keras.Model(text, keras.layers.Dense(len(KEYWORDS), "sigmoid")(features))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output_directory", type=Path, help="a new directory")
    parser.add_argument("--encoder", default="google-bert/bert-base-chinese")
    parser.add_argument("--encoder-layers", type=int, default=2)
    parser.add_argument("--posts", type=int, default=1000)
    arguments = parser.parse_args()
    arguments.output_directory.mkdir(parents=True)

    model = build_model(zoo.get_backbone(arguments.encoder, encoder_layers=arguments.encoder_layers))
    # One learning rate applies to every layer, so it must be low enough for the pretrained ones.
    model.compile(keras.optimizers.Adam(1e-4), "binary_crossentropy", metrics=["binary_accuracy"])
    model.fit(*load_examples(arguments.posts), batch_size=16, epochs=2, validation_split=0.2, verbose=2)

    model.save(arguments.output_directory / "model.keras")
    model.export(arguments.output_directory / "saved_model", verbose=False)
    probabilities = model.predict(tf.constant(["又涨价了，找客服也没人理"]), verbose=0)[0]
    for subject, probability in zip(KEYWORDS, probabilities, strict=True):
        print(f"{subject}: {probability:.2f}")


if __name__ == "__main__":
    main()
