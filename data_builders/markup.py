"""Regular expressions for the markup of social platforms, valid in both Python's `re` and RE2.

Character classes are explicit, because `\\w`, `\\d` and `\\s` match Unicode in `re` and only ASCII in RE2,
and pandas runs a pattern that has them with `re`, which is ten times slower.
RE2 has no lookaround, so a pattern that depends on its context captures that context in a group.
"""

_HAN = "\u4e00-\u9fff"
_NAME_SYMBOLS = "-_·0-9\u3400-\u9fff\u3040-\u30ff\uac00-\ud7af"
# A Weibo nickname has at most 30 characters, and ends at a space or a punctuation mark.
NICKNAME = f"[{_NAME_SYMBOLS}A-Za-z]{{1,30}}"

WHITESPACE = "[ \t\r\n\xa0\u200b\u3000]"
URL = r"(?:[Hh][Tt][Tt][Pp][Ss]?://|www\.|t\.cn/)[-A-Za-z0-9._~:/?@!$&*+;=%]+"
MENTION = f"@{NICKNAME}"
REPOST = f"// ?{MENTION} ?[:：]?"
REPLY = f"回复 ?{MENTION} ?[:：]"
HASHTAG = "#([^#\r\n]{1,40})#"

_EMOTICON_NAME = f"[0-9A-Za-z{_HAN}]{{1,8}}"
# Each alternative captures the name that Weibo writes as `[name]`.
EMOTICON_VARIANT = "|".join(
    [
        rf"\[({_EMOTICON_NAME})_金箍\]",  # Bilibili's decorated set: [doge_金箍]
        rf"\[[ 0-9A-Za-z{_HAN}]{{1,20}}_({_EMOTICON_NAME})[!?！？]?\]",  # Bilibili's packs: [tv_点赞]
        rf"\[([{_HAN}]{{1,8}}|doge)R\]",  # Xiaohongshu: [笑哭R]
        rf"#\(([{_HAN}]{{1,4}})\)",  # Tieba: #(滑稽)
    ]
)
WEIBO_EMOTICON = rf"\[{_EMOTICON_NAME}\]"
EMOTICON = f"{WEIBO_EMOTICON}|{EMOTICON_VARIANT}"

VIDEO_SUFFIX = "的(?:微博|秒拍|快手|酷燃)(?:视频|直播)"
MAP_CAPTION = "(?:^|[ \xa0])显示地图"
# A match consumes its trailing separator, so it also takes a map caption that needs that separator.
_CAPTION_END = f"(?:{MAP_CAPTION})?([ \xa0\n#@]|//|http|$)"
# Captions whose words also occur in sentences. Replace a match with `CAPTION_REPLACEMENT`. Use RE2 only:
# bounded repetition overflows its DFA cache (16 times slower), and unbounded repetition is quadratic in `re`.
CAPTION = "|".join(
    [
        # Crawlers save the video icon as `L`, which marks where the nickname starts.
        f"L{NICKNAME}{VIDEO_SUFFIX}",
        # Without the icon the nickname starts after a separator. It may not span an `L`, which would
        # remove the text before an icon, or end in a pronoun, as the sentence 喜欢你的微博视频 does.
        f"(?:@?[A-Za-z]*[{_NAME_SYMBOLS}A-KM-Za-km-z]*[^\\x00-,./:-@。、你您我他她们]{VIDEO_SUFFIX}"
        f"|[.…]+ ?全文|{MAP_CAPTION}){_CAPTION_END}",
    ]
)
CAPTION_REPLACEMENT = r" \1"
# The captions of links and buttons, which crawlers save as part of the post.
BOILERPLATE = "|".join(
    [
        r"展开全文c?",
        r"展开c",
        r"收起全文d?",
        r"收起d",
        "\\[组图共[0-9]+张\\](?:[ \xa0]*原图)?",
        "[ \xa0]原图[ \xa0]*$",
        r"O?(?:网页链接|抽奖详情)",
        r"¡?(?:查看图片|查看动图|评论配图)",
        r"\[(?:话题|超话)\]",
        r"[(（]分享自[^()（）]{0,20}[)）]",
    ]
)
# The end of a post that the crawler saved without expanding it.
TRUNCATION = f"(?:[.…]+ ?全文|展开全文c?|展开c)(?:[ \xa0\u200b]|{BOILERPLATE}|{MAP_CAPTION})*$"
