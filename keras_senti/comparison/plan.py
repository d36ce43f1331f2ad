"""The models and options that a comparison trains."""

import dataclasses
from collections.abc import Mapping, Sequence

import pandas as pd

import zoo
from data_builders.errors import InputError, make_unknown_name_error
from keras_senti.training.train import ModelOptions

_PAPER_PREFIX = "paper:"


@dataclasses.dataclass
class Configuration:
    """One row of the table: a model and its options, of which one may be swept."""

    model: str
    options: ModelOptions = dataclasses.field(default_factory=dict)
    swept_option: str | None = None

    @property
    def setting(self) -> str:
        """The swept option and its value, or an empty string."""
        return f"{self.swept_option}={self.options[self.swept_option]}" if self.swept_option else ""

    @property
    def title(self) -> str:
        """The model and the setting."""
        return f"{self.model} {self.setting}".strip()


def resolve_model_names(requested: str | Sequence[str]) -> list[str]:
    """Return each model once. `paper:NAME` expands to a paper's models, as does a NAME that no model has."""
    papers: dict[str, list[str]] = {}
    for name in zoo.names():
        papers.setdefault(zoo.entry(name).paper.name, []).append(name)
    expansions = papers | {_PAPER_PREFIX + name: models for name, models in papers.items()}
    expansions |= {name: [name] for name in zoo.names()}
    models = []
    for name in [requested] if isinstance(requested, str) else requested:
        if name not in expansions:
            raise make_unknown_name_error("model or paper", name, expansions)
        models += expansions[name]
    if not models:
        raise InputError(
            f"No model given. Name models, or a paper as in {_PAPER_PREFIX}{next(iter(papers))}."
        )
    return list(dict.fromkeys(models))


def collect_option_types(models: Sequence[str]) -> dict[str, object]:
    """Return the type annotation of each option that at least one of `models` accepts."""
    return {
        name: annotation for model in models for name, annotation in zoo.entry(model).option_types.items()
    }


def plan_configurations(
    models: Sequence[str], options: ModelOptions, sweep: Mapping[str, Sequence[object]]
) -> list[Configuration]:
    """Return each model with the `options` that it accepts. `sweep` varies one option at a time."""
    for name in [*options, *sweep]:
        if name == "seed":
            raise InputError("compare takes a number of seeds, as in --seeds 3, and no --seed.")
        if name not in collect_option_types(models):
            raise make_unknown_name_error("option", name, collect_option_types(models))
    for name, values in sweep.items():
        if not pd.api.types.is_list_like(values) or not len(values):
            raise InputError(f"The sweep over {name} needs a list of values, not {values!r}.")
    configurations = []
    for model in models:
        accepted_options = zoo.entry(model).option_types
        fixed_options = {name: value for name, value in options.items() if name in accepted_options}
        swept_configurations = [
            Configuration(model, fixed_options | {name: value}, name)
            for name, values in sweep.items()
            if name in accepted_options
            for value in pd.Series(values, dtype=object).unique()
        ]
        configurations += swept_configurations or [Configuration(model, fixed_options)]
    return configurations
