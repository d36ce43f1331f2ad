"""A model's attention over the words of a post, and the weights of those words in its lexicon."""

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from data_builders.errors import InputError
from zoo.classifiers.classifier import Classifier
from zoo.classifiers.windows import Windows
from zoo.inputs import Texts, encode_texts
from zoo.layers.attention import AttentionWeights
from zoo.layers.inspection import find_layers
from zoo.layers.lexicon import LexiconWeights, align_tokens_to_words
from zoo.packed import get_segment_ids
from zoo.serialization.seen_posts import get_clean_layer
from zoo.text.dictionary import load_dictionary
from zoo.text.segmenter import Segmenter
from zoo.text.tokenizer import SubwordTokenizer

_BATCH_SIZE = 32


def explain(model: Classifier, texts: Texts) -> pd.DataFrame:
    """Tabulate the attention that a model gives to each word.

    Attention layers are averaged, and BERT's tokens are summed by word. `[CLS]` and `[SEP]` have rows, once
    for each window of a long post.

    Args:
        model: A model with attention over words.
        texts: One text, or texts as a list, array or Series.

    Returns:
        One row per word, with `post` (its index in `texts`), `word` and `attention`, which sums to 1 in each
        post. A model with a lexicon adds `lexicon_weight`, which is NaN for unlisted words.

    Raises:
        InputError: If the model has no attention over words.
    """
    attention_model = _build_attention_model(model)
    compute_attention = tf.function(
        lambda text: attention_model(text, training=False),
        [tf.TensorSpec([None], tf.string)],
        autograph=False,
    )
    encoded_texts, splitter = encode_texts(texts), model.get_window_splitter()
    windows = (
        splitter.split_array(encoded_texts)
        if splitter
        else Windows.from_posts(tf.constant(encoded_texts, tf.string))
    )
    tables = [
        _tabulate_batch(start, **compute_attention(windows.texts[start : start + _BATCH_SIZE]))
        for start in range(0, len(windows.texts), _BATCH_SIZE)
    ]
    table = pd.concat(tables) if tables else pd.DataFrame(columns=["post", "word", "attention"])
    window_indices = table["post"].to_numpy(int)
    table["post"] = windows.post_indices.numpy()[window_indices]
    table["attention"] *= windows.weights.numpy()[window_indices]
    for lexicon in find_layers(model, LexiconWeights):
        table["lexicon_weight"] = table["word"].map(lexicon.word_weights)
    return table.sort_values("post", kind="stable", ignore_index=True)


def _build_attention_model(model: Classifier) -> keras.Model:
    """Return a model from texts to the arguments of `_tabulate_batch`."""
    attention = [layer.output for layer in model.layers if isinstance(layer, AttentionWeights)]
    if not attention:
        raise InputError(
            f"{model.name} has no attention over words to show. Use ac_bilstm, abcdm or a model with "
            "attention in its name."
        )
    if segmenters := find_layers(model, Segmenter):
        words = segmenters[0].output
    else:
        words = Segmenter(*load_dictionary())(get_clean_layer(model).output)
    outputs = {"attention": attention, "words": list(words)}
    for tokenizer in find_layers(model, SubwordTokenizer):  # type: ignore[type-abstract]
        outputs["tokens"] = list(tokenizer.output[1:])
    return keras.Model(model.inputs[0], outputs)


def _tabulate_batch(
    first_index: int,
    attention: list[tf.Tensor],
    words: list[tf.Tensor],
    tokens: list[tf.Tensor] | None = None,
) -> pd.DataFrame:
    """Return the rows of a batch of windows, with `post` holding window indices from `first_index`.

    `words` is the segmenter's `(words, lengths, offsets)`, and `tokens` the tokenizer's `(lengths, offsets)`.
    """
    weights = np.mean(attention, axis=0)
    names = np.array([word.decode() for word in words[0].numpy()], object)
    segment_ids = get_segment_ids(tokens[0] if tokens else words[1]).numpy()
    if tokens:
        word_indices = align_tokens_to_words(*words[1:], *tokens).numpy()
        special_tokens = np.where(np.diff(segment_ids, prepend=-1) > 0, "[CLS]", "[SEP]")
        starts = np.flatnonzero((word_indices < 0) | (np.diff(word_indices, prepend=-1) != 0))
        names = np.where(word_indices >= 0, names[word_indices], special_tokens)[starts]
        segment_ids, weights = segment_ids[starts], np.add.reduceat(weights, starts)
    return pd.DataFrame({"post": segment_ids + first_index, "word": names, "attention": weights})
