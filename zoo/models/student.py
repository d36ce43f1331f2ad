"""A small model for scoring whole crawls, which learns best by distillation."""

from dataclasses import dataclass

from keras import KerasTensor, layers

from data_builders.labels import POLARITIES
from zoo.layers.embedding import TokenEmbedding
from zoo.layers.student import WINDOW, EvenWindows, MeanOfWindows, NgramVotes, PhraseFeatures
from zoo.options import Options
from zoo.registry import Paper, register
from zoo.text.characters import CharacterIds, HashedBigrams, HashedNgrams, get_common_characters
from zoo.text.cleaning import MAX_CHARACTERS

DISTILLATION = Paper("distillation", POLARITIES, {})
_DILATIONS = (1, 3)  # a receptive field of nine characters, which joins 没有想象中那么 to its 好
_DEFAULTS = {"dropout": 0.2, "epochs": 4, "batch_size": 64, "learning_rate": 3e-3, "fgm_epsilon": 0.5}
_HIDDEN_SIZE = 128
_RARE_CHARACTER_IDS = 1024
_NEGATORS = "不没未无别"


@dataclass(kw_only=True)
class StudentOptions(Options):
    """The student's options. Its `max_length` counts characters."""

    width: int = 64  # the character embedding size
    filters: int = 80
    buckets: int = 500_009  # hash buckets of the n-gram logits; a prime gives the fewest collisions
    ngram_gain: float = 3.0  # n-grams are rare, so on small data they need a higher effective learning rate
    bigram_buckets: int = 0  # hash buckets of bigram embeddings, for large training sets; 0 omits them

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in "width", "filters", "buckets":
            self.check_range(name, 1)
        for name in "ngram_gain", "bigram_buckets":
            self.check_range(name, 0)


@register(DISTILLATION, max_length=MAX_CHARACTERS, **_DEFAULTS)
def student(text: KerasTensor, options: StudentOptions) -> KerasTensor:
    """Character convolutions beside hashed n-grams: no BERT, and no truncation of long posts."""
    class_count, margin = len(options.labels), 2 * sum(_DILATIONS)
    tokenizer = CharacterIds(
        get_common_characters(), _RARE_CHARACTER_IDS, margin, options.max_length, name="characters"
    )
    ids, *posts = tokenizer(text)
    *windows, post_indices = EvenWindows(WINDOW, name="windows")(*posts)

    embeddings = TokenEmbedding(tokenizer.size, options.width, name="character_vectors")(ids)
    if options.bigram_buckets:
        bigrams = HashedBigrams(options.bigram_buckets, name="bigrams")(ids)
        bigram_table = TokenEmbedding(options.bigram_buckets, options.width, spread=0, name="bigram_vectors")
        embeddings = layers.Add()([embeddings, bigram_table(bigrams)])
    embeddings = layers.Dropout(options.dropout / 2, noise_shape=(None, 1))(embeddings)
    convolutions = PhraseFeatures(options.filters, _DILATIONS, attends=True, name="phrases")
    features, gates = convolutions(embeddings, *windows)
    hidden = layers.Dense(_HIDDEN_SIZE, "relu", name="hidden")(layers.Dropout(options.dropout)(features))
    logits = layers.Dense(class_count, name="scores")(hidden)

    ngrams = HashedNgrams(options.buckets, name="ngrams")(ids)
    ngram_logits = TokenEmbedding(options.buckets, class_count, spread=0, name="ngram_votes")(ngrams)
    ngram_logits = layers.Dropout(options.dropout, noise_shape=(None, None, 1))(ngram_logits)
    negators = tokenizer.ids[list(map(ord, _NEGATORS))].tolist()
    ngram_sum = NgramVotes(options.ngram_gain, negators, margin, name="votes")(
        ngram_logits, gates, ids, *windows
    )
    return MeanOfWindows(name="whole")(layers.Add()([logits, ngram_sum]), post_indices)
