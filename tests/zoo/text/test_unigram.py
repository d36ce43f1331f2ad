import math
import random

import pytest
import tensorflow as tf
import tokenizers

from zoo.checkpoints.tokenizer_config import UnigramConfig
from zoo.text.unigram import Unigram

SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>"]
PIECES = ["▁", *"哈好aé1.", "哈哈", "哈哈哈", "▁哈", "好哈", "▁a", "ab", "..", "...", "坏了"]
TOKENS = SPECIAL_TOKENS + PIECES
SCORES = [random.Random(piece).uniform(-9, -3) for piece in PIECES]


@pytest.fixture(scope="module")
def layer():
    scores = [-math.inf] * len(SPECIAL_TOKENS) + SCORES
    normalize_text = tokenizers.normalizers.NFKC().normalize_str
    config = UnigramConfig(tokens=TOKENS, scores=scores, keeps_case=True, normalize_text=normalize_text)
    return Unigram.create_from_tokens(TOKENS, scores, config.compute_replacements(), max_length=16)


def test_unigram_matches_tokenizers_on_random_texts(layer):
    vocabulary = [(token, 0.0) for token in SPECIAL_TOKENS] + list(zip(PIECES, SCORES, strict=True))
    reference = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, unk_id=3))
    reference.normalizer = tokenizers.normalizers.NFKC()
    reference.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(
        [tokenizers.pre_tokenizers.WhitespaceSplit(), tokenizers.pre_tokenizers.Metaspace()]
    )
    generator, fragments = random.Random(0), [*"哈哈哈好坏了ab ..…①´😀", "e\u0301"]
    texts = ["".join(generator.choices(fragments, k=generator.randrange(20))) for _ in range(2000)]
    traced = tf.function(layer, [tf.TensorSpec([None], tf.string)], autograph=False)
    ids, lengths, _ = traced(texts)
    expected = [[0, *encoding.ids[:14], 2] for encoding in reference.encode_batch(texts)]
    assert tf.RaggedTensor.from_row_lengths(ids, lengths).to_list() == expected


def test_unigram_offsets_index_the_text_before_normalization(layer):
    ids, lengths, offsets = layer(tf.constant(["", "好…① a"]))
    assert [TOKENS[token_id] for token_id in ids[2:]] == ["<s>", "▁", "好", "...", "1", "▁a", "</s>"]
    assert lengths.numpy().tolist() == [2, 7]
    assert offsets[2:].numpy().tolist() == [-1, 0, 0, 1, 2, 4, -1]
    assert layer.get_token_offsets(tf.constant(["", "好" * 20])).to_list() == [[], [0, *range(20)]]


def test_special_token_in_a_post_is_tokenized_as_text(layer):
    ids, _, _ = layer(tf.constant(["<pad>"]))
    assert [TOKENS[token_id] for token_id in ids] == ["<s>", "▁", "<unk>", "a", "<unk>", "</s>"]
