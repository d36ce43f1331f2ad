"""The options that control how posts are read."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for column detection and time parsing. None means automatic detection.

    Attributes:
        text: Source column of the texts.
        label: Source column of the labels.
        time: Source column of the publication times.
        place: Source column of IP regions, profile regions or cities.
        crawled_at: Reference time for relative times such as `昨天 23:10`.
        parent: Source column that identifies the post which each comment belongs to.
        repair_texts: Whether to parse HTML, drop reposted text and append follow-up reviews. False gives
            the texts that runs of release 0.3.0 were split and fingerprinted on.
    """

    text: str | None = None
    label: str | None = None
    time: str | None = None
    place: str | None = None
    crawled_at: str | date | None = None
    parent: str | None = None
    repair_texts: bool = True
