"""Mapping source columns to text, label, time, place, author and ids, consistently with each other."""

from dataclasses import dataclass

from data_builders.errors import InputError
from data_builders.io.cells import normalize_header
from data_builders.posts.headers import COMMENT, POST, classify_header
from data_builders.posts.options import ReadOptions
from data_builders.posts.parent_column import find_parent_column
from data_builders.posts.profile import TableProfile
from data_builders.posts.provinces import IP_TAG, parse_province
from data_builders.posts.text_column import NoTextError, choose_text_column, list_text_columns
from data_builders.posts.values import is_clock, is_time

_REGION_TYPES = {
    "ip": "IP",
    "source": "IP",
    "time": "IP",
    "date": "IP",
    "region": "profile",
    "check-in": "check-in",
}
_ENTITY_SAMPLE_ROWS = 5000


@dataclass
class ColumnMapping:
    """The source column behind each derived column. The field names are keys of `inspect --json`."""

    text: str
    label: str | None = None
    time: str | None = None
    date: str | None = None  # Set if `time` holds only the time of day.
    place: str | None = None
    author: str | None = None
    post_id: str | None = None
    parent_id: str | None = None  # The parent's id, or else its URL, title or text.
    repeated: str | None = None  # If the text is a parent repeated beside its comments: its key.
    crawl_time: str | None = None  # The reference for relative times.
    title: str | None = None  # Replaces an empty description.
    follow_up: str | None = None  # A later addition to a review.
    likes: str | None = None  # The like count of the text itself. No column is derived from it.
    region: str | None = None  # Not a column, but the type of `place`: IP, profile, check-in or named.


def has_canonical_schema(names: list[str]) -> bool:
    """Return whether a table with the columns `names` was written from the result of `read_posts`."""
    return "source_file" in names and "text" in names


def choose_columns(profile: TableProfile, options: ReadOptions) -> ColumnMapping:
    """Return the columns that `options` names, and detect the others.

    Raises:
        NoTextError: If there is no text column.
        InputError: If the text column is ambiguous, or if `options` names a missing column.
    """
    text, label, time, place, parent = (
        _resolve_name(profile, option, getattr(options, option))
        for option in ("text", "label", "time", "place", "parent")
    )
    if has_canonical_schema(profile.names) and text in (None, "text"):
        mapping = _map_canonical_columns(profile)
    else:
        mapping = _ColumnChooser(profile, text or choose_text_column(profile)).choose_columns()
    mapping.label = label or mapping.label
    if time and time not in (mapping.time, mapping.date):
        mapping.time, mapping.date = time, _find_date_column(profile, time, profile.list_columns("date"))
        if not mapping.place and profile.compute_fraction(time, IP_TAG.search):
            mapping.place, mapping.region = time, "IP"
    if place and place != mapping.place:
        header = classify_header(place)
        mapping.place, mapping.region = place, _REGION_TYPES.get(header.role if header else "", "named")
    if parent:
        mapping.parent_id = parent
        mapping.post_id = None if mapping.post_id == parent else mapping.post_id
    return mapping


def _resolve_name(profile: TableProfile, option: str, name: str | None) -> str | None:
    if name is None or name in profile.names:
        return name
    if match := next(
        (other for other in profile.names if normalize_header(other) == normalize_header(name)), None
    ):
        return match
    error_class = NoTextError if option == "text" else InputError
    raise error_class(
        f"{profile.source_name}: no column {name!r} among {profile.format_names()}. "
        f"Set --{option} to one of them."
    )


def _map_canonical_columns(profile: TableProfile) -> ColumnMapping:
    if list_text_columns(profile) == ["text"]:
        mapping = _ColumnChooser(profile, "text").choose_columns()
        mapping.follow_up = None  # It is already part of the text.
    else:
        mapping = ColumnMapping("text", label=_choose_label_column(profile, profile.list_columns("label")))
    for name in "time", "author", "post_id", "parent_id", "repeated":
        if name in profile.names:
            setattr(mapping, name, name)
    if "time" in profile.names:
        mapping.date = _find_date_column(profile, "time", profile.list_columns("date"))
    if "province" in profile.names:
        mapping.place, mapping.region = "province", mapping.region or "named"
    return mapping


def _choose_label_column(profile: TableProfile, names: list[str]) -> str | None:
    if "confidence" in profile.names:  # Predictions must never be used as true labels.
        names = [name for name in names if name != "sentiment"]
    if not profile.has_header and len(names) > 1:
        return None
    return next(filter(profile.get_sample, names), next(iter(names), None))


def _find_date_column(profile: TableProfile, time: str, dates: list[str]) -> str | None:
    """Return the column of `dates` nearest to `time`, if `time` holds only times of day."""
    if not dates or profile.compute_fraction(time, is_clock) < 0.5:
        return None
    return min(dates, key=lambda name: abs(profile.names.index(name) - profile.names.index(time)))


