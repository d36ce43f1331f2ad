import pandas as pd
import pytest

from keras_senti.preprocessing.tokenization import DocumentTermMatrix, WordTokenizer


@pytest.fixture(scope="module")
def tokenizer():
    return WordTokenizer(dictionary=["青柚單車"], stop_words=["問題"], nicknames=["路过的橘猫"])


def test_traditional_text_has_simplified_words_and_stop_words(tokenizer):
    assert tokenizer("我們現在沒有什麼熱水，這個問題和青柚单车") == ["热水", "青柚单车"]


@pytest.mark.parametrize(
    "suffix",
    [
        "[doge_金箍][tv_点赞][笑哭R]",
        " 幸福快乐的微博视频",
        "，路过的橘猫",
        " zhang_san88",
        " someone88@example.com",
        " weibo.com/someone",
    ],
)
def test_markup_and_names_are_not_words(tokenizer, suffix):
    assert set(DocumentTermMatrix(pd.Series([f"食堂涨价{suffix}"]), tokenizer).words) == {
        "食堂",
        "涨价",
        "占位",
    }
