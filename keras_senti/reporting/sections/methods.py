"""The methods paragraph, ready for a paper, and the table that accounts for every input row."""

from importlib.metadata import version

import pandas as pd

from keras_senti.preprocessing.post_types import MIN_DUPLICATE_COUNT, MIN_DUPLICATE_LENGTH
from keras_senti.reporting.blocks import Prose, Section
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.sections.aspects import describe_aspect_method
from keras_senti.reporting.sections.sheet_notes import describe_validation
from keras_senti.reporting.sections.topics import describe_topic_method
from keras_senti.reporting.statistics.methods import MethodsResult

_EXCLUSION_REASONS = {
    "blank": ("blank rows", "空行"),
    "title": ("title rows", "标题行"),
    "repeated_header": ("repeated headers", "重复的表头"),
    "total": ("rows of totals", "合计行"),
    "empty": ("rows with no text", "没有正文的记录"),
    "no_content": (
        "rows with no content, such as 转发微博 or a bare mention",
        "没有实际内容的记录（如“转发微博”、仅 @ 他人）",
    ),
    "bot": ("posts by platform bots", "平台机器人发布的内容"),
    "repeated": ("repeated records of a post", "重复采集的记录"),
    "dates": ("posts outside the dates chosen", "所选日期之外的帖子"),
    "keywords": ("posts with none of the keywords", "不含关键词的帖子"),
    "where": ("posts failing the column filters", "不符合列筛选条件的帖子"),
    "unlabelled": ("rows with no sentiment label", "没有情感标签的记录"),
}
_REGION_SOURCES = {"IP": ("IP region", "IP 属地"), "profile": ("profile region", "用户资料所在地")}
_CLUSTER_NAMES = {
    "author": ("posts by one author", "同一作者的帖子"),
    "parent_id": ("comments on one post", "同一原帖下的评论"),
}


def render_section(context: ReportContext, result: MethodsResult) -> Section:
    translate = context.translate
    steps = [
        ("read", result.read_count),
        *((reason, -count) for reason, count in context.excluded_counts.items()),
        ("kept", len(context.posts)),
        *result.post_type_counts.items(),
    ]
    sentences = [
        _describe_rows(context, result),
        _describe_truncation(context, result),
        _describe_filters(context),
        _describe_post_types(context, result),
        _describe_model(context),
        describe_validation(context),
        _describe_emotions(context),
        describe_aspect_method(translate, context.mentions) if context.mentions else "",
        _describe_times(context, result),
        _describe_stages(context),
        _describe_provinces(context, result),
        _describe_intervals(context, result),
        _describe_tests(context),
        describe_topic_method(context),
    ]
    tables = {"rows": pd.DataFrame(steps, columns=["step", "rows"])}
    return Section(
        "methods", translate("Methods", "方法"), [Prose(translate.join_sentences(sentences))], tables
    )


def _describe_rows(context: ReportContext, result: MethodsResult) -> str:
    translate, read_count, selected_count = context.translate, result.read_count, len(context.posts)
    origin = ""
    if result.file_count > 1:
        origin = translate(f" from {result.file_count:,} files", f"从 {result.file_count:,} 个文件中")
    if not context.excluded_counts:
        return translate(
            f"We read {read_count:,} posts{origin}, and left none out.",
            f"{origin}共读取 {read_count:,} 条帖子，均予保留。",
        )
    reasons = translate.join_items(
        translate(*_EXCLUSION_REASONS[reason]) + translate(f": {count:,}", f" {count:,} 条")
        for reason, count in context.excluded_counts.items()
    )
    return translate(
        f"We read {read_count:,} rows{origin} and left out {read_count - selected_count:,} ({reasons}), "
        f"keeping {selected_count:,} posts. The same words from different people were not treated as "
        "repeats.",
        f"{origin}共读取 {read_count:,} 条记录，剔除{reasons}，保留帖子 {selected_count:,} 条；"
        "不同用户发布的相同文字不视为重复。",
    )


def _describe_truncation(context: ReportContext, result: MethodsResult) -> str:
    if not (count := result.truncated_count):
        return ""
    fraction = count / result.read_count
    return context.translate(
        f"The crawler saved only the beginning of {count:,} of the rows read ({fraction:.0%}), so only that "
        "part was labelled.",
        f"读取的记录中有 {count:,} 条（{fraction:.0%}）被爬虫截断，只能按其开头部分判断。",
    )


def _describe_filters(context: ReportContext) -> str:
    if not (terms := context.options.filters.describe(context.translate, context.redact)):
        return ""
    return context.translate(f"The filters were: {'; '.join(terms)}.", f"筛选条件为：{'；'.join(terms)}。")


def _describe_post_types(context: ReportContext, result: MethodsResult) -> str:
    translate, counts, personal_count = (
        context.translate,
        result.post_type_counts,
        len(context.analysis_posts),
    )
    clause = translate(
        f"A character n-gram classifier and two rules tagged {counts['news']:,} as news (by their wording, "
        f"or a newsroom's or agency's account name) and {counts['advert']:,} as adverts or copies (by their "
        f"wording, or a text of {MIN_DUPLICATE_LENGTH} or more characters posted {MIN_DUPLICATE_COUNT} or "
        "more times)",
        f"由字符 n-gram 分类器与两条规则识别出新闻 {counts['news']:,} 条（依据措辞，或账号名称属于媒体、"
        f"机构），广告与复制帖 {counts['advert']:,} 条（依据措辞，或 {MIN_DUPLICATE_LENGTH} 字以上的相同文本"
        f"出现 {MIN_DUPLICATE_COUNT} 次及以上）",
    )
    if not context.excludes_non_personal:
        return clause + translate("; the analysis uses all posts.", "；分析使用全部帖子。")
    return clause + translate(
        f"; the analysis uses the other {personal_count:,} (personal posts).",
        f"；分析使用其余 {personal_count:,} 条个人帖。",
    )


