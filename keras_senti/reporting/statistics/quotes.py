"""Representative posts: those whose words are most typical of their label and stage."""

import numpy as np
import pandas as pd

from keras_senti.plotting.canvas import truncate_text
from keras_senti.preprocessing.post_types import strip_markup
from keras_senti.reporting.context import ReportContext

_SINGLE_STAGE_QUOTE_COUNT = 3  # per label
_MAX_LENGTH = 200
# The first person singular and sentence-final particles, which headlines and notices lack.
_SUBJECTIVE_MARKER = "我[^们国省市县区校院司局方]|[吧啊呢吗呀啦嘛唉哎]|觉得|感觉|真的"


def compute_quotes(context: ReportContext) -> pd.DataFrame | None:
    """Return one row per quotation: `label`, `stage`, `day`, `province` and the redacted `text`."""
    posts = context.tokenized_sample
    posts = posts.assign(
        is_readable=context.post_index.readable_mask,
        is_subjective=strip_markup(posts["text"]).str.contains(_SUBJECTIVE_MARKER),
    )
    selections = []
    for label in context.labels:
        label_mask = posts["sentiment"] == label
        if context.stages.cuts:
            masks = [label_mask & (posts["stage"] == stage) for stage in context.stage_names]
            selections += [_select_typical_posts(context, posts, mask, 1) for mask in masks]
        else:
            selections.append(_select_typical_posts(context, posts, label_mask, _SINGLE_STAGE_QUOTE_COUNT))
    quotes = pd.concat(selections, ignore_index=True).rename(columns={"sentiment": "label"})
    return quotes[["label", "stage", "day", "province", "text"]] if len(quotes) else None


def _select_typical_posts(
    context: ReportContext, posts: pd.DataFrame, group_mask: pd.Series, count: int
) -> pd.DataFrame:
    candidates = posts[group_mask].assign(
        typicality=context.vocabulary.compute_typicality(group_mask.to_numpy())
    )
    candidates["is_confident"] = ~(candidates["confidence"] < candidates["confidence"].median())
    ranked = candidates.sort_values(
        ["is_readable", "is_subjective", "is_confident", "typicality"], ascending=False, kind="stable"
    )
    selected = ranked.drop_duplicates("text").head(count)
    texts = [truncate_text(context.redact(text), _MAX_LENGTH) for text in selected["text"]]
    return selected.assign(text=np.array(texts, object), day=selected["time"].dt.strftime("%Y-%m-%d"))
