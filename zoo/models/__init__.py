"""One module per paper. Importing a module registers its models."""

from zoo.models import bert_fgm_bigru, bert_lexicon_bilstm_cnn, bert_pair_absa, bert_text_level_gcn, student

__all__ = ["bert_fgm_bigru", "bert_lexicon_bilstm_cnn", "bert_pair_absa", "bert_text_level_gcn", "student"]
