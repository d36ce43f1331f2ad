"""Recognizing personal posts that follow a formula: bulletins, fan campaigns and copied hashtag lists."""

import pandas as pd

from data_builders import markup

_QUANTITY = "[0-9][万亿]?[例人名起家%％]"
_MIN_BULLETIN_QUANTITIES = 3
# The reporting period of a notice, a news app's share tag, a daily check-in, and a chain of mentions.
_FORMULA = "|".join(
    [
        "[0-9]时[至—-]+[0-9]+时",
        "截[至止][0-9年月]+日",
        "#[^#]{2}新闻#",
        "打卡第",
        f"(?:{markup.MENTION} ?){{3}}",
    ]
)
_MIN_LIST_HASHTAGS = 3
_MIN_LIST_COPIES = 3


def compute_formulaic_mask(texts: pd.Series) -> pd.Series:
    """Return whether each text is a bulletin of figures, a campaign post or has a copied hashtag list."""
    hashtags = texts[texts.str.contains("#", regex=False)].str.findall(markup.HASHTAG).map(frozenset)
    hashtag_counts = hashtags.map(len).reindex(texts.index, fill_value=0)
    copy_counts = hashtags.map(hashtags.value_counts().to_dict()).reindex(texts.index, fill_value=0)
    is_bulletin = texts.str.count(_QUANTITY) >= _MIN_BULLETIN_QUANTITIES
    is_campaign = texts.str.contains("[超话]", regex=False) & (hashtag_counts > 1)
    has_copied_list = (hashtag_counts >= _MIN_LIST_HASHTAGS) & (copy_counts >= _MIN_LIST_COPIES)
    return is_bulletin | is_campaign | has_copied_list | texts.str.contains(_FORMULA)
