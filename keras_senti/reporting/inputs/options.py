"""The options of a report, parsed and with their files read."""

from dataclasses import dataclass

import pandas as pd

from data_builders.errors import InputError
from keras_senti.annotation.sheets import AnnotationSheet
from keras_senti.preprocessing.filters import FilterOptions
from keras_senti.preprocessing.loading import get_column
from keras_senti.reporting.inputs.outlines import Outline
from keras_senti.reporting.inputs.overlay import Overlay
from keras_senti.reporting.inputs.stages import Stages
from keras_senti.translation import Translator

_MAX_STAGE_DISTANCE = pd.Timedelta(days=90)  # from the nearest post; a larger one suggests a wrong year


@dataclass(frozen=True)
class ReportOptions:
    translate: Translator
    title: str | None
    filters: FilterOptions
    stages: Stages | None
    unit: str | None
    by: list[str]
    focus: str | None
    region: str | None
    min_posts: int
    overlay: Overlay | None
    outlines: list[Outline] | None
    sheet: AnnotationSheet | None
    label_map: dict[str, str] | None
    stop_words: list[str]
    dictionary: list[str]

    def validate_against(self, posts: pd.DataFrame) -> None:
        """Raise `InputError` for options that do not apply to `posts`, which need not be scored."""
        for column in self.by:
            get_column(posts, column)
        if self.region and not (posts["province"] == self.region).any():
            raise InputError(
                f"--region: no post is from {self.region}. keras-senti inspect lists the provinces."
            )
        first_time, last_time = posts["time"].min(), posts["time"].max()
        if pd.isna(first_time) and (self.stages or self.overlay):
            option = "--stages" if self.stages else "--overlay"
            raise InputError(f"{option} requires post times, and none was found. Set --time to their column.")
        if not self.stages or self.filters.since or self.filters.until:
            return
        for cut in self.stages.cuts:
            if not first_time - _MAX_STAGE_DISTANCE < cut < last_time + _MAX_STAGE_DISTANCE:
                raise InputError(
                    f"--stages: {cut - pd.Timedelta(days=1):%Y-%m-%d} is far from the posts, which range "
                    f"from {first_time:%Y-%m-%d} to {last_time:%Y-%m-%d}. Check the year; each date is the "
                    "last day of its stage."
                )
