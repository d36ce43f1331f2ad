"""The size options of the models' heads.

A model's options class inherits only the sizes that the model has, so any other is rejected.
"""

from dataclasses import dataclass

from zoo.options import BertOptions, Options


@dataclass(kw_only=True)
class RecurrentOptions(Options):
    """`recurrent_units` is the state size of each direction of a GRU or LSTM."""

    recurrent_units: int = 128

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("recurrent_units", 1)


@dataclass(kw_only=True)
class ConvolutionOptions(Options):
    """`filters` is the number of filters of each convolution."""

    filters: int = 128

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("filters", 1)


@dataclass(kw_only=True)
class HiddenLayerOptions(Options):
    """`hidden_size` is the size of the dense ReLU layer before the output layer."""

    hidden_size: int = 128

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("hidden_size", 1)


@dataclass(kw_only=True)
class BertRecurrentOptions(RecurrentOptions, BertOptions):
    """An encoder and a recurrent layer."""
