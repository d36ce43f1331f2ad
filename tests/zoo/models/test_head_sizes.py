import pytest

import zoo
from data_builders.errors import InputError
from zoo.layers.convolution import Convolution
from zoo.layers.inspection import find_layers
from zoo.layers.recurrent import Recurrent

SIZES = {"recurrent_units": 5, "filters": 6, "hidden_size": 7}


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in zoo.names() if name != "student"])
def test_model_has_a_size_option_for_exactly_the_layers_that_it_has(name, tiny_model):
    entry = zoo.entry(name)
    if issubclass(entry.options_class, zoo.options.Word2VecOptions):
        pytest.importorskip("gensim")
    options = {option: size for option, size in SIZES.items() if option in entry.option_types}
    model = tiny_model(name, **options)
    actual = {("recurrent_units", layer.units) for layer in find_layers(model, Recurrent)}
    actual |= {("filters", layer.filters) for layer in find_layers(model, Convolution)}
    actual |= {("hidden_size", layer.units) for layer in model.layers if layer.name == "hidden"}
    assert actual == set(options.items())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bert_fgm_bigru", [128, None, 128]),
        ("textcnn", [None, 100, None]),
        ("ac_bilstm", [150, 100, None]),
        ("abcdm", [128, 32, 64]),
        ("bert_lexicon_bilstm_attention_cnn", [128, 128, 64]),
    ],
)
def test_default_sizes_are_the_papers(name, expected):
    assert list(map(zoo.entry(name).get_defaults("paper").get, SIZES)) == expected


def test_size_must_be_positive(tiny_model):
    with pytest.raises(InputError, match="recurrent_units must be at least 1"):
        tiny_model(recurrent_units=0)
