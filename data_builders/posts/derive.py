"""Computing the derived columns from the source columns."""

import hashlib
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from data_builders.io.cells import STRING, get_array, is_id_header, map_distinct
from data_builders.placeholders import strip_review_boilerplate
from data_builders.posts import texts
from data_builders.posts.columns import ColumnMapping
from data_builders.posts.ids import normalize_ids
from data_builders.posts.provinces import parse_province
from data_builders.posts.times import TimeParser


def compute_text_digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


class ColumnDeriver:
    """Derives the columns of one source, chunk by chunk.

    Args:
        time_parser: The parser of this source's times.
        counts: Receives the number of repairs of each type.
        seen_parents: The digests of the parent posts read so far from any source. It is updated.
        repairs_texts: See `ReadOptions.repair_texts`.
    """

    def __init__(
        self, time_parser: TimeParser, counts: Counter[str], seen_parents: set[str], repairs_texts: bool
    ) -> None:
        self._repairs_texts = repairs_texts
        self._time_parser, self._counts, self._seen_parents = time_parser, counts, seen_parents
        self._last_parent_id: str | None = None

    def derive_columns(
        self, table: pa.Table, mapping: ColumnMapping, is_canonical: bool
    ) -> dict[str, pa.Array]:
        """Return the derived columns. If `is_canonical`, `table` has them already and nothing is repaired."""
        derived = {"text": get_array(table, mapping.text).fill_null("")}
        if not is_canonical:
            derived["text"] = self._repair_texts(derived["text"], table, mapping)
        if mapping.author:
            derived["author"] = get_array(table, mapping.author)
        if mapping.label:
            derived["label"] = get_array(table, mapping.label)
        if mapping.time:
            derived["time"] = self._parse_times(get_array(table, mapping.time), table, mapping)
        if mapping.place:
            derived["province"] = map_distinct(get_array(table, mapping.place), parse_province)
        if mapping.post_id:
            derived["post_id"] = normalize_ids(get_array(table, mapping.post_id), self._counts)
        if is_canonical and mapping.parent_id == "parent_id":
            derived["parent_id"] = get_array(table, "parent_id")
        elif mapping.parent_id:
            derived["parent_id"] = self._derive_parent_ids(table, mapping.parent_id)
        if mapping.repeated and is_canonical:
            flags = pc.utf8_lower(get_array(table, mapping.repeated))
            derived["repeated"] = pc.is_in(flags, pa.array(["true", "1"], STRING))
        elif mapping.repeated:
            derived["repeated"] = self._mark_repeated_parents(derived)
        return derived

    def _repair_texts(self, values: pa.Array, table: pa.Table, mapping: ColumnMapping) -> pa.Array:
        if mapping.title:
            values = texts.fill_from_titles(values, get_array(table, mapping.title))
        if mapping.author:
            values = texts.strip_author_prefix(values, get_array(table, mapping.author), self._counts)
        if not self._repairs_texts:
            return values
        if mapping.follow_up:
            values = texts.append_follow_ups(values, get_array(table, mapping.follow_up), self._counts)
        values = strip_review_boilerplate(texts.strip_html(values, self._counts))
        return texts.strip_reposted_text(values, self._counts)

    def _parse_times(self, values: pa.Array, table: pa.Table, mapping: ColumnMapping) -> pa.Array:
        if mapping.date:
            # A spreadsheet's date cell has a time of 00:00.
            dates = pc.replace_substring_regex(get_array(table, mapping.date), r"[ T]0?0:00(:00)?$", "")
            values = pc.binary_join_element_wise(dates, values.fill_null(""), pa.scalar(" ", STRING))
        return self._time_parser.parse(
            values, get_array(table, mapping.crawl_time) if mapping.crawl_time else None
        )

    def _derive_parent_ids(self, table: pa.Table, name: str) -> pa.Array:
        """Return a key per row. A parent that is written only once applies to the blank cells below it."""
        if name == "parent_id":  # Under this name, a blank marks a row that has no parent.
            return normalize_ids(get_array(table, name), self._counts)
        values = pa.concat_arrays([pa.array([self._last_parent_id], STRING), get_array(table, name)])
        values = pc.fill_null_forward(values)
        self._last_parent_id = values[-1].as_py()
        return (
            normalize_ids(values[1:], self._counts)
            if is_id_header(name)
            else map_distinct(values[1:], compute_text_digest)
        )

    def _mark_repeated_parents(self, derived: dict[str, pa.Array]) -> pa.Array:
        rows = pa.table({name: derived[name] for name in ("post_id", "text", "author") if name in derived})
        flags = []
        for row in rows.to_pylist():
            digest = compute_text_digest(str(row))
            flags.append(bool(row["text"]) and digest in self._seen_parents)
            self._seen_parents.add(digest)
        return pa.array(flags, pa.bool_())
