"""Parsing IP tags, profile regions, official names and cities as provinces."""

import re
import unicodedata
from functools import lru_cache

from data_builders.posts.gazetteer import CITIES, COUNTRIES, ROMANIZED_PROVINCES

PROVINCES = tuple(CITIES)
OVERSEAS = "海外"
ENGLISH_NAMES = dict(zip(PROVINCES, ROMANIZED_PROVINCES.split(","), strict=True)) | {OVERSEAS: "Overseas"}
IP_TAG = re.compile(r"来自|发布于|(?i:ip) ?(?:归?属地|地址)")

_PROVINCES_BY_NAME = {
    **dict.fromkeys(COUNTRIES.split(), OVERSEAS),
    **{name.casefold(): province for province, name in ENGLISH_NAMES.items()},
    **{name: province for province, cities in CITIES.items() for name in [province, *cities.split()]},
}
_NAME = "|".join(sorted(_PROVINCES_BY_NAME, key=len, reverse=True))
# Douyin and Xiaohongshu show the IP region after the time, with no tag: `3天前·广东`, `03-01 广东`.
_LEADING_TIME = r"(?:(?:编辑于 ?)?(?:[今昨前]天[ \d:]*|刚刚|\d+ ?\w{1,3}前|\d+[-/年月][-/:.\d年月日 ]+))?"
# The name must end at a word boundary: 南京路 is a street in Shanghai, and 北海道 is not in 北海.
_LOCATION = (
    rf"{_LEADING_TIME}[\W_]*(?:中国\W*)?({_NAME})"
    rf"(?:$|[\W_]|省|市|州|盟|县|地区|特别行政区|共和国|联邦|国|.{{0,8}}自治[区州]|.{{1,4}}[区县市]$|(?:{_NAME})市?$)"
)


@lru_cache(maxsize=20_000)
def parse_province(location: str) -> str | None:
    """Return the short name (湖北), `OVERSEAS`, or None for an unknown or unspecific place (其他, 中国)."""
    location = IP_TAG.split(unicodedata.normalize("NFKC", location[:200]))[-1].strip()
    match = re.match(_LOCATION, location.casefold())
    return _PROVINCES_BY_NAME[match[1]] if match else None
