"""The stages of an event, and parsing them from `--stages`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from data_builders.errors import InputError
from data_builders.posts.times import Day, parse_day
from keras_senti.preprocessing.conditions import split_values
from keras_senti.reporting.timeline import UNITS

MAX_STAGES = 12


@dataclass(frozen=True)
class Stages:
    names: list[str]  # an empty string for each unnamed stage
    cuts: list[pd.Timestamp]  # the start time of every stage but the first
    user_supplied: bool

    def assign_indices(self, times: pd.Series) -> NDArray[np.intp]:
        """Return each time's zero-based stage index, or -1 for a missing time."""
        indices = sum(((times >= cut).to_numpy() for cut in self.cuts), np.zeros(len(times), np.intp))
        return np.where(times.isna(), -1, indices)


def parse_stages(stages: str | Sequence[Day]) -> Stages:
    """Parse `2020-01-20,2020-02-18` or `latent=2020-01-20,outbreak=2020-02-18,recession`."""
    items = split_values(re.sub("[;；]", ",", stages)) if isinstance(stages, str) else list(stages)
    items = [item for item in items if str(item).strip()]
    last_name = ""
    if len(items) > 1 and isinstance(items[-1], str) and not re.search(r"[=＝]|^[-/.\d年月日 ]+$", items[-1]):
        last_name = str(items.pop()).strip()
    names, cuts = [], []
    for item in items:
        name, _, day = item.replace("＝", "=").rpartition("=") if isinstance(item, str) else ("", "", item)
        names.append(name.strip())
        cuts.append(parse_day(day, "--stages") + UNITS["day"])
    names.append(last_name)
    if cuts != sorted(set(cuts)):
        raise InputError(
            "--stages: the dates must be strictly increasing; each is the last day of its stage."
        )
    if len(names) > MAX_STAGES:
        raise InputError(f"--stages: {len(names)} stages exceed the limit of {MAX_STAGES}.")
    return Stages(names, cuts, user_supplied=True)
