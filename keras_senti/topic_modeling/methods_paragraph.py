"""The methods paragraph of `topics`."""

from importlib.metadata import version

import pandas as pd

from keras_senti.topic_modeling.quality import MAX_SEARCH_POSTS
from keras_senti.topic_modeling.topic_corpus import TopicCorpus
from keras_senti.translation import Translator


def build_methods_paragraph(
    translate: Translator,
    corpus: TopicCorpus,
    method: str,
    topic_ids: pd.Series,
    count_metrics: pd.DataFrame | None,
    excluded_count: int,
) -> str:
    """Describe one run.

    Args:
        translate: Selects the language.
        corpus: The posts that were clustered.
        method: A key of `METHODS`.
        topic_ids: The topic of every analyzed post, or NA.
        count_metrics: The metrics from `choose_topic_count`.
        excluded_count: The number of news posts and adverts that were excluded.
    """
    software, description = f"keras-senti {version('keras-senti')}", describe_method(method, translate)
    post_count, topic_count, unassigned_count = len(topic_ids), topic_ids.nunique(), topic_ids.isna().sum()
    sentences = [
        translate(
            f"Topics were extracted from {post_count:,} posts with {software}.",
            f"使用 {software} 对 {post_count:,} 条帖子进行主题分析。",
        ),
        translate(
            f"Another {excluded_count:,} posts were excluded as news, adverts or copies.",
            f"另有 {excluded_count:,} 条新闻、广告与复制帖未纳入分析。",
        )
        * bool(excluded_count),
        translate(
            "Posts were segmented with jieba. Stop words, and words in only one post or in more than half of "
            f"the posts, were removed, which left {len(corpus.words):,} words. {len(corpus.texts):,} "
            f"distinct posts were clustered into {topic_count} topics by {description} "
            f"(seed {corpus.seed}).",
            f"帖子经 jieba 分词，去除停用词以及只出现在一条帖子或半数以上帖子中的词，"
            f"得到 {len(corpus.words):,} 个词。"
            f"对 {len(corpus.texts):,} 条不重复的帖子，采用{description}，得到 {topic_count} 个主题"
            f"（随机种子 {corpus.seed}）。",
        ),
        _describe_count_search(translate, corpus, count_metrics),
        translate(
            "Any other posts were assigned by a linear support vector machine trained on those clusters.",
            "其余帖子（如有）由在聚类结果上训练的线性支持向量机归类。",
        ),
        describe_unassigned_posts(translate, unassigned_count, post_count),
    ]
    return translate.join_sentences(sentences)


def describe_unassigned_posts(translate: Translator, unassigned_count: int, post_count: int) -> str:
    """Return the sentence that explains why topic proportions sum to less than 100%, if they do."""
    proportion = unassigned_count / post_count
    sentence = translate(
        f"{unassigned_count:,} of {post_count:,} posts ({proportion:.1%}) have no word of the vocabulary and "
        f"belong to no topic, so the topics' shares sum to {1 - proportion:.1%}.",
        f"{post_count:,} 条帖子中有 {unassigned_count:,} 条（{proportion:.1%}）不含词表中的任何词，"
        f"未归入任何主题，因此各主题占比之和为 {1 - proportion:.1%}。",
    )
    return sentence if unassigned_count else ""


def describe_method(method: str, translate: Translator) -> str:
    """Return a noun phrase for a key of `METHODS`."""
    if method == "nmf":
        return translate("non-negative matrix factorization of TF-IDF", "基于 TF-IDF 的非负矩阵分解（NMF）")
    if method == "lda":
        return translate("latent Dirichlet allocation", "隐含狄利克雷分布（LDA）")
    parts = method.split("_")
    if "bert" in parts:
        features = (
            translate("the mean of BERT's token embeddings", "BERT 词向量均值")
            if "mean" in parts
            else translate("BERT's pooler output", "BERT 池化输出")
        )
    else:
        features = "TF-IDF" if "tfidf" in parts else translate("hashed word counts", "哈希词频")
    if "lda" in parts:
        features = translate(
            f"an autoencoder's encoding of LDA topic vectors and {features}",
            f"LDA 主题向量与 {features}拼接后的自编码器隐层表示",
        )
    if "lsa" in parts:
        features = translate(f"{features} reduced by LSA", f"经 LSA 降维的{features}")
    algorithm = (
        translate("mini-batch k-means", "小批量 K-Means")
        if "mini" in parts
        else translate("k-means", "K-Means")
    )
    return translate(f"{algorithm} on {features}", f"{algorithm} 聚类（特征为{features}）")


def _describe_count_search(translate: Translator, corpus: TopicCorpus, metrics: pd.DataFrame | None) -> str:
    if metrics is None:
        return ""
    candidates, selected = (
        translate.join_items(map(str, metrics["topics"])),
        metrics[metrics["selected"]].iloc[0],
    )
    post_count = min(len(corpus.texts), MAX_SEARCH_POSTS)
    return translate(
        f"The number of topics was selected from {candidates} by NMF on {post_count:,} posts, maximizing the "
        f"product of c_v coherence ({selected['coherence']:.3f}) and the fraction of unique keywords "
        f"({selected['diversity']:.3f}).",
        f"主题数从 {candidates} 中选取：在 {post_count:,} 条帖子上拟合 NMF，取 c_v 一致性"
        f"（{selected['coherence']:.3f}）与关键词不重复比例（{selected['diversity']:.3f}）之积最大者。",
    )
