"""A platform's default texts: detecting rows that have nothing else, and removing them from reviews."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from data_builders import markup

# Shops write these for a buyer who left no review.
_NO_REVIEW = (
    "(?:[此该]用户|评价方|买家|用户|您)(?:没有|暂?未)(?:及时)?(?:填写|做出|作出|进行)?(?:文字)?(?:评价|评论|内容)(?:内容)?"
    "|(?:系统)?默认(?:好评|评价|评论)|该用户觉得商品(?:非常好|很好|较好|一般)(?:[,，]给出了[1-5一二三四五]星好?评价?)?"
)
_FOLLOW_UP_CAPTION = "(?:[0-9]+天后|当天)?(?:追评|追加评论)[:：]"
_NO_REVIEW_LINE = rf"(?m)^ *(?:(?:{_NO_REVIEW})[。.!！,，]? *)+\r?(?:\n|$)"
_PLACEHOLDERS = [
    # The default text of a repost or an attachment.
    "转发微博|轉發微博|快转微博|转发动态|转发|[Rr]epost(?: [Ww]eibo)?",
    "分享(?:图片|视频|动态)|图片评论|发表图片",
    r"\[(?:图片|视频|表情|动画表情|语音|链接)\]",
    _NO_REVIEW,
    _FOLLOW_UP_CAPTION,
    # Removed posts.
    "(?:抱歉[,，])?(?:[该此本]条?)?(?:评论|微博|内容|回复)已经?被?(?:作者|原作者|博主|用户)?(?:删除|折叠|屏蔽)",
    "抱歉[,，](?:作者已设置|由于作者设置|根据作者设置)[^。]*|该账号因[^。]*无法查看|查看帮助[:：]",
]
_MARKUP = [markup.URL, markup.REPLY, markup.REPOST, markup.MENTION, markup.BOILERPLATE, markup.CAPTION]
_INVISIBLE = r"[\s\p{Z}\p{Cc}\p{Cf}\p{Co}\x{fffc}\x{fffd}]"
# Punctuation is content on its own (？？？), but not as the end of a placeholder.
_NO_CONTENT = f"^(?:{_INVISIBLE}|{'|'.join(_MARKUP)}|(?:{'|'.join(_PLACEHOLDERS)})[。.!！,，]?)*$"


def compute_content_mask(texts: pd.Series | pa.Array | pa.ChunkedArray | Sequence[str]) -> NDArray[np.bool_]:
    """Return whether each text has content that a sentiment label could describe.

    Args:
        texts: Raw posts. Missing values have no content.

    Returns:
        False where a text is only placeholders, mentions, URLs and captions. An emoticon, a hashtag or a
        single character is content.

    Example:
        >>> compute_content_mask(["转发微博", "@某某", "此用户没有填写评价。", "[怒]", "好"]).tolist()
        [False, False, False, True, True]
    """
    if not isinstance(texts, pa.Array | pa.ChunkedArray):
        texts = pa.array(texts, pa.large_string(), from_pandas=True)
    return ~np.asarray(pc.match_substring_regex(texts, _NO_CONTENT).fill_null(True), bool)


def strip_review_boilerplate(texts: pa.Array) -> pa.Array:
    """Remove the caption of a follow-up review, and a shop's default text on a line of its own.

    A text that has nothing else is unchanged, so that it is still counted as having no content.

    Example:
        >>> strip_review_boilerplate(pa.array(["此用户没有填写评价。6天后追评：袋子漏气"])).to_pylist()
        ['袋子漏气']
    """
    # RE2 scans quickly for a pattern that begins with a literal character, but not for an alternation.
    mask = pc.or_(pc.match_substring_regex(texts, "追(?:评|加评论)"), pc.match_substring_regex(texts, r"\n"))
    if not mask.true_count:
        return texts
    candidates = texts.filter(mask)
    stripped = pc.replace_substring_regex(candidates, rf"\s*{_FOLLOW_UP_CAPTION}\s*", "\n")
    stripped = pc.utf8_trim_whitespace(pc.replace_substring_regex(stripped, _NO_REVIEW_LINE, ""))
    return pc.replace_with_mask(texts, mask, pc.if_else(pc.equal(stripped, ""), candidates, stripped))
