"""The `topics` workflow: from a crawler's files to topics and an editable aspect lexicon."""

import os
from collections.abc import Sequence
from datetime import date

import pandas as pd

from data_builders.auxiliary_inputs import WordSource, read_words
from data_builders.errors import InputError, make_unknown_name_error
from data_builders.io.files import find_files
from data_builders.optional import import_optional
from data_builders.posts import Paths, ReadOptions
from data_builders.posts.times import Day
from data_builders.redaction import Redactor
from keras_senti.preprocessing import loading, selection
from keras_senti.preprocessing.filters import FilterOptions, Where
from keras_senti.preprocessing.post_types import strip_markup
from keras_senti.preprocessing.tokenization import WordTokenizer
from keras_senti.progress import create_progress_bar
from keras_senti.topic_modeling import output_files, quality, tables
from keras_senti.topic_modeling.keywords import extract_keywords, name_topics
from keras_senti.topic_modeling.methods import DEFAULT_METHOD, METHODS, cluster_posts
from keras_senti.topic_modeling.methods_paragraph import build_methods_paragraph
from keras_senti.topic_modeling.result import Topics
from keras_senti.topic_modeling.scatter_plot import render_scatter_plot
from keras_senti.topic_modeling.topic_corpus import EncoderOptions, TopicCorpus
from keras_senti.translation import Translator

_MAX_TOPIC_COUNT = 100
_DEFAULT_SAMPLE_SIZE, _DEFAULT_BERT_SAMPLE_SIZE = 20_000, 3_000


