"""An encoder whose output is weighted by a sentiment lexicon."""

from keras import KerasTensor

from data_builders.errors import InputError
from zoo.layers.attention import Weighted
from zoo.layers.lexicon import LexiconWeights
from zoo.models.encoder import Bert
from zoo.options import LexiconOptions
from zoo.packed import Packed
from zoo.text.cleaning import clean
from zoo.text.dictionary import load_dictionary
from zoo.text.segmenter import Segmenter


def encode_with_lexicon(text: KerasTensor, options: LexiconOptions) -> Packed:
    """Return each token's BERT vector times the lexicon weight of its word (equations 10 and 11)."""
    from data_builders.lexicon import load_lexicon

    lexicon = load_lexicon(options.lexicon)
    weights: dict[str, float] = {}
    for (raw_word, weight), word in zip(lexicon.weights.items(), clean(list(lexicon.weights)), strict=True):
        # Among entries that clean to the same word, the one that is already clean takes precedence.
        if word and (word == raw_word or word not in weights):
            weights[word] = weight
    if not weights:
        raise InputError(f"{options.lexicon} has only links and @names, which cleaning removes. List words.")
    bert = Bert(text, options)
    dictionary = load_dictionary(options.dictionary, weights)
    words = Segmenter(*dictionary, lowercase=options.keeps_case, name="segmenter")(text)
    entries = "\n".join(f"{word}\t{weight}" for word, weight in weights.items())
    values, lengths = bert.tokens
    token_weights = LexiconWeights(entries, lexicon.terms, name="lexicon")(*words, lengths, bert.offsets)
    return Packed(Weighted()(values, token_weights), lengths)
