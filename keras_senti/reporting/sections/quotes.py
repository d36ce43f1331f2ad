"""Representative posts for each label and stage."""

import pandas as pd

from keras_senti.reporting.blocks import Note, Quotes, Section
from keras_senti.reporting.context import ReportContext


def render_section(context: ReportContext, quotes: pd.DataFrame) -> Section:
    translate = context.translate
    note = translate(
        "Among the posts that the model is surer of, those closest in wording to the rest of their group, "
        "preferring personal opinions to bulletins and campaigns. "
        "Names and numbers that could identify someone appear as ***.",
        "在模型较有把握的帖子中，选取用词最接近同组其余帖子的，优先个人表达而非通报和活动文案。"
        "昵称、号码等以 *** 代替。",
    )
    title = translate("Representative posts", "代表性帖子")
    section = Section("quotes", title, [Note(note)], {"quotes": quotes})
    for label, label_quotes in quotes.groupby("label", observed=True):
        items = [(quote["text"], _format_source(context, quote)) for _, quote in label_quotes.iterrows()]
        section.blocks.append(Quotes(context.label_titles[label], context.label_colors[label], items))
    return section


def _format_source(context: ReportContext, quote: pd.Series) -> str:
    stage = quote["stage"] if context.stages.cuts else None
    parts = [stage, quote["day"], context.translate.translate_province(quote["province"])]
    return " · ".join(str(part) for part in parts if pd.notna(part))
