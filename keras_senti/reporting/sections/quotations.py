"""Redacted quotations of indexed posts."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from keras_senti.plotting.canvas import truncate_text
from keras_senti.reporting.context import ReportContext

_MAX_LENGTH = 200
_CANDIDATES_PER_QUOTE = 5


class Quotation(NamedTuple):
    text: str
    source: str  # the date and the province
    label: str


def quote_posts(context: ReportContext, ranked_rows: np.ndarray, count: int) -> list[Quotation]:
    """Quote the first `count` distinct posts of `ranked_rows`, positions in `context.post_index`."""
    columns = [context.post_index.posts[name].array for name in ("text", "time", "province", "sentiment")]
    quotations: dict[str, Quotation] = {}
    for row in ranked_rows[: count * _CANDIDATES_PER_QUOTE]:
        text, time, province, label = (values[row] for values in columns)
        text = truncate_text(context.redact(text), _MAX_LENGTH)
        parts = [f"{time:%Y-%m-%d}"] if pd.notna(time) else []
        parts += [context.translate.translate_province(province)] if pd.notna(province) else []
        quotations.setdefault(text, Quotation(text, " · ".join(parts), label))
        if len(quotations) == count:
            break
    return list(quotations.values())
