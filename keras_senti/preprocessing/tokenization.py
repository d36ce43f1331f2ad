"""Tokenizing posts into words, and finding the words that distinguish a group of posts."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
import rjieba
import stopwordsiso
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from data_builders.characters import simplify_characters
from data_builders.redaction import Redactor
from keras_senti.preprocessing.post_types import strip_markup

_PLATFORM_STOP_WORDS = """微博 转发 转发微博 全文 视频 链接 网页 原图 显示 地图 超话 回复 图片 真的 已经 今天
现在 没有 觉得 感觉 知道 一下 一直 一次 一天 一点 一种 很多 这次 这种 有点 其实 应该 可能 进行 目前 看到 东西
事情 真是 不能 不会 不要 越来越 来说 今日 昨天 明天 最近 刚刚 好像 直接 简直 居然 特别 非常 实在 发现"""
_WORD_CHARACTER_RUN = re.compile("[\u4e00-\u9fd5a-z0-9+&-]{2,}")
_CONTENT_WORD = re.compile("(?=.*[\u4e00-\u9fd5a-z])..")
_PRIOR_WORD_COUNT = 500


def _normalize_text(text: str) -> str:
    return simplify_characters(text.lower())


class WordTokenizer:
    """Splits text into lowercase simplified words, without stop words, single characters or contacts."""

    def __init__(
        self, dictionary: Iterable[str] = (), stop_words: Iterable[str] = (), nicknames: Iterable[str] = ()
    ) -> None:
        jieba = rjieba.Jieba()
        # A person in jieba's dictionary is a public figure, whose name may be what the posts are about.
        self._redact = Redactor(name for name in nicknames if not jieba.has_word(name))
        for word in dictionary:
            jieba.add_word(_normalize_text(word), None, None)
        all_stop_words = {
            *stopwordsiso.stopwords(["zh", "en"]),
            *_PLATFORM_STOP_WORDS.split(),
            *map(_normalize_text, stop_words),
        }
        self._segment = jieba.cut
        self._is_content_word = lru_cache(200_000)(
            lambda word: word not in all_stop_words and bool(_CONTENT_WORD.match(word))
        )

    def __call__(self, text: str) -> list[str]:
        runs = _WORD_CHARACTER_RUN.findall(_normalize_text(self._redact(text)))
        return list(filter(self._is_content_word, self._segment(" ".join(runs))))


class DocumentTermMatrix:
    """Which posts use which words. A word counts once per post, so that no long post dominates a ranking.

    Attributes:
        matrix: A sparse binary matrix of shape `[post_count, word_count]`.
        words: The word of each column.
    """

    def __init__(self, texts: pd.Series, tokenizer: WordTokenizer) -> None:
        vectorizer = CountVectorizer(analyzer=tokenizer, binary=True, dtype=np.int32)
        # The placeholder document keeps scikit-learn from raising on an empty vocabulary.
        self.matrix = vectorizer.fit_transform([*strip_markup(texts), "占位"])[:-1]
        self.words = vectorizer.get_feature_names_out()
        self._total_counts = self._count_posts(np.ones(len(texts), bool))

    def _count_posts(self, selected_mask: NDArray[np.bool_]) -> NDArray[np.int64]:
        return selected_mask.astype(np.int64) @ self.matrix

    def compute_word_statistics(self, selected_mask: NDArray[np.bool_]) -> pd.DataFrame:
        """Return each `word` of the selected posts, the counts `posts` and `all_posts` that use it, and `z`.

        `z` is the log odds ratio against the other posts over its standard error, with the words of all
        posts as a Dirichlet prior.
        """
        selected_counts = self._count_posts(selected_mask)
        word_mask = selected_counts > 0
        prior = _PRIOR_WORD_COUNT * self._total_counts[word_mask] / max(int(self._total_counts.sum()), 1)
        posteriors = [
            (counts[word_mask] + prior, counts.sum() + _PRIOR_WORD_COUNT + 1)
            for counts in [selected_counts, self._total_counts - selected_counts]
        ]
        selected_log_odds, other_log_odds = (np.log(count / (total - count)) for count, total in posteriors)
        return pd.DataFrame(
            {
                "word": self.words[word_mask],
                "posts": selected_counts[word_mask],
                "all_posts": self._total_counts[word_mask],
                "z": (selected_log_odds - other_log_odds)
                / np.sqrt(sum(1 / count for count, _ in posteriors)),
            }
        )

    def compute_typicality(self, selected_mask: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Return each selected post's TF-IDF cosine similarity to their centroid, up to a constant factor."""
        squared_idf = np.log((1 + len(selected_mask)) / (1 + self._total_counts)) ** 2
        rows = self.matrix[selected_mask]
        return rows @ (squared_idf * (self._count_posts(selected_mask) - 1)) / np.sqrt(rows @ squared_idf + 1)
