"""Graph layers built from corpus statistics. `posts` are arrays of word ids below `vocabulary_size`."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from zoo.layers.corpus_graph import CorpusGraph
from zoo.layers.text_level_graph import MessagePassing

_MIN_EDGE_COUNT = 2
_CHUNK_SIZE = 2_000  # posts


def build_message_passing(posts: Sequence[np.ndarray], vocabulary_size: int, window: int) -> MessagePassing:
    """Return a layer with an edge for each directed word pair that occurs twice within `window` words."""
    ids = np.concatenate(posts).astype(np.int64)
    segment_ids = np.repeat(np.arange(len(posts)), [len(post) for post in posts])
    occurrences = [ids * vocabulary_size + ids]
    for distance in range(1, window + 1):
        in_same_post = segment_ids[distance:] == segment_ids[:-distance]
        left, right = ids[:-distance][in_same_post], ids[distance:][in_same_post]
        occurrences += [left * vocabulary_size + right, right * vocabulary_size + left]
    edge_keys, counts = np.unique(np.concatenate(occurrences), return_counts=True)
    edge_keys = np.append(edge_keys[counts >= _MIN_EDGE_COUNT], vocabulary_size**2)
    layer = MessagePassing(vocabulary_size, len(edge_keys), window, name="message_passing")
    layer.edge_keys.assign(edge_keys)
    return layer


def build_corpus_graph(posts: Sequence[np.ndarray], vocabulary_size: int, window: int) -> CorpusGraph:
    """Return Yao's graph: positive PMI between words, TF-IDF between posts and words, and self-loops."""
    post_counts = np.bincount(np.concatenate([np.unique(post) for post in posts]), minlength=vocabulary_size)
    word_counts = np.bincount(np.concatenate(posts), minlength=vocabulary_size)
    idf = np.log(len(posts) / np.maximum(post_counts, 1)) * (post_counts > 0)
    adjacency = _compute_positive_pmi(posts, vocabulary_size, window) + sparse.eye_array(vocabulary_size)
    scales = (adjacency.sum(axis=1) + idf * word_counts) ** -0.5
    adjacency = (sparse.diags_array(scales) @ adjacency @ sparse.diags_array(scales)).tocsr()
    layer = CorpusGraph(vocabulary_size, adjacency.nnz, name="corpus_graph")
    layer.set_weights([adjacency.indptr, adjacency.indices, adjacency.data, idf, scales])
    return layer


def _compute_positive_pmi(posts: Sequence[np.ndarray], vocabulary_size: int, window: int) -> sparse.coo_array:
    shape = vocabulary_size, vocabulary_size
    cooccurrences, window_count = sparse.csr_array(shape, dtype=np.int64), 0
    for chunk in itertools.batched(posts, _CHUNK_SIZE, strict=False):
        incidence = _build_window_incidence(chunk, vocabulary_size, window)
        cooccurrences += incidence.T @ incidence
        window_count += incidence.shape[0]
    word_counts, pairs = cooccurrences.diagonal(), cooccurrences.tocoo()
    pmi = np.log(pairs.data * window_count / (word_counts[pairs.row] * word_counts[pairs.col]))
    keep_mask = (pmi > 0) & (pairs.row != pairs.col)
    return sparse.coo_array((pmi[keep_mask], (pairs.row[keep_mask], pairs.col[keep_mask])), shape)


def _build_window_incidence(
    posts: Sequence[np.ndarray], vocabulary_size: int, window: int
) -> sparse.csr_array:
    """Return a row per sliding window, with 1 for its words. A post shorter than `window` is one row."""
    views = [np.lib.stride_tricks.sliding_window_view(post, min(window, len(post))) for post in posts]
    window_sizes = np.repeat([view.shape[1] for view in views], [len(view) for view in views])
    ids = np.concatenate([view.ravel() for view in views])
    rows = np.repeat(np.arange(len(window_sizes)), window_sizes)
    shape = len(window_sizes), vocabulary_size
    return sparse.csr_array((np.ones(len(ids), bool), (rows, ids)), shape).astype(np.int64)
