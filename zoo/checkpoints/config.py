"""A checkpoint's architecture and pooling."""

from dataclasses import dataclass
from typing import Literal

from data_builders.errors import InputError
from zoo.checkpoints.files import CONFIG_FILE, CheckpointFiles, read_json_object, report_damaged_file

# The first value of each setting is its default.
_SUPPORTED_VALUES = {
    "model_type": ("bert", "xlm-roberta"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute",),
    "is_decoder": (False,),
}
_POOLING_FILE = "1_Pooling/config.json"


@dataclass(frozen=True, kw_only=True)
class EncoderConfig:
    """The sizes in a `config.json`. `max_positions` excludes its table's first `position_offset` rows."""

    vocabulary_size: int
    hidden_size: int
    intermediate_size: int
    layer_count: int
    head_count: int
    max_positions: int
    position_offset: int
    token_type_count: int
    dropout: float
    layer_norm_epsilon: float


def read_encoder_config(files: CheckpointFiles) -> EncoderConfig:
    """Return the checkpoint's config, or raise an `InputError` that names an unsupported architecture."""
    path = files.get_file(CONFIG_FILE)
    config = read_json_object(path)
    for key, supported in _SUPPORTED_VALUES.items():
        if config.get(key) not in (None, *supported):
            choices = " or ".join(map(repr, supported))
            raise InputError(
                f"{files.source}: {key} {config[key]!r} is not supported, only {choices}. "
                "Choose an encoder such as hfl/chinese-roberta-wwm-ext or FacebookAI/xlm-roberta-base."
            )
    with report_damaged_file(path):
        # RoBERTa numbers positions from the padding id plus 1.
        position_offset = (
            config.get("pad_token_id", 1) + 1 if config.get("model_type") == "xlm-roberta" else 0
        )
        return EncoderConfig(
            vocabulary_size=int(config["vocab_size"]),
            hidden_size=int(config["hidden_size"]),
            intermediate_size=int(config["intermediate_size"]),
            layer_count=int(config["num_hidden_layers"]),
            head_count=int(config["num_attention_heads"]),
            max_positions=int(config["max_position_embeddings"]) - position_offset,
            position_offset=position_offset,
            token_type_count=int(config["type_vocab_size"]),
            dropout=float(config.get("hidden_dropout_prob", 0.1)),
            layer_norm_epsilon=float(config.get("layer_norm_eps", 1e-12)),
        )


def read_pooling_mode(files: CheckpointFiles) -> Literal["cls", "mean", "max"] | None:
    """Return the pooling of a sentence-transformers checkpoint, or None for any other checkpoint."""
    config = files.read_optional_json(_POOLING_FILE)
    if not config:
        return None
    flags = [key.removeprefix("pooling_mode_") for key, value in config.items() if value is True]
    match config.get("pooling_mode") or [flag for flag in flags if flag != "include_prompt"]:
        case "cls" | ["cls" | "cls_token"]:
            return "cls"
        case "mean" | ["mean" | "mean_tokens"]:
            return "mean"
        case "max" | ["max" | "max_tokens"]:
            return "max"
        case mode:
            raise InputError(f"{files.source}: pooling mode {mode} is not supported, only cls, mean or max.")