def topics(
    files: Paths | pd.DataFrame,
    out: str | os.PathLike[str] | None = None,
    count: int | None = None,
    *,
    method: str = DEFAULT_METHOD,
    sample: int | None = None,
    compare: bool = False,
    subject: str | None = None,
    seed: int = 0,
    language: str = "zh",
    overwrite: bool = False,
    encoder: str | os.PathLike[str] | None = None,
    encoder_layers: int | None = None,
    stop_words: WordSource | None = None,
    dictionary: WordSource | None = None,
    since: Day | None = None,
    until: Day | None = None,
    keyword: str | Sequence[str] | None = None,
    where: Where | None = None,
    include_news: bool = False,
    text: str | None = None,
    time: str | None = None,
    place: str | None = None,
    crawled_at: str | date | None = None,
    parent: str | None = None,
) -> Topics:
    """Cluster the posts that `report` analyzes into topics.

    Args:
        files: Files or directories of posts, or a DataFrame.
        out: The output directory. If None, nothing is written.
        count: The number of topics, from 2 to 100. If None, it is selected by coherence and diversity.
        method: The clustering method; docs/topics.md lists them.
        sample: The number of distinct posts to cluster: by default 20,000, or 3,000 with BERT.
        compare: Whether to also run and measure every other method.
        subject: A column of true subjects, which `compare` measures agreement with.
        seed: The random seed. The result does not depend on the order of rows.
        language: `zh` or `en`, for the methods paragraph and the coherence plot.
        overwrite: Whether to replace files in `out` that were edited, or that `topics` did not write.
        encoder: For the BERT methods, a hub name or a directory.
        encoder_layers: For the BERT methods, the number of leading layers to use.
        stop_words: Additional stop words, as a file or a sequence.
        dictionary: Words that segmentation must not split, as a file or a sequence.
        since: The first day to keep.
        until: The last day to keep.
        keyword: Keep the posts that contain any of these.
        where: Keep the rows that meet these conditions, such as `province=湖北`.
        include_news: Whether to include news and adverts.
        text: The text column, if it is not detected.
        time: The time column.
        place: The region column.
        crawled_at: The time of the crawl, which relative times are resolved against.
        parent: The column that identifies the post which each comment belongs to.

    Returns:
        The tables, the aspect lexicon and the methods paragraph.

    Raises:
        InputError: An option is invalid, there are too few posts, `out` may not be replaced, or the method
            needs gensim and it is not installed.

    >>> result = topics("examples/event_posts.csv", count=6, sample=500)
    >>> list(result.table)
    ['topic', 'name', 'posts', 'share', 'keywords']
    """
    _validate_options(count, method, sample, compare, subject, seed)
    translate, filters = Translator(language), FilterOptions.parse(since, until, keyword, where, include_news)
    word_lists = [source for source in (stop_words, dictionary) if isinstance(source, str | os.PathLike)]
    inputs = [*word_lists, *([] if isinstance(files, pd.DataFrame) else find_files(files))]
    output = None if out is None else output_files.prepare_output(out, inputs, overwrite)

    read_options = ReadOptions(text=text, time=time, place=place, crawled_at=crawled_at, parent=parent)
    selected = selection.select_posts(loading.load_posts(files, read_options, exclude=word_lists), filters)
    posts = selection.select_analysis_posts(selected.posts, include_news)
    subjects = posts[loading.get_column(posts, subject)] if subject else None

    tokenize = WordTokenizer(read_words(dictionary), read_words(stop_words), selected.nicknames)
    texts = strip_markup(posts["text"])
    sample = sample or (_DEFAULT_BERT_SAMPLE_SIZE if compare or "bert" in method else _DEFAULT_SAMPLE_SIZE)
    # Deduplicated so that a widely copied post forms no topic, and sorted so that row order is irrelevant.
    sampled_texts = texts.drop_duplicates().sort_values().sample(frac=1, random_state=seed).head(sample)
    encoder_options = EncoderOptions(encoder, encoder_layers)
    corpus = TopicCorpus(sampled_texts.tolist(), list(map(tokenize, sampled_texts)), seed, encoder_options)
    corpus_index = sampled_texts.index[corpus.rows]

    count, count_metrics = quality.choose_topic_count(corpus, count)
    with create_progress_bar(transient=True) as bar:
        method_names = bar.track(list(METHODS) if compare else [method], description="Clustering")
        clusterings = {name: cluster_posts(name, corpus, count) for name in method_names}
    cluster_ids = clusterings[method].cluster_ids
    aspects = name_topics(extract_keywords(corpus.tfidf, corpus.words, cluster_ids))
    topic_ids = tables.assign_topics(texts, corpus, cluster_ids, tokenize)

    true_subjects = None if subjects is None else subjects[corpus_index]
    excluded_count = len(selected.posts) - len(posts)
    result = Topics(
        table=tables.build_topic_table(aspects, topic_ids),
        posts=tables.append_topic_columns(posts, aspects, topic_ids),
        typical_posts=tables.select_typical_posts(
            posts["text"][corpus_index], corpus, cluster_ids, aspects, Redactor(selected.nicknames)
        ),
        comparison=quality.compare_methods(corpus, clusterings, true_subjects) if compare else None,
        aspects=aspects,
        reading=selected.read_report,
        coherence=count_metrics,
        unassigned_count=int(topic_ids.isna().sum()),
        methods=build_methods_paragraph(translate, corpus, method, topic_ids, count_metrics, excluded_count),
    )
    if output:
        scatter_plot = render_scatter_plot(clusterings[method], list(aspects), seed)
        output_files.write_output(output, result, scatter_plot, translate)
    return result


def _validate_options(
    count: int | None, method: str, sample: int | None, compare: bool, subject: str | None, seed: int
) -> None:
    if method not in METHODS:
        raise make_unknown_name_error("--method", method, METHODS)
    if count is not None and not 2 <= count <= _MAX_TOPIC_COUNT:
        raise InputError(f"--count must be from 2 to {_MAX_TOPIC_COUNT}, not {count}.")
    if sample is not None and sample < 1:
        raise InputError(f"--sample must be at least 1, not {sample}.")
    if not 0 <= seed < 2**31:
        raise InputError(f"--seed must be from 0 to {2**31 - 1}, not {seed}.")
    if subject and not compare:
        raise InputError("--subject applies to the table that --compare writes. Add --compare.")
    if compare or method.startswith("lda"):
        import_optional("gensim.models", "--compare" if compare else f"--method {method}")
