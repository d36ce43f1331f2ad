"""The models of the BERT-Pair-ABSA paper, and a single-pass alternative. Each labels every aspect."""

from keras import KerasTensor, layers

from data_builders.aspects.opinions import LABELS
from zoo.layers.aspects import AspectReader, ByAspect
from zoo.models.components.heads import compute_logits
from zoo.models.encoder import Bert
from zoo.options import AspectOptions, PairOptions
from zoo.registry import Paper, register

PAIR_ABSA = Paper(
    "bert_pair_absa",
    LABELS,
    {
        "encoder": "hfl/chinese-roberta-wwm-ext",
        "epochs": 8,
        "batch_size": 2,  # posts: the paper's 24 pairs, with its 12 aspects
        "learning_rate": 2e-5,
        "encoder_learning_rate": 2e-5,
        "dropout": 0.1,
        "focal_gamma": 2.0,
        "unmentioned_share": 1.0,
        "schedule": False,
    },
)


def _classify_pairs(text: KerasTensor, options: PairOptions, second_sentences: list[str]) -> KerasTensor:
    bert = Bert(text, options, second_sentences)
    return ByAspect(name="by_aspect")(compute_logits(bert.get_pooled_output(), options), bert.pair_mask)


@register(PAIR_ABSA, batch_size=8)
def bert_pair(text: KerasTensor, options: PairOptions) -> KerasTensor:
    """BERT on the post paired with each aspect's name."""
    return _classify_pairs(text, options, list(options.get_aspects()))


@register(PAIR_ABSA, batch_size=8)
def bert_pair_absa(text: KerasTensor, options: PairOptions) -> KerasTensor:
    """BERT on the post paired with each aspect's keywords."""
    second_sentences = [" ".join(keywords) or name for name, keywords in options.get_aspects().items()]
    return _classify_pairs(text, options, second_sentences)


@register(PAIR_ABSA)
def bert_multi_aspect(text: KerasTensor, options: AspectOptions) -> KerasTensor:
    """BERT on the post once, and attention over its tokens for each aspect."""
    head = AspectReader(len(options.get_aspects()), len(options.labels), name="aspects")
    values, lengths = Bert(text, options).tokens
    return head(layers.Dropout(options.dropout)(values), lengths)
