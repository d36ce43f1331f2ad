"""Chinese and English output. Each sentence is written at its call site: `translate("Posts", "帖子")`."""

from collections.abc import Iterable
from dataclasses import dataclass

from data_builders.errors import make_unknown_name_error
from data_builders.posts.provinces import ENGLISH_NAMES

LANGUAGES = ["zh", "en"]

_POST_TYPE_NAMES = {
    "personal": ("Personal posts", "个人帖"),
    "news": ("News", "新闻"),
    "advert": ("Adverts and copies", "广告与复制帖"),
    "all": ("All posts", "全部帖子"),
}
_CHINESE_UNIT_NAMES = {"hour": "小时", "day": "日", "week": "周"}


@dataclass(frozen=True)
class Translator:
    """Selects the English or the Chinese form of a text. `code` is one of `LANGUAGES`."""

    code: str

    def __post_init__(self) -> None:
        if self.code not in LANGUAGES:
            raise make_unknown_name_error("--language", self.code, LANGUAGES)

    def __call__(self, english: str, chinese: str) -> str:
        return chinese if self.code == "zh" else english

    def join_items(self, items: Iterable[str]) -> str:
        return self(", ", "、").join(items)

    def join_sentences(self, sentences: Iterable[str]) -> str:
        """Join the non-empty `sentences` into a paragraph."""
        return self(" ", "").join(sentence for sentence in sentences if sentence)

    def parenthesize(self, text: str) -> str:
        """Return `text` in this language's parentheses, ready to append to a phrase."""
        return self(f" ({text})", f"（{text}）")

    def translate_post_type(self, post_type: str) -> str:
        return self(*_POST_TYPE_NAMES[post_type])

    def translate_unit(self, unit: str) -> str:
        return self(unit, _CHINESE_UNIT_NAMES[unit])

    def translate_province(self, province: str) -> str:
        return self(ENGLISH_NAMES.get(province, province), province)
