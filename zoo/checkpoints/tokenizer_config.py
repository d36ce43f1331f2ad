"""A checkpoint's vocabulary, and its casing and normalization rules."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_builders.errors import InputError
from zoo.checkpoints.config import read_encoder_config
from zoo.checkpoints.files import TOKENIZER_FILES, CheckpointFiles, read_json_object, report_damaged_file

_SPECIAL_TOKEN = re.compile(r"\[\w+\]|</?\w+>")
_MAX_PADDING_ROWS = 128  # an embedding table may be padded to a multiple of this
_MAX_CODE_POINT = 0x30000


@dataclass(frozen=True, kw_only=True)
class WordPieceConfig:
    """BERT's tokenizer. `tokens` is in id order."""

    tokens: list[str]
    keeps_case: bool
    strips_accents: bool
    splits_han: bool


@dataclass(frozen=True, kw_only=True)
class UnigramConfig:
    """SentencePiece's Unigram tokenizer. `scores` are log-probabilities, `-inf` for special tokens."""

    tokens: list[str]
    scores: list[float]
    keeps_case: bool
    normalize_text: Callable[[str], str]

    def compute_replacements(self) -> dict[str, str]:
        """Return what the normalizer replaces: single characters, and pairs that it composes into one."""
        characters = [
            c for c in map(chr, range(_MAX_CODE_POINT)) if unicodedata.category(c) not in ("Cn", "Cs")
        ]
        pairs = [form for c in characters if len(form := unicodedata.normalize("NFD", c)) == 2]
        # The surrounding characters keep a normalizer from stripping spaces that it has inserted.
        forms = {source: self.normalize_text(f"|{source}|")[1:-1] for source in characters + pairs}
        return {
            source: form
            for source, form in forms.items()
            if form != source and (len(source) == 1 or len(form) == 1)
        }


def read_tokenizer_config(files: CheckpointFiles) -> WordPieceConfig | UnigramConfig:
    """Return the tokenizer of `tokenizer.json` or `vocab.txt`, with the checkpoint's own rules."""
    vocabulary_size = read_encoder_config(files).vocabulary_size
    path = files.get_file(*TOKENIZER_FILES)
    settings = files.read_optional_json("tokenizer_config.json")
    lowercases_input = bool(files.read_optional_json("sentence_bert_config.json").get("do_lower_case"))
    config: WordPieceConfig | UnigramConfig
    with report_damaged_file(path):
        if path.suffix == ".txt":
            tokens = _read_vocabulary_file(path, vocabulary_size)
            config = _create_wordpiece_config(tokens, {}, settings, lowercases_input)
        else:
            config = _parse_tokenizer_json(path, settings, lowercases_input)
    is_wordpiece = isinstance(config, WordPieceConfig)
    special_tokens = {"[CLS]", "[SEP]", "[UNK]"} if is_wordpiece else {"<s>", "</s>", "<unk>"}
    if missing := sorted(special_tokens.difference(config.tokens)):
        raise InputError(f"{path} has no token {missing[0]}, so it is not a BERT or XLM-RoBERTa vocabulary.")
    if len(config.tokens) > vocabulary_size:
        raise InputError(
            f"{path} has {len(config.tokens)} tokens, but vocab_size in config.json is {vocabulary_size}. "
            "Take both files from the same checkpoint."
        )
    return config


def _read_vocabulary_file(path: Path, vocabulary_size: int) -> list[str]:
    text = path.read_text("utf-8-sig")
    tokens = text.removesuffix("\n").split("\n")
    max_missing = min(_MAX_PADDING_ROWS, len(tokens)) if text.endswith("\n") else 0
    if vocabulary_size - len(tokens) > max_missing:
        raise ValueError(f"{len(tokens)} tokens, but vocab_size is {vocabulary_size}")
    return tokens


def _parse_tokenizer_json(
    path: Path, settings: dict[str, Any], lowercases_input: bool
) -> WordPieceConfig | UnigramConfig:
    tokenizer = read_json_object(path)
    model, pre_tokenizer = tokenizer["model"], tokenizer["pre_tokenizer"] or {"type": "no pre-tokenizer"}
    # Files written before 2021 do not state the model's type.
    inferred_type = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else "WordPiece"
    steps = [step["type"] for step in pre_tokenizer.get("pretokenizers", [pre_tokenizer])]
    match model.get("type", inferred_type), steps:
        case "WordPiece", ["BertPreTokenizer"]:
            tokens = [""] * (max(model["vocab"].values()) + 1)
            for token, token_id in model["vocab"].items():
                tokens[token_id] = token
            return _create_wordpiece_config(tokens, tokenizer["normalizer"] or {}, settings, lowercases_input)
        case "Unigram", ["Metaspace"] | ["WhitespaceSplit", "Metaspace"] if not model.get("byte_fallback"):
            return _create_unigram_config(tokenizer, lowercases_input)
        case model_type, _:
            raise InputError(
                f"{path}: a {model_type} tokenizer with {' and '.join(steps)} is not supported, only BERT's "
                "WordPiece and XLM-RoBERTa's Unigram. Choose another encoder."
            )


def _create_wordpiece_config(
    tokens: list[str], normalizer: dict[str, Any], settings: dict[str, Any], lowercases_input: bool
) -> WordPieceConfig:
    # As in transformers, tokenizer_config.json overrides tokenizer.json. A vocabulary without uppercase
    # letters is uncased whatever they say: bert-base-chinese would otherwise map "OK" to [UNK].
    lowercases = settings.get("do_lower_case", normalizer.get("lowercase")) or not _has_uppercase(tokens)
    strips_accents = settings.get("strip_accents", normalizer.get("strip_accents"))
    return WordPieceConfig(
        tokens=tokens,
        keeps_case=not (lowercases or lowercases_input),
        strips_accents=bool(lowercases if strips_accents is None else strips_accents),
        splits_han=settings.get("tokenize_chinese_chars", normalizer.get("handle_chinese_chars", True)),
    )


def _create_unigram_config(tokenizer: dict[str, Any], lowercases_input: bool) -> UnigramConfig:
    import tokenizers

    empty_model = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
    normalizer_only = json.dumps({"normalizer": tokenizer["normalizer"], "model": empty_model})
    normalizer = tokenizers.Tokenizer.from_str(normalizer_only).normalizer
    special_tokens = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    vocabulary = tokenizer["model"]["vocab"]
    tokens = ["" if "\n" in token else token for token, _ in vocabulary]
    return UnigramConfig(
        tokens=tokens,
        scores=[-math.inf if token in special_tokens else float(score) for token, score in vocabulary],
        keeps_case=_has_uppercase(tokens) and not lowercases_input,
        normalize_text=normalizer.normalize_str if normalizer else str,
    )


def _has_uppercase(tokens: Iterable[str]) -> bool:
    return any(re.search("[A-Z]", token) and not _SPECIAL_TOKEN.fullmatch(token) for token in tokens)
