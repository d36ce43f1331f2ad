import inspect

import pytest

import zoo
from data_builders.errors import InputError


def test_paper_recipe_sets_hyperparameters_that_overrides_replace():
    options = zoo.entry("bert_fgm_bigru").build_options(recipe="paper", epochs=2)
    assert (options.batch_size, options.learning_rate, options.fgm_epsilon) == (8, 1e-5, 0.25)
    assert (options.epochs, options.schedule) == (2, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fgm_eps": 1}, "Did you mean fgm_epsilon"),
        ({"recipe": "papers"}, "Did you mean paper"),
        ({"encoder_layers": 3}, "from 1 to 2"),
        ({"max_length": 600}, "from 3 to 512"),
        ({"labels": ["one"]}, "two or more"),
        ({"learning_rate": 0}, "learning_rate"),
    ],
)
def test_get_rejects_invalid_options(tiny_model, options, message):
    with pytest.raises(InputError, match=message):
        tiny_model(**options)


def test_get_suggests_the_nearest_model_name():
    with pytest.raises(InputError, match="bert_fgm_bigru"):
        zoo.get("bert-fgm-bigru")


def test_signature_of_get_lists_every_option():
    """A new option needs a line in zoo/option_keywords.py."""
    options = {option for name in zoo.names() for option in zoo.entry(name).option_types}
    assert options - set(inspect.signature(zoo.get).parameters) == set()


@pytest.mark.slow
def test_frozen_encoder_has_no_trainable_weights(tiny_model):
    weights = tiny_model("bert", freeze_encoder=True).trainable_weights
    assert [weight.path for weight in weights] == ["scores/kernel", "scores/bias"]
