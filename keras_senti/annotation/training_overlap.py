"""Finding the posts that a model was trained on, which cannot measure its errors."""

from collections.abc import Callable, Sequence

import pandas as pd

from data_builders.errors import InputError
from keras_senti.annotation.sheets import MAX_TEXT_LENGTH
from keras_senti.scoring.loading import ModelSource, is_pretrained_name, load_scorer
from keras_senti.scoring.scorer import ModelScorer


def find_training_posts(
    sources: Sequence[ModelSource], texts: pd.Series, redact: Callable[[str], str]
) -> pd.Series | None:
    """Return the mask of the `texts` that a model was trained or validated on, raw or as a sheet shows them.

    Args:
        sources: The models.
        texts: Raw posts.
        redact: The redaction that `sample` applies to these posts.

    Returns:
        The mask, or None if `sources` is empty or a model can no longer be loaded.
    """
    try:
        # Pretrained models record no training posts.
        scorers = [load_scorer(source) for source in sources if not is_pretrained_name(source)]
    except InputError:
        return None
    seen_mask = pd.Series(False, texts.index)
    for scorer in scorers:
        if isinstance(scorer, ModelScorer) and (scorer.path or len(getattr(scorer.model, "seen_posts", ()))):
            seen_mask |= texts.isin(_list_seen_texts(scorer, texts, redact))
    return seen_mask if sources else None


def _list_seen_texts(scorer: ModelScorer, texts: pd.Series, redact: Callable[[str], str]) -> pd.Series:
    from keras_senti.training.seen_posts import find_seen_posts  # imports TensorFlow

    raw_texts = pd.Series(texts.unique(), dtype="str")
    sheet_texts = raw_texts.map(lambda text: redact(text)[:MAX_TEXT_LENGTH])
    candidates = pd.concat([raw_texts, sheet_texts[sheet_texts != raw_texts]])
    return raw_texts[candidates.index[find_seen_posts(scorer.model, scorer.path or scorer, candidates)]]
