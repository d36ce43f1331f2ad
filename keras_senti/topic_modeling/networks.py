"""The two networks of the paper's topic model: pretrained BERT, and an autoencoder."""

import dataclasses
from collections.abc import Sequence

import zoo  # before TensorFlow, whose start-up logging it suppresses

# isort: split
import keras
import numpy as np
import tensorflow as tf

from keras_senti.progress import iterate_chunks
from keras_senti.topic_modeling.topic_corpus import EncoderOptions
from zoo.layers.pooling import Pooling
from zoo.models.encoder import Bert
from zoo.options import BertOptions
from zoo.serialization.metadata import ModelMetadata
from zoo.text.cleaning import Clean

_LATENT_SIZE, _EPOCHS, _BATCH_SIZE = 32, 200, 128


def embed_texts(texts: Sequence[str], encoder_options: EncoderOptions) -> dict[str, np.ndarray]:
    """Return each text's `pooler` output and the `mean` of its token embeddings."""
    overrides = {
        name: value for name, value in dataclasses.asdict(encoder_options).items() if value is not None
    }
    options = BertOptions(freeze_encoder=True, **overrides)
    text = keras.Input((), dtype="string")
    bert = Bert(Clean(keep_case=options.keeps_case)(text), options)
    embeddings = keras.layers.Concatenate()([bert.get_pooled_output(), Pooling("mean")(*bert.tokens)])
    model = zoo.Classifier(
        inputs=text, outputs=embeddings, record=ModelMetadata.from_options("sentence_vectors", options)
    )
    chunks = [
        model.predict(list(texts[chunk]), verbose=0, truncate=True)
        for chunk in iterate_chunks(len(texts), "BERT")
    ]
    return dict(zip(("pooler", "mean"), np.hsplit(np.concatenate(chunks), 2), strict=True))


def encode_with_autoencoder(features: np.ndarray, seed: int) -> np.ndarray:
    """Train an autoencoder on `features`, and return their latent representation."""
    features = (features - features.mean(0)).astype(np.float32)  # uncentered inputs leave most ReLUs inactive
    encoder, decoder = (
        keras.layers.Dense(
            units, activation, kernel_initializer=keras.initializers.GlorotUniform(seed + index)
        )
        for index, (units, activation) in enumerate([(_LATENT_SIZE, "relu"), (features.shape[1], None)])
    )
    model = keras.Sequential([encoder, decoder])
    model.compile("adam", "mean_squared_error", steps_per_execution=100, jit_compile=False)
    generator, feature_tensor = np.random.default_rng(seed), tf.constant(features)
    indices = np.concatenate([generator.permutation(len(features)) for _ in range(_EPOCHS)])
    batches = tf.data.Dataset.from_tensor_slices(indices).batch(_BATCH_SIZE)
    model.fit(batches.map(lambda rows: (tf.gather(feature_tensor, rows),) * 2), shuffle=False, verbose=0)
    return encoder(features).numpy()
