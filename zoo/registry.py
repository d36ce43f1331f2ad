"""The registry of architectures, by name."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Unpack

import keras

from data_builders.errors import make_unknown_name_error
from zoo.classifiers.builder import assemble_classifier
from zoo.classifiers.classifier import Classifier
from zoo.option_keywords import OptionKeywords
from zoo.options import AspectOptions, Options
from zoo.text.cleaning import Clean

# The second parameter is an `Options` subclass, which differs between builders.
type Builder = Callable[[keras.KerasTensor, Any], keras.KerasTensor]
_RECIPES = ("default", "paper")


@dataclasses.dataclass(frozen=True)
class Paper:
    """A group of models from one publication.

    Attributes:
        name: The name that `paper:NAME` selects.
        labels: The default class names.
        hyperparameters: The options that `recipe="paper"` sets, in the models that have them.
    """

    name: str
    labels: tuple[str, ...]
    hyperparameters: Mapping[str, object]


@dataclasses.dataclass(frozen=True)
class Entry:
    """A registered architecture.

    Attributes:
        builder: The function from cleaned text and options to logits.
        paper: The publication that it comes from.
        defaults: The options whose defaults differ from those of `options_class`.
    """

    builder: Builder
    paper: Paper
    defaults: dict[str, object]

    @property
    def options_class(self) -> type[Options]:
        """The dataclass of the model's options."""
        return inspect.get_annotations(self.builder)["options"]

    @property
    def option_types(self) -> dict[str, Any]:
        """The type annotation of each option."""
        return {field.name: field.type for field in dataclasses.fields(self.options_class)}

    @property
    def by_aspect(self) -> bool:
        """Whether the model labels each aspect of a post, instead of the post as a whole."""
        return issubclass(self.options_class, AspectOptions)

    def get_defaults(self, recipe: str) -> dict[str, Any]:
        """Return every option's value in `recipe`. The paper's values override the model's."""
        if recipe not in _RECIPES:
            raise make_unknown_name_error("recipe", recipe, _RECIPES)
        values: dict[str, Any] = {
            field.name: field.default for field in dataclasses.fields(self.options_class)
        }
        values |= {"labels": self.paper.labels, "recipe": recipe} | self.defaults
        if recipe == "paper":
            values |= {name: value for name, value in self.paper.hyperparameters.items() if name in values}
        return values

    def build_options(self, **overrides: Any) -> Options:
        """Return the validated options: `overrides` on top of the defaults of their recipe."""
        defaults = self.get_defaults(overrides.get("recipe", "default"))
        for name in overrides:
            if name not in defaults:
                raise make_unknown_name_error("option", name, defaults)
        return self.options_class(**defaults | overrides)


_ENTRIES: dict[str, Entry] = {}


def register(paper: Paper, **defaults: object) -> Callable[[Builder], Builder]:
    """Return a decorator that registers a builder as a model, under the builder's name.

    A builder maps `(text, options)`, the cleaned posts and the options, to logits. The annotation of its
    `options` parameter determines which options the model takes.

    Args:
        paper: The publication that the model belongs to.
        **defaults: The options whose defaults differ for this model.

    Returns:
        The decorator, which returns the builder unchanged.
    """

    def add_entry(builder: Builder) -> Builder:
        _ENTRIES[builder.__name__] = Entry(builder, paper, defaults)
        return builder

    return add_entry


def names() -> list[str]:
    """List the registered architectures.

    Returns:
        Their names, in order of registration.

    Example:
        >>> "bert_fgm_bigru" in names()
        True
    """
    return list(_ENTRIES)


def entry(name: str) -> Entry:
    """Look up an architecture without building it.

    Args:
        name: One of `zoo.names()`.

    Returns:
        Its builder, paper and options.

    Raises:
        InputError: If `name` is not registered.

    Example:
        >>> entry("bert_fgm_bigru").get_defaults("paper")["batch_size"]
        8
    """
    if name not in _ENTRIES:
        raise make_unknown_name_error("model", name, _ENTRIES)
    return _ENTRIES[name]


def get(name: str, **options: Unpack[OptionKeywords]) -> Classifier:
    """Build and compile an untrained model that takes raw posts.

    Args:
        name: One of `zoo.names()`.
        **options: The model's options, such as `labels`, `recipe`, `max_length` or `encoder_layers`.
            `keras-senti models NAME` lists those of one model, with their defaults.

    Returns:
        The model, compiled with its recipe's optimizer and loss.

    Raises:
        InputError: If the name or an option is unknown, or a value is invalid.

    Example:
        >>> get("student", labels=["negative", "positive"], buckets=101).output_shape
        (None, 2)
    """
    model_options = entry(name).build_options(**options)
    if model_options.seed is not None:
        keras.utils.set_random_seed(model_options.seed)
    with _use_dtype_policy(model_options.precision):
        text = keras.Input((), dtype="string", name="text")
        logits = entry(name).builder(
            Clean(keep_case=model_options.keeps_case, name="clean")(text), model_options
        )
    return assemble_classifier(name, text, logits, model_options)


# For shells and notebooks, which complete keywords from the run-time signature.
get.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [
        inspect.Parameter("name", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=str),
        *(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=..., annotation=annotation)
            for name, annotation in inspect.get_annotations(OptionKeywords).items()
        ),
    ],
    return_annotation=Classifier,
)


@contextmanager
def _use_dtype_policy(policy: str | None) -> Iterator[None]:
    previous_policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy or previous_policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(previous_policy)
