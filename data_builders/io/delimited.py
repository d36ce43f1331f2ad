"""Splitting lines of text into rows: CSV with any common separator, and fastText's format."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from data_builders.errors import InputError
from data_builders.io.blocks import ReadLog, Row, TableHints
from data_builders.io.header_row import HEAD_ROWS, estimate_width, find_known_header, is_filled
from data_builders.io.numbers import parse_number

MAX_CELL_LENGTH = 10_000_000
_SEPARATORS = "\t,;|，"
_MAX_SAMPLE_LINE_LENGTH = 100_000
_CODE = re.compile(r"[-+:/. 0-9A-Za-z_]{1,20}|\w{1,2}")
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,(?=\s))?")


def split_rows(
    batches: Iterator[list[str]], suffix: str, hints: TableHints, log: ReadLog
) -> Iterator[list[Row]]:
    """Return batches of rows for batches of lines. Sets `log.separator`, to "" for one value per line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    first_batch = next(batches, [])
    sample = [line[:_MAX_SAMPLE_LINE_LENGTH] for line in islice(filter(str.strip, first_batch), HEAD_ROWS)]
    if sample and all(map(_FASTTEXT_LABEL.search, sample[:5])):
        log.separator = ""
        rows = (list(map(_split_fasttext_line, lines)) for lines in chain([first_batch], batches))
        return chain([[["label", "text"]]], rows)
    if first_batch and (
        declaration := re.fullmatch(r'"?sep=(.)"?\s*', first_batch[0])
    ):  # Excel's convention.
        log.separator, first_batch = declaration[1], first_batch[1:]
    else:
        log.separator = _detect_separator(sample, suffix, hints)
    batches = chain([first_batch], batches)
    if not log.separator:
        return ([[line.rstrip("\r\n")] for line in lines] for lines in batches)
    return _parse_rows(batches, log.separator, log)


def _split_fasttext_line(line: str) -> Row:
    return [",".join(_FASTTEXT_LABEL.findall(line)), _FASTTEXT_LABEL.sub("", line).strip()]


def _detect_separator(lines: list[str], suffix: str, hints: TableHints) -> str:
    first_line = "".join(lines[:1])
    for separator in _SEPARATORS:  # Fast path: the first line is a recognized header.
        cells = first_line.split(separator)
        if any(map(hints.is_text_header, cells)) and len(list(filter(hints.is_known_header, cells))) > 1:
            return separator
    scores = {
        separator: _score_separator(lines, separator, suffix, hints)
        for separator in _SEPARATORS
        if any(separator in line for line in lines)
    }
    best = max(scores, key=scores.__getitem__, default="")
    has_single_header = hints.is_text_header(first_line.strip()) or any(
        score < 0 for score, _ in scores.values()
    )
    if best and scores[best][0] > has_single_header:
        return best
    return {".txt": "", ".tsv": "\t"}.get(suffix, ",")


def _score_separator(lines: list[str], separator: str, suffix: str, hints: TableHints) -> tuple[int, int]:
    """Return a score and a tie-breaker: 2 for a header row, 1 for regular rows, -1 for a single header."""
    head = list(chain.from_iterable(_parse_rows(iter([lines]), separator, ReadLog(""))))
    if (index := find_known_header(head, hints)) is not None:
        return 2 if len(head[index]) > 1 else -1, len(list(filter(hints.is_known_header, head[index])))
    rows = list(filter(is_filled, head))
    if (width := estimate_width(rows)) < 2:
        return 0, 0

    def is_code(cell: str) -> bool:
        return parse_number(cell) is not None or hints.is_category(cell)

    # Commas occur in prose, so they need more evidence: a first or last column of numbers or categories.
    has_codes = any(sum(is_code(row[index]) for row in rows) >= 0.7 * len(rows) for index in (0, -1))
    is_regular = sum(len(row) == width for row in rows[:20]) >= 0.9 * len(rows[:20])
    return int(
        separator == "\t" or has_codes or (is_regular and suffix != ".txt" and separator != "，")
    ), has_codes


def _parse_rows(batches: Iterator[list[str]], separator: str, log: ReadLog) -> Iterator[list[Row]]:
    """Parse lines as CSV, except that a quote which violates the format is an ordinary character."""
    lines: list[str] = []
    line_offset = 0
    has_spaces = False  # Whether the file is written as `1, "a, b"`.
    for batch in chain(batches, [None]):
        lines += batch or []
        has_spaces = has_spaces or any(f'{separator} "' in line for line in lines[:HEAD_ROWS])
        rows: list[Row] = []
        position = 0
        while position < len(lines):
            start = position
            remaining_lines = map(lines.__getitem__, range(start, len(lines)))
            reader = csv.reader(
                remaining_lines, delimiter=separator, strict=True, skipinitialspace=has_spaces
            )
            try:
                for row in reader:
                    end = start + reader.line_num
                    if end - position > 1 and _are_complete_rows(lines[position:end], len(row), separator):
                        if separator == "\t":  # Tab-separated files rarely quote.
                            raise csv.Error
                        log.counts["joined_lines"] += end - position
                        log.first_joined_line = log.first_joined_line or line_offset + position + 1
                    rows.append(row)
                    position = end
            except csv.Error as error:
                if "field limit" in str(error):
                    raise InputError(
                        f"{log.source_name}: the cell that starts on line {line_offset + position + 1} "
                        f"exceeds the limit of {MAX_CELL_LENGTH:,} characters. Shorten it or close its quote."
                    ) from None
                if batch is not None and start + reader.line_num == len(lines):
                    break  # The quote may close in the next batch.
                rows.append(_split_leniently(lines[position], separator))
                log.counts["stray_quote"] += 1
                position += 1
        lines, line_offset = lines[position:], line_offset + position
        if rows:
            yield rows


def _split_leniently(line: str, separator: str) -> Row:
    escaped = re.escape(separator)
    cell = rf'{escaped}(?: *"((?:[^"]|"")*+)" *(?={escaped}|$)|([^{escaped}]*))'
    return [
        quoted.replace('""', '"') or plain
        for quoted, plain in re.findall(cell, separator + line.rstrip("\r\n"))
    ]


def _are_complete_rows(lines: list[str], width: int, separator: str) -> bool:
    """Return whether each line of a multi-line record could be a row, joined by two stray quotes."""
    if width < 2 or any(line.count(separator) != width - 1 for line in lines):
        return False
    if separator == "\t" or width > 2:
        return True
    # Lines of prose often have one comma each, so also require a column of labels or numbers.
    rows = [line.split(separator) for line in lines]
    return any(all(_CODE.fullmatch(row[index].strip()) for row in rows) for index in (0, 1))
