"""Turning a graph from text to logits into a compiled `Classifier`."""

import dataclasses
from collections.abc import Sequence

import keras

from data_builders.errors import InputError
from zoo.classifiers.aspects import AspectClassifier
from zoo.classifiers.classifier import Classifier
from zoo.layers.bert import BertBlock
from zoo.layers.inspection import find_layers
from zoo.layers.probabilities import Probabilities
from zoo.options import AspectOptions, BertOptions, Options
from zoo.serialization.metadata import ModelMetadata
from zoo.text.cleaning import MAX_CHARACTERS


@dataclasses.dataclass(kw_only=True)
class _CustomOptions(Options):
    encoder_learning_rate: float | None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("encoder_learning_rate", 0)


def assemble_classifier(
    name: str, text: keras.KerasTensor, logits: keras.KerasTensor, options: Options
) -> Classifier:
    """Add the calibrated softmax to `logits`, and return the model, compiled with the recipe in `options`."""
    probabilities = Probabilities(len(options.labels), name="probabilities")(logits)
    model_class = AspectClassifier if isinstance(options, AspectOptions) else Classifier
    model = model_class(text, probabilities, name=name, record=ModelMetadata.from_options(name, options))
    model.get_fgm_tables()
    model.compile_recipe()
    return model


def build_classifier(
    text_input: keras.KerasTensor,
    logits: keras.KerasTensor,
    labels: Sequence[str],
    *,
    fgm_epsilon: float = Options.fgm_epsilon,
    learning_rate: float = Options.learning_rate,
    encoder_learning_rate: float | None = None,
    weight_decay: float = Options.weight_decay,
    schedule: bool = Options.schedule,
    batch_size: int = Options.batch_size,
    name: str = "custom",
) -> Classifier:
    """Make a zoo model of your own Keras graph.

    The model takes lists of strings, trains with FGM, and exports for TF Serving. Every command that takes a
    `.keras` file takes its file. On `zoo.get_backbone`, it reads long posts in windows.

    Args:
        text_input: The graph's only input: `keras.Input((), dtype="string")`.
        logits: Its output before any softmax, of shape `[batch, len(labels)]`, or `[batch, 1]` for the
            log-odds of the second of two labels.
        labels: The class names, in the order of the logits.
        fgm_epsilon: The norm of FGM's perturbation of each embedding table. 0 disables FGM.
        learning_rate: The peak learning rate of your own layers.
        encoder_learning_rate: The peak learning rate of the backbone's pretrained layers, or of their
            adapters. The default is that of `zoo.get`.
        weight_decay: AdamW's decoupled weight decay.
        schedule: Whether the learning rate warms up and decays over each `fit`.
        batch_size: The default batch size of `fit`.
        name: The name of the model, which reports cite.

    Returns:
        A compiled classifier.

    Raises:
        InputError: If a shape or option is invalid, `logits` are probabilities, or FGM has no table.

    Example:
        >>> import zoo
        >>> text = keras.Input((), dtype="string")
        >>> vectorizer = keras.layers.TextVectorization(split="character", vocabulary=["好", "差"])
        >>> vectors = keras.layers.Embedding(4, 8, mask_zero=True)(vectorizer(text))
        >>> logits = keras.layers.Dense(2)(keras.layers.GlobalAveragePooling1D()(vectors))
        >>> model = zoo.build_classifier(text, logits, ["negative", "positive"], fgm_epsilon=0.25)
        >>> model.predict(["很好"], verbose=0).shape
        (1, 2)
    """
    _check_shapes(text_input, logits, len(labels))
    graph = keras.Model(text_input, logits)
    _check_output_activation(graph.operations[-1])
    if encoder_learning_rate is None:
        adapter_rank = next((block.adapter_rank for block in find_layers(graph, BertBlock)), None)
        encoder_learning_rate = BertOptions(adapter_rank=adapter_rank or None).encoder_learning_rate
    options = _CustomOptions(
        labels=labels,
        max_length=MAX_CHARACTERS,
        fgm_epsilon=fgm_epsilon,
        learning_rate=learning_rate,
        encoder_learning_rate=encoder_learning_rate,
        weight_decay=weight_decay,
        schedule=schedule,
        batch_size=batch_size,
    )
    model = assemble_classifier(name, text_input, logits, options)
    if splitter := model.get_window_splitter():
        model.record.options["max_length"] = splitter.tokenizer.max_length
    return model


def _check_shapes(text_input: keras.KerasTensor, logits: keras.KerasTensor, class_count: int) -> None:
    is_text = isinstance(text_input, keras.KerasTensor) and text_input.dtype == "string"
    if not is_text or text_input.shape[1:] not in ((), (1,)):
        raise InputError(
            'text_input must be one keras.Input((), dtype="string"). For other inputs, use keras.Model.'
        )
    if logits.shape[1:] != (class_count,) and (logits.shape[1:], class_count) != ((1,), 2):
        raise InputError(
            f"logits must have shape (None, {class_count}) for these labels, not {logits.shape}."
        )


def _check_output_activation(output_layer: keras.Operation) -> None:
    activation = output_layer.get_config().get("activation")
    if isinstance(output_layer, keras.layers.Softmax) or activation in ("softmax", "sigmoid"):
        raise InputError(
            f"Layer {output_layer.name} outputs probabilities, and build_classifier adds a softmax. "
            "Remove the layer's activation."
        )
