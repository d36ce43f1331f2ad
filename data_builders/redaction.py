"""Masking nicknames, mentions and contact details in any text that leaves the user's data set."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Iterator

import rjieba

from data_builders import markup

MASK = "***"

_WIDE_CHARACTER = re.compile("[０-９Ａ-Ｚａ-ｚ＠．＿]")
_DOMAIN_PREFILTER = re.compile("[.。点][A-Za-z]")  # most posts have no domain name
_SCHEMELESS_URL = re.compile(
    r"(?i)(?<![-.\w])[-.\w]{1,100}\.(?:com|net|org|top|xyz|cn|cc|io|me|tv)/[!-~]*", re.ASCII
)
_NICKNAME_URL = re.compile(f"(weibo\\.(?:com|cn)/n/){markup.NICKNAME}")
_INVISIBLE = "[\u200b\ufffc\ue000-\uf8ff]"
_NOISE = re.compile("|".join([markup.URL, markup.BOILERPLATE, markup.MAP_CAPTION, _INVISIBLE]))
_EMAIL = re.compile(
    r"(?<![-+.\w])[-+.\w]++(?:@[-\w]+\.[-.\w]+"
    r"| ?(?:@|#|\(at\)|\[at\]|（at）) ?[-\w]+[.。点](?:com|cn|net)\b[.\w]*)",
    re.ASCII | re.IGNORECASE,
)
_DIGIT_SEPARATOR = "[-－—–‐ ·_*~～]"
# Telephone, QQ, bank-card and identity-card numbers are indistinguishable, so any long number is masked.
_NUMBER = re.compile(
    rf"(?=\d)(?:(?<![.\d])1[3-9]\d(?:{_DIGIT_SEPARATOR}{{0,2}}\d){{8}}(?!\d)|1[3-9]\d/\d{{4}}/\d{{4}}"
    rf"|\d{{3,4}}(?:(?:{_DIGIT_SEPARATOR}{{1,2}}|\.)\d{{3,4}}){{1,3}}(?:{_DIGIT_SEPARATOR}{{1,2}}|\.)\d{{4}}"
    rf"|(?:\d{{3,4}}[-－—–)） ]{{1,2}})?\d{{7,}}[Xx]?)",
    re.ASCII,
)
_SPELLED_MOBILE_NUMBER = re.compile("[一幺][三四五六七八九][〇零一幺二三四五六七八九]{9}")
_IDENTIFIER = re.compile(r"[A-Za-z0-9][-\w]{4,}", re.ASCII)
_IDENTIFIER_PREFIX = re.compile(
    r"(?i)(?:(?:[微薇威v]信|vx|wx|wechat|weixin|[加+]我?[v微]|qq|扣扣|telegram) ?(?:号码?|账号|id|群号?)?"
    r"|(?:抖音|快手|小红书|支付宝|钉钉|群|ins|line) ?(?:号码?|账号|id))[ :：]*(?:就?是|为|同号)?[ :：]*$"
)
_SELF_EVIDENT_IDENTIFIER = re.compile(r"(?i)wxid_|(?:vx|wx|qq[-_]?(?=\d{5}))[-\w]*\d|[a-z][a-z0-9]*_\w*\d")
_NAMES = re.compile(f"(?<=@){markup.NICKNAME}|[^\\s#，。！？】]{{1,30}}(?={markup.VIDEO_SUFFIX})")
_NAME_PREFILTER = re.compile(f"@|{markup.VIDEO_SUFFIX}")  # _NAMES is slow, and most posts have no match
# Marks masked spans until the end, so that no later pattern matches inside the caller's mask.
_SENTINEL = "\ufffc"
_MAX_AMBIGUOUS_LENGTH = 3


def redact_contacts(text: str, mask: str = MASK) -> str:
    """Remove URLs and crawler captions, and mask what identifies a person by its form.

    That is mentions, the owner in a video caption, e-mail addresses, account ids and long numbers.

    Args:
        text: A raw post.
        mask: The replacement for each masked span.

    Returns:
        The redacted text, with each run of whitespace replaced by one space.

    Example:
        >>> redact_contacts("@某某 电话138—0000—0000，微信号是some_id")
        '@*** 电话***，微信号是***'
    """
    text = _WIDE_CHARACTER.sub(_normalize_width, " ".join(text.split()))
    text = _NOISE.sub(" ", _NICKNAME_URL.sub(r"\1", text))
    if _DOMAIN_PREFILTER.search(text):
        text = _EMAIL.sub(_SENTINEL, _SCHEMELESS_URL.sub(" ", text))
    text = _SPELLED_MOBILE_NUMBER.sub(_SENTINEL, _NUMBER.sub(_SENTINEL, text))
    text = _IDENTIFIER.sub(_mask_account_id, text)
    if _NAME_PREFILTER.search(text):
        text = _NAMES.sub(_SENTINEL, text)
    return " ".join(text.replace(_SENTINEL, mask).split())


def _normalize_width(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0])


def _mask_account_id(match: re.Match[str]) -> str:
    token, prefix = match[0], match.string[max(match.start() - 20, 0) : match.start()]
    # Letters and digits right after another contact, as in 电话13800000000 someone90.
    follows_contact = prefix.rstrip(" ,，、/").endswith(_SENTINEL) and not (
        token.isalpha() or token.isdigit()
    )
    is_account_id = (
        follows_contact or _SELF_EVIDENT_IDENTIFIER.match(token) or _IDENTIFIER_PREFIX.search(prefix)
    )
    return _SENTINEL if is_account_id else token


class Redactor:
    """A callable that applies `redact_contacts`, and also masks known nicknames that occur without an @.

    A nickname that is a number or an ordinary word, such as 加油, identifies nobody and is not masked.

    Args:
        nicknames: The nicknames in the data set. Values that are not strings are ignored.

    Example:
        >>> Redactor(["路过的猫", "加油"])("路过的猫说：武汉加油")
        '***说：武汉加油'
    """

    def __init__(self, nicknames: Iterable[object]) -> None:
        self._nicknames = {
            _WIDE_CHARACTER.sub(_normalize_width, name.strip()) for name in nicknames if isinstance(name, str)
        }
        self._lengths_by_prefix: dict[str, set[int]] = {}
        for name in self._nicknames:
            self._lengths_by_prefix.setdefault(name[:2], set()).add(len(name))

    def __call__(self, text: str) -> str:
        text = redact_contacts(text)
        pieces, offset = [], 0
        for start, end in self._find_nicknames(text) if self._nicknames else ():
            pieces += [text[offset:start], MASK] if start >= offset else []
            offset = max(offset, end)
        return "".join(pieces) + text[offset:]

    def _find_nicknames(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the span of each nickname in `text`, in order of start."""
        lengths = self._lengths_by_prefix
        for start in [index for index in range(len(text) - 1) if text[index : index + 2] in lengths]:
            for length in lengths[text[start : start + 2]]:
                name = text[start : start + length]
                if name in self._nicknames and _is_distinctive(name) and not _splits_word(text, start, name):
                    yield start, start + len(name)


@functools.lru_cache(100_000)
def _is_distinctive(name: str) -> bool:
    if not rjieba.has_word(name):
        return not name.isdigit()
    # jieba tags many two-character words, such as 阳光, as personal names.
    return len(name) > 2 and rjieba.tag(name)[0][1].startswith("nr")


def _splits_word(text: str, start: int, name: str) -> bool:
    """Return whether a short or Latin `name` at `start` begins or ends inside a longer word."""
    if len(name) > _MAX_AMBIGUOUS_LENGTH and not (name.isascii() and name.isalpha()):
        return False
    offset = max(start - 10, 0)
    tokens = rjieba.tokenize(text[offset : start + len(name) + 10], hmm=False)
    boundaries = {offset + index for _, *span in tokens for index in span}
    return not {start, start + len(name)} <= boundaries
