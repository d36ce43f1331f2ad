"""Train a zoo model in a plain Keras script: `tfds.load`, `fit`, callbacks and TensorBoard.

python examples/fit_with_tfds.py --out runs/fit
tensorboard --logdir runs/fit/logs
"""

import argparse
from pathlib import Path

import keras
import tensorflow_datasets as tfds

import data_builders  # noqa: F401 (registers the corpora with TFDS)
import zoo


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train a zoo model on a TFDS corpus.")
    parser.add_argument(
        "--model", default="student", help="an architecture that needs no corpus, such as bert"
    )
    parser.add_argument("--corpus", default="ncov2020", help="a corpus with a validation split")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--data-dir", help="the TFDS data directory")
    parser.add_argument("--out", type=Path, required=True, help="a new output directory")
    options = parser.parse_args(arguments)
    options.out.mkdir(parents=True)

    splits, info = tfds.load(options.corpus, data_dir=options.data_dir, with_info=True)
    model = zoo.get(options.model, labels=info.features["label"].names, seed=0)
    model.fit(
        splits["train"].shuffle(10_000, seed=0).batch(32),
        validation_data=splits["validation"].batch(128),
        epochs=options.epochs,
        callbacks=[
            keras.callbacks.EarlyStopping(patience=1, restore_best_weights=True),
            keras.callbacks.TensorBoard(options.out / "logs", write_graph=False),
        ],
    )
    print(model.evaluate(splits["test"].batch(128), return_dict=True))
    model.save(options.out / "model.keras")
    model.export(options.out / "saved_model" / "1")


if __name__ == "__main__":
    main()
