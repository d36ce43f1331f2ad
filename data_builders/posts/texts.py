"""Recovering what the author wrote from what a crawler saved."""

import html
import re
from collections import Counter
from html.parser import HTMLParser

import pyarrow as pa
import pyarrow.compute as pc

from data_builders import markup
from data_builders.io.cells import STRING, map_distinct

_BLOCK_TAGS = {"br", "p", "div", "li", "blockquote", "figure", "hr", "h1", "h2", "h3", "h4"}
_TAGS = _BLOCK_TAGS | {"a", "b", "i", "u", "em", "strong", "span", "font", "img", "ul", "ol", "figcaption"}
# `a<b` and `<title of a film>` are text, so a tag must be known, and any attribute must have a value.
_TAG = rf"</?(?i:{'|'.join(sorted(_TAGS))})(?:\s[^<>]*=[^<>]*|\s*/?)>"
# The semicolon is required, since `&copy=1` in a URL is not an entity.
_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_MAX_HTML_LENGTH = 1_000_000
_EMOTICON_ALT = re.compile(r"\[.{1,20}\]|\W{1,8}")
# weiboSpider saves a repost as its reason, the original author and the original text.
_REPOST_PREFIX = "转发理由"
_REPOST = rf"(?s)^{_REPOST_PREFIX}[:：]\s*(.*?)\s*原始用户[:：].*转发内容[:：].*$"
_MAX_TRUNCATION_MARK_BYTES = 120
_WHITESPACE = "|".join(filter(str.isspace, map(chr, range(0x3001))))
_COLON = re.compile(f"(?:{_WHITESPACE})*+(?::|：)(?:{_WHITESPACE})*+".encode())
_NO_FOLLOW_UP = r"(?i)^(无|暂无|无追评|没有追评|none|null|nan|false|true|[-\d\[\]{}/]+)$"


class _TextExtractor(HTMLParser):
    """Collects the text of an HTML fragment, with line breaks, emoticon names and unknown tags."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCK_TAGS:
            self.parts.append("\n")
        elif tag == "img" and _EMOTICON_ALT.fullmatch(alt := dict(attrs).get("alt") or ""):
            self.parts.append(alt)
        elif tag not in _TAGS:
            self.parts.append(self.get_starttag_text() or "")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _TAGS:
            self.parts.append(f"</{tag}>")

    def handle_data(self, data: str) -> None:
        self.parts.append(data)


def _convert_html(text: str) -> str:
    if len(text) > _MAX_HTML_LENGTH or not re.search(_TAG, text):
        text = re.sub("&lt;br ?/?&gt;", "\n", text)  # Weibo escapes the line breaks of shared content.
        return re.sub(_ENTITY, lambda match: html.unescape(match[0]), text).strip()
    extractor = _TextExtractor()
    extractor.feed(text)
    extractor.close()
    return "".join(extractor.parts).strip()


def strip_html(texts: pa.Array, counts: Counter[str]) -> pa.Array:
    """Replace HTML tags and entities with the text that a browser would show."""
    # RE2 scans quickly for a pattern that begins with one literal character, but not for an alternation.
    html_mask = pc.or_(pc.match_substring_regex(texts, _ENTITY), pc.match_substring_regex(texts, _TAG))
    if not html_mask.true_count:
        return texts
    counts["html"] += html_mask.true_count
    return pc.replace_with_mask(texts, html_mask, map_distinct(texts.filter(html_mask), _convert_html))


def strip_reposted_text(texts: pa.Array, counts: Counter[str]) -> pa.Array:
    """Keep only the reason of a repost, since the reposted text is somebody else's opinion."""
    if not pc.starts_with(texts, _REPOST_PREFIX).true_count:
        return texts
    counts["reposted_text"] += pc.match_substring_regex(texts, _REPOST).true_count
    return pc.replace_substring_regex(texts, _REPOST, r"\1")


def strip_author_prefix(texts: pa.Array, authors: pa.Array, counts: Counter[str]) -> pa.Array:
    """Remove one leading `nickname:` from each text, if the nickname is that of the row's author."""
    # As bytes, which avoids decoding and encoding every text.
    values, names = (array.view(pa.large_binary()).to_pylist() for array in (texts, authors))
    for index, (value, name) in enumerate(zip(values, names, strict=True)):
        if name and value.startswith(name) and (colon := _COLON.match(value, len(name))):
            values[index] = value[colon.end() :]
            counts["author_prefix"] += 1
    return pa.array(values, pa.large_binary()).view(STRING)


def count_truncated(texts: pa.Array) -> int:
    """Return how many texts end in a link to their full version."""
    endings = pc.binary_slice(texts.view(pa.large_binary()), -_MAX_TRUNCATION_MARK_BYTES)
    # Arrow would compile the long pattern for every chunk, so it only selects the candidates.
    candidates = endings.filter(pc.match_substring_regex(endings, "全文|展开")).to_pylist()
    return sum(1 for ending in candidates if re.search(markup.TRUNCATION, ending.decode(errors="ignore")))


def fill_from_titles(texts: pa.Array, titles: pa.Array) -> pa.Array:
    """Use the title where the description is empty. Bilibili writes an empty description as `-`."""
    return pc.if_else(pc.is_in(texts, pa.array(["", "-"], STRING)), pc.coalesce(titles, texts), texts)


def append_follow_ups(texts: pa.Array, follow_ups: pa.Array, counts: Counter[str]) -> pa.Array:
    """Append each follow-up review to its review, on a new line."""
    follow_up_mask = pc.invert(pc.match_substring_regex(follow_ups, _NO_FOLLOW_UP)).fill_null(False)
    counts["follow_up"] += follow_up_mask.true_count
    joined = pc.binary_join_element_wise(texts, follow_ups, pa.scalar("\n", STRING))
    return pc.if_else(follow_up_mask, pc.utf8_ltrim_whitespace(joined), texts)
