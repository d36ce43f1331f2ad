"""Label proportions of the posts that have the most frequent hashtags."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.formulaic_posts import compute_formulaic_mask
from keras_senti.reporting.post_index import extract_hashtags

_MAX_HASHTAGS = 50
_MAX_INORGANIC_FRACTION = 0.5  # of a hashtag's posts: formulaic, or repeated uses by one author


@dataclass(frozen=True)
class HashtagResult:
    hashtags: pd.Index  # redacted, in descending order of frequency
    proportions: pd.DataFrame
    omitted_count: int  # hashtags as frequent as these that were omitted as inorganic


def compute_hashtags(context: ReportContext) -> HashtagResult | None:
    posts = context.analysis_posts[context.analysis_posts["text"].str.contains("#", regex=False)]
    occurrences = (
        extract_hashtags(posts["text"], context.redact).rename_axis("post").reset_index(name="hashtag")
    )
    counts = occurrences["hashtag"].value_counts()
    if counts.empty:
        return None
    inorganic_fractions = _compute_inorganic_fractions(context, posts, occurrences)[counts.index]
    hashtags = counts.index[inorganic_fractions <= _MAX_INORGANIC_FRACTION][:_MAX_HASHTAGS]
    if hashtags.empty:
        return None
    occurrences = occurrences[occurrences["hashtag"].isin(hashtags)]
    rows = posts.loc[occurrences["post"], ["cluster", "sentiment"]]
    rows["hashtag"] = pd.Categorical(occurrences["hashtag"], hashtags)
    omitted_count = counts.index.get_loc(hashtags[-1]) + 1 - len(hashtags)
    return HashtagResult(hashtags, context.estimator.estimate(rows, "hashtag"), omitted_count)


def _compute_inorganic_fractions(
    context: ReportContext, posts: pd.DataFrame, occurrences: pd.DataFrame
) -> pd.Series:
    """Return, by hashtag, the fraction of its posts that are formulaic or repeat its top author's use."""
    is_inorganic = occurrences["post"].map(compute_formulaic_mask(posts["text"]))
    all_authors = context.selection.posts.get("author")
    if all_authors is not None and all_authors.nunique() > 1:
        uses = occurrences.assign(author=occurrences["post"].map(all_authors))
        use_counts = uses.groupby(["hashtag", "author"])["post"].transform("size")
        is_top_author = use_counts == use_counts.groupby(uses["hashtag"]).transform("max")
        is_inorganic |= is_top_author & uses.duplicated(["hashtag", "author"])
    return is_inorganic.groupby(occurrences["hashtag"]).mean()
