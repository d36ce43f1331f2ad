"""Distinguishing tables of posts from the other files and sheets that are saved with them."""

import re

from data_builders.errors import InputError
from data_builders.io.blocks import Block
from data_builders.io.cells import normalize_header, strip_cells
from data_builders.posts.columns import ColumnMapping, has_canonical_schema
from data_builders.posts.headers import classify_header
from data_builders.posts.options import ReadOptions
from data_builders.posts.profile import TableProfile
from data_builders.posts.text_column import NoTextError, choose_text_column
from data_builders.posts.values import is_sentence

_PRINTOUT_START = re.compile(r"用户信息[:：]?\s+用户昵称")
_MIN_SENTENCE_FRACTION = 0.3


class WeakEvidenceError(NoTextError):
    """The file can be read as posts, but in a directory it is used only if no other file has any."""


def check_not_printout(profile: TableProfile) -> None:
    """Raise `NoTextError` for weiboSpider's txt file, which repeats its csv with each field on a line."""
    first_lines = profile.table[0].slice(0, 2).to_pylist()
    if not profile.has_header and _PRINTOUT_START.match("\n".join(filter(None, first_lines))):
        raise NoTextError(
            f"{profile.source_name}: weiboSpider's printout is not a table. Pass its csv or json file."
        )


def check_relevance(profile: TableProfile, mapping: ColumnMapping, options: ReadOptions) -> None:
    """Raise `WeakEvidenceError` for a copy of other posts, a log, a word list or a table of notes."""
    if {"key", "drawn_from"} <= set(profile.names):
        reason = "an annotation sheet"
    elif has_canonical_schema(profile.names) and any(name.endswith("confidence") for name in profile.names):
        reason = "output of `predict`"
    elif profile.get_sample(mapping.text) and not profile.has_prose(mapping.text):
        reason = f"no text in the column {mapping.text}"
    elif options.text or _has_evidence_of_posts(profile, mapping):
        return
    else:
        reason = (
            f"no clear text column among {profile.format_names()}" if profile.has_header else "not sentences"
        )
    raise WeakEvidenceError(f"{profile.source_name}: {reason}. To read it anyway, pass the file itself.")


def _has_evidence_of_posts(profile: TableProfile, mapping: ColumnMapping) -> bool:
    if mapping.label or mapping.author or mapping.post_id or mapping.parent_id:
        return True
    if profile.has_header:
        return (header := classify_header(mapping.text)) is not None and header.role == "text"
    return profile.compute_fraction(mapping.text, is_sentence) >= _MIN_SENTENCE_FRACTION


def rank_sheet(block: Block, text: str | None) -> int:
    """Return 2 for a sheet of posts, 1 for one whose only evidence is a column of sentences, and else 0."""
    if not block.has_header or not block.table.num_rows:
        return 0
    profile = TableProfile(strip_cells(block.table), True, "")
    if text:
        return 2 * (normalize_header(text) in map(normalize_header, profile.names))
    try:
        choose_text_column(profile)
    except NoTextError:
        return 0
    except InputError:  # Several text columns, which is reported when the sheet is read.
        pass
    return 2 if profile.list_columns("text", "author", "id") else 1
