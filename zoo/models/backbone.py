"""A pretrained encoder as a Keras model, for users' own architectures."""

import os

import keras

from zoo.layers.padding import PadSequences
from zoo.models.encoder import Bert
from zoo.options import DEFAULT_ENCODER, BertOptions
from zoo.text.cleaning import Clean


def get_backbone(
    encoder: str | os.PathLike[str] = DEFAULT_ENCODER,
    *,
    encoder_layers: int | None = None,
    max_length: int = BertOptions.max_length,
    dropout: float = BertOptions.dropout,
    freeze_encoder: bool = False,
    adapter_rank: int | None = None,
    name: str = "backbone",
) -> keras.Model:
    """Return a Keras model that cleans, tokenizes and encodes raw posts.

    It computes on packed tokens and pads only its output. Its precision is Keras's global dtype policy.

    Args:
        encoder: A repository on the Hugging Face hub, or a checkpoint directory.
        encoder_layers: The number of transformer layers to keep; None keeps all.
        max_length: The number of tokens to which a post is truncated, special tokens included.
        dropout: The encoder's dropout rate, capped at the checkpoint's own.
        freeze_encoder: Whether to leave the backbone without trainable weights.
        adapter_rank: If set, freeze the encoder's weights and train low-rank adapters of this rank.
        name: The model's name. Two backbones in one model need different names.

    Returns:
        A model from a string tensor of shape `[batch]` to a dict: `sequence_output`, of shape
        `[batch, length, hidden_size]` and with a Keras mask; `padding_mask`, of shape `[batch, length]` and
        true at tokens; and `pooled_output`, of shape `[batch, hidden_size]`.

    Raises:
        InputError: If the checkpoint is missing, damaged or unsupported, or an option is out of range.

    Example:
        >>> text = keras.Input((), dtype="string")
        >>> outputs = get_backbone(encoder_layers=4)(text)  # doctest: +SKIP
        >>> keras.layers.GRU(64)(outputs["sequence_output"]).shape  # doctest: +SKIP
        (None, 64)
    """
    options = BertOptions(
        encoder=str(encoder),
        encoder_layers=encoder_layers,
        max_length=max_length,
        dropout=dropout,
        freeze_encoder=freeze_encoder,
        adapter_rank=adapter_rank,
    )
    text = keras.Input((), dtype="string", name="text")
    bert = Bert(Clean(keep_case=options.keeps_case, name="clean")(text), options)
    sequence_output, padding_mask = PadSequences(name="padding")(list(bert.tokens))
    outputs = {
        "sequence_output": sequence_output,
        "padding_mask": padding_mask,
        "pooled_output": bert.get_pooled_output(),
    }
    return keras.Model(text, outputs, name=name)
