"""Lists of frequent and distinctive words, by label and by stage."""

import pandas as pd

from keras_senti.reporting.blocks import Note, Section, WordList, WordLists
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.statistics.words import WordResult

_LIST_LENGTH = 10
_STAGE_COLOR = "#4a5b6e"


def render_section(context: ReportContext, result: WordResult) -> Section:
    translate, posts_title = context.translate, describe_tokenized_posts(context)
    note = translate(
        f"Numbers say how many of the {posts_title} use the word. Distinctive words are those used most "
        "clearly more there than in the other posts.",
        f"数字为{posts_title}中含该词的条数。特征词是该组明显比其余帖子用得更多的词。",
    )
    section = Section("words", translate("Words", "高频词与特征词"), [Note(note)])
    section.tables["words_by_label"] = result.by_label
    label_lists = [
        _build_word_list(rows, context.label_titles[label], context.label_colors[label])
        for label, rows in result.by_label.groupby("label", sort=False)
    ]
    section.blocks.append(WordLists(translate("By sentiment", "按情感"), label_lists))
    stage_lists = []
    if result.by_stage is not None:
        section.tables["words_by_stage"] = result.by_stage
        stage_lists = [
            _build_word_list(rows, stage, _STAGE_COLOR)
            for stage, rows in result.by_stage.groupby("stage", sort=False)
        ]
        section.blocks.append(WordLists(translate("By stage", "按阶段"), stage_lists))
    for word_list in label_lists + stage_lists:
        section.terms += [*dict(word_list.frequent_words), *word_list.distinctive_words]
    return section


def describe_tokenized_posts(context: ReportContext) -> str:
    """Return a noun phrase for `context.tokenized_sample` that says whether it is a sample."""
    post_count, posts_title = len(context.tokenized_sample), context.analysis_posts_title
    if post_count == len(context.analysis_posts):
        return posts_title
    return context.translate(
        f"{post_count:,} randomly sampled {posts_title}", f"随机抽取的 {post_count:,} 条{posts_title}"
    )


def _build_word_list(rows: pd.DataFrame, title: str, color: str) -> WordList:
    frequent, distinctive = (
        rows[rows["list"] == name].head(_LIST_LENGTH) for name in ("frequent", "distinctive")
    )
    frequent_words = list(zip(frequent["word"], frequent["posts"], strict=True))
    return WordList(title, color, frequent_words, distinctive["word"].tolist())
