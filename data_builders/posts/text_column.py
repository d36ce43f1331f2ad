"""Choosing the column that holds the text."""

from data_builders.errors import InputError
from data_builders.posts.headers import COMMENT, POST, Header, is_follower_count_header, is_metadata_header
from data_builders.posts.profile import TableProfile
from data_builders.posts.values import is_prose, is_sentence

_MIN_SENTENCE_FRACTION = 0.3
# The headers 评论 and comments, which also name a comment count.
_BARE_COMMENT_HEADER = Header("text", COMMENT, 0)


class NoTextError(InputError):
    """The table has no column of posts."""


def list_text_columns(profile: TableProfile) -> list[str]:
    """Return the columns with a text header, except those of counts or of ratings such as 力荐."""
    names = profile.list_columns("text")
    if "text_raw" in names and "source_file" not in profile.names:  # Weibo's API also has it as HTML.
        names = [name for name in names if name != "text"]
    if len(names) == 1:
        return names
    prose_names = list(filter(profile.has_prose, names))
    non_ratings = [
        name for name in prose_names if name != "评价" or max(map(len, profile.get_sample(name))) > 3
    ]
    return non_ratings or prose_names or names[:1]


def choose_text_column(profile: TableProfile) -> str:
    """Return the column with a text header or, if there is none, the one whose values are sentences.

    Raises:
        NoTextError: If no column qualifies.
        InputError: If several columns qualify equally.
    """
    candidates = list_text_columns(profile)
    if not candidates or _is_comment_count(profile, candidates[0]):
        candidates = _list_candidates_by_values(profile) or candidates
    if len(candidates) > 1:
        raise InputError(
            f"{profile.source_name}: more than one column could be the text: {', '.join(candidates)}. "
            f"Set --text, as in --text {_quote_argument(candidates[-1])}."
        )
    if not candidates:
        names = list(filter(profile.has_prose, profile.list_unclassified_columns()))
        example = max(names, key=lambda name: _measure_distinct_prose(profile, name), default="COLUMN")
        raise NoTextError(
            f"{profile.source_name}: no text column detected among {profile.format_names()}. "
            f"Set --text, as in --text {_quote_argument(example)}."
        )
    return candidates[0]


def _is_comment_count(profile: TableProfile, name: str) -> bool:
    return profile.headers[name] == _BARE_COMMENT_HEADER and not profile.has_prose(name)


def _list_candidates_by_values(profile: TableProfile) -> list[str]:
    if _is_user_table(profile):
        return []
    names = [*profile.list_columns("description", "reply", "title"), *profile.list_unclassified_columns()]
    if len(names) == 1 and len(profile.names) == 1 + len(profile.list_columns("label")):
        return names
    # A description that repeats is the parent's, beside comments in a column with an unknown header.
    descriptions = [name for name in profile.list_columns("description") if profile.has_prose(name)]
    if distinct_descriptions := [name for name in descriptions if not profile.is_repetitive(name)]:
        return distinct_descriptions[:1]

    def is_candidate(name: str) -> bool:
        if name in profile.headers or not profile.has_header:
            return profile.has_prose(name)
        return (
            not is_metadata_header(name)
            and profile.compute_fraction(name, is_sentence) >= _MIN_SENTENCE_FRACTION
        )

    prose_lengths = {name: _measure_distinct_prose(profile, name) for name in filter(is_candidate, names)}
    ranked = sorted(prose_lengths, key=prose_lengths.__getitem__, reverse=True)
    candidates = [name for name in ranked if prose_lengths[name] >= prose_lengths[ranked[0]] / 2]
    if descriptions and all(name in profile.headers for name in candidates):
        return descriptions[:1]
    return candidates


def _is_user_table(profile: TableProfile) -> bool:
    """Return whether the rows are accounts, whose biographies would otherwise be read as posts."""
    has_post_id = any(profile.headers[name].entity == POST for name in profile.list_columns("id"))
    return (
        any(map(is_follower_count_header, profile.names))
        and not has_post_id
        and not profile.list_columns("title")
    )


def _measure_distinct_prose(profile: TableProfile, name: str) -> float:
    """Return the mean length of the column's values, counting repeats, numbers and URLs as 0."""
    sample = profile.get_sample(name)
    filled_fraction = 1 - profile.table[name].null_count / max(1, profile.table.num_rows)
    return filled_fraction * sum(map(len, filter(is_prose, set(sample)))) / max(1, len(sample))


def _quote_argument(name: str) -> str:
    return f'"{name}"' if " " in name else name