class _ColumnChooser:
    """Chooses the columns that describe `text`, and not a post or comment in the same row."""

    def __init__(self, profile: TableProfile, text: str) -> None:
        self._profile, self._text = profile, text
        self._entities = {name: header.entity for name, header in profile.headers.items()}
        self._entity, self._other_text = self._classify_text()
        self._parent: str | None = None
        if self._other_text:
            parent, comment = (text, self._other_text) if self._entity == POST else (self._other_text, text)
            self._entities |= {parent: POST, comment: COMMENT}
            self._entities = {
                name: entity or self._infer_entity(name, parent) for name, entity in self._entities.items()
            }
        else:
            self._parent = find_parent_column(profile, text)
            if self._entities.get(self._parent or "") == POST and self._entities.get(text) != POST:
                self._entity = COMMENT

    def choose_columns(self) -> ColumnMapping:
        profile = self._profile
        mapping = ColumnMapping(self._text, label=_choose_label_column(profile, self._list_columns("label")))
        times = self._list_columns("time", "date")
        if len(times) > 1:
            times.sort(
                key=lambda name: (
                    profile.compute_fraction(name, lambda value: is_time(value) or is_clock(value)) < 0.5
                )
            )
        if times:
            mapping.time, mapping.date = (
                times[0],
                _find_date_column(profile, times[0], self._list_columns("date")),
            )
            mapping.crawl_time = next(iter(profile.list_columns("crawl_time")), None)
        mapping.place, mapping.region = self._choose_location(mapping.time)
        mapping.author = next(iter(self._list_columns("author")), None)
        mapping.post_id, mapping.parent_id = self._choose_ids()
        if self._entity == POST and self._other_text:
            mapping.repeated = mapping.post_id or self._text
        if self._text in profile.list_columns("description"):
            mapping.title = next(iter(self._list_columns("title")), None)
        mapping.follow_up = next(iter(self._list_columns("follow_up")), None)
        mapping.likes = next(iter(self._list_columns("likes")), None)
        return mapping

    def _classify_text(self) -> tuple[str, str | None]:
        """Return the entity of the text, and the column that holds the other entity's text, if any."""
        profile, text, entities = self._profile, self._text, self._entities
        others = [name for name in profile.list_columns("text") if name != text and profile.has_prose(name)]
        if entities.get(text) == COMMENT:
            return COMMENT, next((name for name in others if entities[name] != COMMENT), None)
        if comment := next((name for name in others if entities[name] == COMMENT), None):
            return POST, comment
        if (parent := next(filter(profile.is_repetitive, others), None)) and not profile.is_repetitive(text):
            return COMMENT, parent
        has_comment_id = any(entities[name] == COMMENT for name in profile.list_columns("id"))
        return COMMENT if has_comment_id and entities.get(text) != POST else POST, None

    def _infer_entity(self, name: str, parent: str) -> str:
        """Return the entity of a column whose header names none, in a table of posts and their comments."""
        profile, role = self._profile, self._profile.headers[name].role
        rows = profile.table.select([parent, name]).slice(0, _ENTITY_SAMPLE_ROWS).to_pandas()
        rows[parent] = rows[parent].ffill()
        groups = rows.dropna().groupby(parent)[name]
        if (groups.nunique() > 1).sum() > (groups.size() > 1).sum() / 2:
            return COMMENT
        if (groups.size() - 1).sum() >= 3 and role != "label":
            return POST
        same_role_entities = {self._entities[other] for other in profile.list_columns(role)} - {""}
        if len(same_role_entities) == 1:
            return POST if COMMENT in same_role_entities else COMMENT
        index = profile.names.index(name)
        neighbors = [*reversed(profile.names[:index]), *profile.names[index:]]
        return next(filter(None, map(self._entities.get, neighbors)))

    def _list_columns(self, *roles: str) -> list[str]:
        """Return the columns of `roles` that may describe the text, in order of preference."""
        names = [name for name in self._profile.list_columns(*roles) if name != self._text]
        matching = [name for entity in (self._entity, "") for name in names if self._entities[name] == entity]
        matching.sort(key=lambda name: self._profile.headers[name].rank)
        return matching if matching or self._other_text or self._entity == COMMENT else names

    def _choose_location(self, time: str | None) -> tuple[str | None, str | None]:
        profile = self._profile
        # Pages show the IP region after the time or the client, and crawlers save both in one cell.
        tagged = [
            name for name in self._list_columns("source") if profile.compute_fraction(name, IP_TAG.search)
        ]
        if time and not all(map(str.isascii, profile.get_sample(time))):
            tagged.insert(0, time)
        candidates = [
            *self._list_columns("ip"),
            *tagged,
            *self._list_columns("region"),
            *self._list_columns("check-in"),
        ]
        name = next((name for name in candidates if any(map(parse_province, profile.get_sample(name)))), None)
        # A column that is empty so far may be filled in later rows.
        name = name or next((name for name in candidates if name not in tagged), None)
        if name is None:
            return None, None
        if profile.compute_fraction(name, IP_TAG.search):
            return name, "IP"
        is_inferred = profile.has_header and not classify_header(name)
        return name, "named" if is_inferred else _REGION_TYPES[profile.headers[name].role]

    def _choose_ids(self) -> tuple[str | None, str | None]:
        """Return the columns of the text's own id and of its parent."""
        profile, parent = self._profile, self._parent
        if self._entity == COMMENT:
            post_ids = [name for name in profile.list_columns("id") if self._entities[name] == POST]
            parent = parent if parent in post_ids else next(iter(post_ids), parent or self._other_text)
        # Short ids are row numbers, which recur in other files on different posts.
        ids = [
            name
            for name in self._list_columns("id")
            if name != parent and profile.compute_fraction(name, lambda value: len(value) > 6) > 0.5
        ]
        return next(
            (name for name in ids if self._entities[name] == self._entity), next(iter(ids), None)
        ), parent
