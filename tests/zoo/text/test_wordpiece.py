import random

import pytest
import tensorflow as tf

from zoo.text.cleaning import clean
from zoo.text.wordpiece import WordPiece

SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PIECES = [*SPECIAL_TOKENS, *"好!aeAéᄒ하", "ab", "abc", "##b", "##e", "##é", "##cab", "##ᅡ", "##坏"]


def test_wordpiece_returns_ids_lengths_and_offsets():
    ids, lengths, offsets = WordPiece("\n".join(PIECES), 7)(tf.constant(["好 abe!ax", "", "好" * 9]))
    assert " ".join(PIECES[token_id] for token_id in ids[:9]) == "[CLS] 好 ab ##e ! [UNK] [SEP] [CLS] [SEP]"
    assert lengths.numpy().tolist() == [7, 2, 7]
    assert offsets[:7].numpy().tolist() == [-1, 0, 2, 2, 5, 6, -1]


@pytest.mark.parametrize(("strip_accents", "split_han"), [(True, True), (False, True), (False, False)])
def test_wordpiece_matches_tokenizers_on_random_texts(strip_accents, split_han):
    reference = pytest.importorskip("tokenizers").BertWordPieceTokenizer(
        {piece: index for index, piece in enumerate(PIECES)},
        strip_accents=strip_accents,
        handle_chinese_chars=split_han,
    )
    reference.enable_truncation(12)
    generator = random.Random(0)
    fragments = [*"aaabbbceé好坏!$ 하😀\u0301", "cab", "b" * 60]
    texts = clean(["".join(generator.choices(fragments, k=generator.randrange(14))) for _ in range(2000)])
    ids, lengths, _ = WordPiece("\n".join(PIECES), 12, strip_accents, split_han)(tf.constant(texts))
    expected = [encoding.ids for encoding in reference.encode_batch(texts)]
    assert tf.RaggedTensor.from_row_lengths(ids, lengths).to_list() == expected
