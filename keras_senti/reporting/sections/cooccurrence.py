"""The word cloud and the word co-occurrence network."""

from functools import partial

from keras_senti.reporting.blocks import Chart, Section
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.word_cloud import compute_cloud_layout, draw_word_cloud
from keras_senti.reporting.figures.word_network import draw_word_network
from keras_senti.reporting.sections.words import describe_tokenized_posts
from keras_senti.reporting.statistics.cooccurrence import CooccurrenceResult


def render_section(context: ReportContext, result: CooccurrenceResult) -> Section:
    translate, posts_title = context.translate, describe_tokenized_posts(context)
    section = Section("cooccurrence", translate("Word cloud and network", "词云与共现网络"))
    section.tables["word_cloud"], section.terms = result.words, result.words["word"].tolist()
    caption = translate(
        f"Larger and darker words occur in more of the {posts_title}.",
        f"字号越大、颜色越深，{posts_title}中含该词的越多。",
    )
    draw_cloud = partial(draw_word_cloud, layout=compute_cloud_layout(result.words))
    section.blocks.append(Chart("word_cloud", translate("Word cloud", "词云"), draw_cloud, caption))
    if len(result.edges):
        section.tables["word_network"] = result.edges
        caption = translate(
            "Lines join frequent words that occur in the same posts; thicker lines have a higher Jaccard "
            "index. Colors mark communities of closely linked words.",
            "连线表示两个高频词常出现在同一条帖子中，线越粗，Jaccard 系数越高。颜色表示联系紧密的词群。",
        )
        draw_network = partial(draw_word_network, result=result)
        title = translate("Word co-occurrence network", "词语共现网络")
        section.blocks.append(Chart("word_network", title, draw_network, caption))
    return section
