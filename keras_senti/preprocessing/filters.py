"""The filters that `report`, `sample` and `topics` share: by date, keyword, column value and post type."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from data_builders.errors import InputError
from data_builders.posts.times import Day, parse_day
from keras_senti.preprocessing.conditions import (
    Condition,
    Where,
    convert_to_list,
    parse_conditions,
    split_values,
)
from keras_senti.translation import Translator

__all__ = ["FilterOptions", "Where"]


@dataclass(frozen=True)
class FilterOptions:
    """Validated filters. The default keeps every post.

    Attributes:
        since: The first day to keep.
        until: The last day to keep.
        keywords: A post must contain at least one of these.
        conditions: A post must meet all of these.
        include_news: Whether news and adverts are analysed together with personal posts.
    """

    since: pd.Timestamp | None = None
    until: pd.Timestamp | None = None
    keywords: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    include_news: bool = False

    @classmethod
    def parse(
        cls,
        since: Day | None = None,
        until: Day | None = None,
        keyword: str | Sequence[str] | None = None,
        where: Where | None = None,
        include_news: bool = False,
    ) -> Self:
        """Parse the command options of the same names, and raise `InputError` for a malformed one."""
        first_day = parse_day(since, "--since") if since else None
        last_day = parse_day(until, "--until") if until else None
        if first_day and last_day and first_day > last_day:
            raise InputError(
                f"--since {first_day:%Y-%m-%d} is after --until {last_day:%Y-%m-%d}. Swap the two values."
            )
        keywords = tuple(word for text in convert_to_list(keyword) for word in split_values(str(text)))
        return cls(first_day, last_day, keywords, parse_conditions(where), include_news)

    def compute_masks(self, posts: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
        """Yield each filter's key in `Selection.excluded_counts`, and the mask of the posts that pass it."""
        if self.since or self.until:
            days = posts["time"].dt.normalize()
            yield "dates", days.between(self.since or days.min(), self.until or days.max())
        if self.keywords:
            yield "keywords", posts["text"].str.contains("|".join(map(re.escape, self.keywords)), case=False)
        for condition in self.conditions:
            yield "where", condition.compute_mask(posts)

    def describe(self, translate: Translator, redact: Callable[[str], str]) -> list[str]:
        """Return one phrase per filter, with `redact` applied to the user's values."""
        phrases = []
        if self.since:
            phrases.append(translate(f"from {self.since:%Y-%m-%d}", f"{self.since:%Y-%m-%d} 起"))
        if self.until:
            phrases.append(translate(f"up to {self.until:%Y-%m-%d}", f"截至 {self.until:%Y-%m-%d}"))
        if self.keywords:
            phrases.append(translate("containing ", "含 ") + " / ".join(map(redact, self.keywords)))
        return phrases + [
            f"{condition.column} {condition.operator} {' / '.join(map(redact, condition.values))}"
            for condition in self.conditions
        ]
