import random

import numpy as np
import pytest
import tensorflow as tf

from zoo.text.pairs import SentencePairs

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"好坏贵快"]
TOKEN_IDS = {piece: index for index, piece in enumerate(PIECES)}
SECOND_SENTENCES = ["贵", "贵快" * 2, "快贵" * 3, "快" * 9]


@pytest.mark.parametrize("max_length", [12, 13])
def test_pairs_match_the_reference_tokenizer(max_length):
    reference = pytest.importorskip("tokenizers").BertWordPieceTokenizer(TOKEN_IDS)
    reference.enable_truncation(max_length, strategy="longest_first")
    texts = ["".join(random.Random(size).choices("好坏", k=size)) for size in range(1, 16)]
    ids, lengths, token_type_ids, _ = SentencePairs("\n".join(PIECES), max_length, SECOND_SENTENCES)(
        tf.constant(texts)
    )
    expected = [reference.encode(text, second) for text in texts for second in SECOND_SENTENCES]
    assert tf.RaggedTensor.from_row_lengths(ids, lengths).to_list() == [pair.ids for pair in expected]
    assert tf.RaggedTensor.from_row_lengths(token_type_ids, lengths).to_list() == [
        pair.type_ids for pair in expected
    ]


def test_sample_pairs_keeps_required_pairs_and_reweights_the_others():
    layer, required_mask = (
        SentencePairs("\n".join(PIECES), 12, SECOND_SENTENCES),
        np.arange(4000).reshape(-1, 4) % 7 == 0,
    )
    pair_mask, weights = layer.sample_pairs(tf.constant(required_mask), 0.25)
    _, lengths, _, output_mask = layer(tf.constant(["好"] * len(required_mask)), pair_mask=pair_mask)
    weights = weights.numpy()
    assert (weights[required_mask] == 1).all()
    assert (output_mask.numpy() == (weights > 0)).all()
    assert len(lengths) == output_mask.numpy().sum() < 0.4 * required_mask.size
    assert weights[~required_mask].mean() == pytest.approx(1, abs=0.1)
    assert len(layer(tf.constant(["好"]))[1]) == 4