def _describe_model(context: ReportContext) -> str:
    translate, name, software = context.translate, context.model_name, f"keras-senti {version('keras-senti')}"
    labels = translate.join_items(context.label_titles.values())
    if name:
        return translate(
            f"Each post was given one label ({labels.lower()}) by the model {name}, with {software}.",
            f"使用 {software} 及模型 {name} 将每条帖子归为一类（{labels}）。",
        )
    return translate(
        f"Each post already had a model's label ({labels.lower()}), and these were analysed with {software}.",
        f"每条帖子已由模型归为一类（{labels}），使用 {software} 进行分析。",
    )


def _describe_emotions(context: ReportContext) -> str:
    if not context.emotions:
        return ""
    name = context.emotions.model_name
    return context.translate(
        f"Emotions were labelled by the model {name}, whose accuracy on these posts was not measured.",
        f"情绪由模型 {name} 判断，未测量其在本数据上的准确率。",
    )


def _describe_times(context: ReportContext, result: MethodsResult) -> str:
    if not context.timeline:
        return ""
    translate, unit = context.translate, context.translate.translate_unit(context.timeline.unit)
    first, last = map(context.timeline.format_period, context.time_range)
    sentences = [
        translate(
            f"Posts were counted by {unit} from {first} to {last}, Beijing time.",
            f"按{unit}统计，范围为北京时间 {first} 至 {last}。",
        )
    ]
    if result.untimed_count:
        sentences.append(
            translate(
                f"Those with no usable time ({result.untimed_count:,}) count only in figures for the whole "
                "period.",
                f"没有可用时间的 {result.untimed_count:,} 条只计入全时段的数字。",
            )
        )
    return translate.join_sentences(sentences)


def _describe_stages(context: ReportContext) -> str:
    if not context.timeline:
        return ""
    translate = context.translate
    end_dates = translate.join_items(context.stage_ranges["last"].iloc[:-1])
    if context.stages.user_supplied:
        return end_dates and translate(
            f"Stages were set to end on {end_dates}.", f"各阶段分别截至 {end_dates}。"
        )
    if not end_dates:
        return translate("No change point was found in the mix of labels.", "情感构成中未发现变点。")
    return translate(
        f"Stages end at change points in the mix of labels ({end_dates}), found by penalised multinomial "
        "likelihood; being chosen from the data, they tend to overstate the differences between stages.",
        f"各阶段截至情感构成的变点（{end_dates}），由带惩罚的多项分布似然确定；"
        "分界取自数据本身，阶段间差异可能被高估。",
    )


def _describe_provinces(context: ReportContext, result: MethodsResult) -> str:
    if not result.located_count:
        return ""
    translate, posts_title = context.translate, context.analysis_posts_title
    source_names = (context.region_sources or "").split(", ")
    sources = [translate(*_REGION_SOURCES[name]) for name in source_names if name in _REGION_SOURCES]
    origin = (
        translate(f", from the {' or '.join(sources)}", f"（取自{'或'.join(sources)}）") if sources else ""
    )
    return translate(
        f"A province was known for {result.located_count:,} {posts_title}{origin}; provinces were compared "
        f"only where they had {context.min_posts} or more.",
        f"{result.located_count:,} 条{posts_title}有省份信息{origin}，"
        f"只比较不少于 {context.min_posts} 条的省份。",
    )


def _describe_intervals(context: ReportContext, result: MethodsResult) -> str:
    translate, design_effect = context.translate, result.max_design_effect
    clusters = translate(" and among ", "、").join(
        translate(*_CLUSTER_NAMES[name]) for name in result.cluster_columns
    )
    if not clusters:
        adjustment = translate(
            " that treat posts as independent, since none was known to share a parent post or an author",
            "；未识别出同一原帖或同一作者的帖子，故将各帖视为相互独立",
        )
    elif design_effect < 1.005:
        adjustment = translate(
            f"; labels were no more alike among {clusters} than elsewhere", f"；{clusters}之间未见相关性"
        )
    else:
        adjustment = translate(
            f", on sample sizes reduced for the correlation among {clusters} (design effect up to "
            f"{design_effect:.2f} overall)",
            f"，并按{clusters}之间的相关性折减样本量（总体设计效应最高 {design_effect:.2f}）",
        )
    return translate(
        f"Intervals are 95% Wilson intervals{adjustment}.", f"置信区间为 95% Wilson 区间{adjustment}。"
    )


def _describe_tests(context: ReportContext) -> str:
    return context.translate(
        "Single groups were compared by z-tests at the 5% level with Bonferroni's correction, and whole "
        "tables by Pearson's chi-squared test with Cramér's V, both on the same sample sizes as the "
        "intervals. Words were cut with jieba and ranked by the posts that use them, or by log odds ratio "
        "with a Dirichlet prior.",
        "单组比较采用 z 检验（显著性水平 5%，Bonferroni 校正），整体比较采用 Pearson 卡方检验并报告 Cramér's "
        "V，所用样本量与置信区间相同。"
        "用 jieba 分词，高频词按含该词的帖子数排序，特征词按带 Dirichlet 先验的对数优势比排序。",
    )
