"""The scored posts and the settings that a report's statistics, sections and figures read."""

import dataclasses
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from data_builders.errors import make_unknown_name_error
from data_builders.labels import normalize_label
from data_builders.redaction import Redactor
from keras_senti.annotation.evaluation import AnnotationEvaluation, evaluate_sheet
from keras_senti.annotation.sheets import match_post_keys
from keras_senti.annotation.training_overlap import find_training_posts
from keras_senti.metrics.proportions import ProportionEstimator
from keras_senti.plotting import palette
from keras_senti.preprocessing.selection import Selection
from keras_senti.preprocessing.tokenization import DocumentTermMatrix, WordTokenizer
from keras_senti.reporting.inputs.options import ReportOptions
from keras_senti.reporting.inputs.stages import Stages
from keras_senti.reporting.post_index import PostIndex, build_post_index
from keras_senti.reporting.scoring import AspectMentions, SentimentScores
from keras_senti.reporting.timeline import Timeline
from keras_senti.scoring.loading import ModelSource
from keras_senti.translation import Translator

MAX_TOKENIZED_POSTS = 50_000  # word rankings are stable beyond this sample size


@dataclass(frozen=True)
class ReportContext:
    """The output of `pipeline.build_context`. Derived values are computed on first access.

    Attributes:
        posts: Every selected post that has a label, with the columns `text`, `kind`, `sentiment`,
            `confidence`, `time`, `period`, `stage`, `province`, `cluster`, `source`, `source_file` and
            `likes`.
        analysis_posts: The rows of `posts` that statistics use: by default, the personal posts.
        labels: The categories of the `sentiment` column.
        probabilities: The model's probability of each label, where it is known, for each post.
        model_sources: The models that scored the posts, if they can be identified.
        model_name: The model that scored the posts, if it is known.
        region_sources: Which of the crawl's columns gave the provinces, as in `ReadReport["region"]`.
        emotions: The emotion of each analysis post, if a second model scored them.
        groupings: For each `--by` column, the group of each analysis post, as a categorical.
        timeline: None if no post has a time.
    """

    options: ReportOptions
    selection: Selection
    redact: Redactor
    posts: pd.DataFrame
    analysis_posts: pd.DataFrame
    excludes_non_personal: bool
    excluded_counts: Counter[str]
    labels: list[str]
    probabilities: pd.DataFrame
    model_sources: list[ModelSource]
    model_name: str | None
    region_sources: str | None
    emotions: SentimentScores | None
    mentions: AspectMentions | None
    groupings: dict[str, pd.Series]
    timeline: Timeline | None
    stages: Stages

    @property
    def translate(self) -> Translator:
        return self.options.translate

    @property
    def min_posts(self) -> int:
        return self.options.min_posts

    @property
    def stage_names(self) -> list[str]:
        return list(self.posts["stage"].cat.categories)

    @property
    def analysis_posts_title(self) -> str:
        if self.excludes_non_personal:
            return self.translate("personal posts", "个人帖")
        return self.translate("posts", "帖子")

    @property
    def overall_title(self) -> str:
        """The heading of values that cover every stage."""
        return get_overall_title(self.translate)

    @cached_property
    def label_titles(self) -> dict[str, str]:
        return palette.get_label_titles(self.labels, self.translate)

    @cached_property
    def label_colors(self) -> dict[str, str]:
        return palette.get_label_colors(self.labels)

    @cached_property
    def estimator(self) -> ProportionEstimator:
        return ProportionEstimator.fit(self.analysis_posts, self.labels)

    @cached_property
    def overall_proportions(self) -> pd.DataFrame:
        return self.estimator.estimate(self.analysis_posts)

    @cached_property
    def focus(self) -> str:
        """The label that is mapped and compared."""
        if self.options.focus is not None:
            return resolve_focus(self.options.focus, self.labels, self.translate)
        return palette.choose_default_focus(self.labels, self.overall_proportions.set_index("label")["count"])

    @property
    def focus_title(self) -> str:
        return self.label_titles[self.focus].lower()

    @cached_property
    def sheet_evaluation(self) -> AnnotationEvaluation | None:
        """The model's labels against those of `--labelled`."""
        sheet, label_map = self.options.sheet, self.options.label_map
        if not sheet:
            return None
        posts = self.analysis_posts
        return evaluate_sheet(
            sheet,
            posts.assign(key=match_post_keys(sheet, self.selection)),
            self.labels,
            self.estimator,
            label_map,
            probabilities=self.probabilities,
            seen_mask=find_training_posts(self.model_sources, posts["text"], self.redact),
            groupings={"province": posts["province"]} | self.groupings,
        )

    @cached_property
    def time_range(self) -> tuple[pd.Timestamp, pd.Timestamp]:
        """The times of the first and the last post on the `timeline`."""
        times = self.posts.loc[self.posts["period"].notna(), "time"]
        return times.min(), times.max()

    @cached_property
    def stage_ranges(self) -> pd.DataFrame:
        """Each `stage` with its `first` and `last` day or hour as text. Requires a `timeline`."""
        assert self.timeline
        cuts, (first_time, last_time) = self.stages.cuts, self.time_range
        last_times = [*(cut - pd.Timedelta(minutes=1) for cut in cuts), max([last_time, *cuts])]
        first_times = [min(first_time, last_times[0]), *cuts]
        return pd.DataFrame(
            {
                "stage": self.stage_names,
                "first": map(self.timeline.format_period, first_times),
                "last": map(self.timeline.format_period, last_times),
            }
        )

    @cached_property
    def tokenized_sample(self) -> pd.DataFrame:
        """The rows of `analysis_posts` whose words are counted."""
        if len(self.analysis_posts) <= MAX_TOKENIZED_POSTS:
            return self.analysis_posts
        return self.analysis_posts.sample(MAX_TOKENIZED_POSTS, random_state=0)

    @cached_property
    def vocabulary(self) -> DocumentTermMatrix:
        tokenizer = WordTokenizer(self.options.dictionary, self.options.stop_words, self.selection.nicknames)
        return DocumentTermMatrix(self.tokenized_sample["text"], tokenizer)

    @cached_property
    def post_index(self) -> PostIndex:
        return build_post_index(self.tokenized_sample, self.vocabulary, self.redact)

    def format_stage_dates(self, stage: str) -> str:
        """Return the range of `stage`, without the second year if it repeats the first."""
        first, last = self.stage_ranges.set_index("stage").loc[stage]
        return f"{first} – {last.removeprefix(first[:5])}"

    def format_stage(self, stage: str) -> str:
        return stage + self.translate.parenthesize(self.format_stage_dates(stage))

    def replace_analysis_posts(self, analysis_posts: pd.DataFrame) -> ReportContext:
        """Return a context for rows with another `sentiment` categorical, such as aspect mentions."""
        labels = list(analysis_posts["sentiment"].cat.categories)
        focus = self.focus if self.options.focus and self.focus in labels else None
        options = dataclasses.replace(self.options, focus=focus)
        return dataclasses.replace(self, options=options, analysis_posts=analysis_posts, labels=labels)


def get_overall_title(translate: Translator) -> str:
    return translate("Whole period", "全时段")


def resolve_focus(focus: str, labels: list[str], translate: Translator) -> str:
    """Return the label that `--focus` names, by its name or by its title on the page."""
    titles = palette.get_label_titles(labels, translate)
    labels_by_name = {normalize_label(name): label for label in labels for name in [titles[label], label]}
    if normalize_label(focus) not in labels_by_name:
        raise make_unknown_name_error("--focus label", focus, labels)
    return labels_by_name[normalize_label(focus)]
