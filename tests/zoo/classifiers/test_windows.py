import numpy as np
import pytest
import tensorflow as tf

from zoo.inputs import encode_texts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bert(tiny_model):
    """A model whose windows have four tokens."""
    return tiny_model("bert", max_length=6)


def split_posts(model, *texts):
    """Return each post's windows, after checking that tensors and arrays are split alike."""
    splitter, results = model.get_window_splitter(), []
    for windows in splitter.split_tensor(tf.constant(texts)), splitter.split_array(encode_texts(texts)):
        post_indices, window_texts = windows.post_indices.numpy(), windows.texts.numpy()
        np.testing.assert_allclose(np.bincount(post_indices, windows.weights), 1, atol=1e-6)
        results.append(
            [list(map(bytes.decode, window_texts[post_indices == index])) for index in range(len(texts))]
        )
    assert results[0] == results[1]
    return results[0]


def test_windows_are_counted_in_tokens_after_cleaning(bert):
    windows = split_posts(bert, "@小明 http://t.cn/abc 今天开心 ab ab ab ab 失望", "", "今天開心")
    assert windows == [["今天开心 ", "ab ab ab ab ", "失望"], [""], ["今天開心"]]


def test_word_model_is_split_between_words(tiny_model):
    windows = split_posts(tiny_model("gru", max_length=3), "今天天气一般,电影失望", "开心")
    assert windows == [["今天天气一般", ",电影失望"], ["开心"]]


def test_length_filter_counts_hangul_syllables_as_several_tokens(bert):
    candidate_mask = bert.get_window_splitter()._find_candidates(tf.constant(["한국", "今天开", "今天开心!"]))
    assert candidate_mask.numpy().tolist() == [True, False, True]
