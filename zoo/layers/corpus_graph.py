"""TextGCN's corpus graph, to which each post is attached as a new node."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from zoo.keras_compat import register_call_context_args
from zoo.packed import Shape, count_ids, get_segment_ids


@keras.saving.register_keras_serializable("zoo")
class CorpusGraph(keras.Layer):
    """Maps packed word ids to the normalized subgraph that two graph convolutions reach.

    Posts are attached by TF-IDF edges and do not modify the graph. The `links` word-to-word edges over
    `size` words are stored in CSR format, and `scales` is each word's degree to the power -1/2. Outputs:

    - `node_ids`: the ids of the batch's words and their neighbors;
    - `links`, as `(row, node)` with one row per distinct word of the batch, and `link_weights`;
    - `edges` from posts to their words, as `(post, row, node)`, and `edge_weights`;
    - `loop_weights`: the weight of each post's self-loop.
    """

    def __init__(self, size: int, links: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.size, self.links = size, links
        self.row_starts = self.add_weight((size + 1,), "zeros", "int64", trainable=False, name="row_starts")
        self.columns = self.add_weight((links,), "zeros", "int64", trainable=False, name="columns")
        self.link_weights = self.add_weight((links,), "zeros", trainable=False, name="link_weights")
        self.idf = self.add_weight((size,), "zeros", trainable=False, name="idf")
        self.scales = self.add_weight((size,), "zeros", trainable=False, name="scales")
        register_call_context_args(self, "precomputed_weights")
        self.built = True

    def compute_neighbor_sums(self, word_vectors: np.ndarray) -> np.ndarray:
        """Return the weighted sum of `word_vectors` over each word's neighbors."""
        row_starts, columns, link_weights, *_ = self.get_weights()
        return sparse.csr_array((link_weights, columns, row_starts), (self.size, self.size)) @ word_vectors

    def call(
        self,
        ids: tf.Tensor,
        lengths: tf.Tensor,
        precomputed_weights: Mapping[int, Sequence[tf.Variable]] | None = None,
    ) -> tuple[tf.Tensor, ...]:
        word_ids, token_rows = tf.unique(ids)
        edge_keys = tf.cast(get_segment_ids(lengths), tf.int64) * self.size + tf.cast(token_rows, tf.int64)
        edge_keys, token_edges = tf.unique(edge_keys)
        edge_posts = tf.cast(edge_keys // self.size, tf.int32)
        edge_rows = tf.cast(edge_keys % self.size, tf.int32)
        edge_word_ids = tf.gather(word_ids, edge_rows)
        tfidf = tf.math.unsorted_segment_sum(tf.gather(self.idf.value, ids), token_edges, tf.size(edge_keys))
        loop_weights = 1 / (1 + tf.math.unsorted_segment_sum(tfidf, edge_posts, tf.size(lengths)))
        scales = tf.gather(tf.sqrt(loop_weights), edge_posts) * tf.gather(self.scales.value, edge_word_ids)

        if id(self) in (precomputed_weights or {}):
            # No neighbor is needed: each word links to its own row of the precomputed sums.
            node_ids, link_weights, edge_nodes = word_ids, tf.ones(tf.shape(word_ids)), edge_rows
            links = tf.stack([tf.range(tf.size(word_ids)), word_ids], axis=1)
        else:
            starts = tf.gather(self.row_starts.value, word_ids)
            degrees = tf.gather(self.row_starts.value, word_ids + 1) - starts
            link_rows = get_segment_ids(tf.cast(degrees, tf.int32))
            link_offsets = tf.gather(starts - tf.cumsum(degrees, exclusive=True), link_rows)
            link_indices = tf.range(tf.size(link_rows, tf.int64)) + link_offsets
            neighbor_ids = tf.cast(tf.gather(self.columns.value, link_indices), tf.int32)
            node_mask = count_ids(neighbor_ids, self.size) > 0
            node_indices = tf.cumsum(tf.cast(node_mask, tf.int32), exclusive=True)
            node_ids = tf.cast(tf.where(node_mask)[:, 0], tf.int32)
            links = tf.stack([link_rows, tf.gather(node_indices, neighbor_ids)], axis=1)
            link_weights = tf.gather(self.link_weights.value, link_indices)
            edge_nodes = tf.gather(node_indices, edge_word_ids)
        edges = tf.stack([edge_posts, edge_rows, edge_nodes], axis=1)
        return node_ids, links, link_weights, edges, tfidf * scales, loop_weights

    def compute_output_spec(
        self, ids: keras.KerasTensor, lengths: keras.KerasTensor
    ) -> tuple[keras.KerasTensor, ...]:
        weights = (None,), "float32"
        specs = ((None,), "int32"), ((None, 2), "int32"), weights, ((None, 3), "int32"), weights, weights
        return tuple(keras.KerasTensor(*spec) for spec in specs)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size": self.size, "links": self.links}


@keras.saving.register_keras_serializable("zoo")
class GraphConvolutions(keras.Layer):
    """Computes `A relu(A X W0)` at each post's node. A dense layer after it completes the second convolution.

    `X W0` is `word_vectors` at word nodes, `post_vectors` (or zero) at the post's node, and zero at the
    nodes of the corpus's posts.
    """

    def __init__(self, **kwargs: Any) -> None:
        # Sums over thousands of small weights need float32, and so does the sparse matmul's GPU kernel.
        super().__init__(**kwargs | {"dtype": "float32"})
        register_call_context_args(self, "precomputed_weights")

    def call(
        self,
        word_vectors: tf.Tensor,
        links: tf.Tensor,
        link_weights: tf.Tensor,
        edges: tf.Tensor,
        edge_weights: tf.Tensor,
        loop_weights: tf.Tensor,
        post_vectors: tf.Tensor | None = None,
        precomputed_weights: Mapping[int, Sequence[tf.Variable]] | None = None,
    ) -> tf.Tensor:
        edge_posts, edge_rows, edge_nodes = tf.unstack(edges, axis=1)
        edge_weights, loop_weights = edge_weights[:, None], loop_weights[:, None]

        def aggregate_edges(edge_values: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(edge_weights * edge_values, edge_posts, tf.size(loop_weights))

        if precomputed := (precomputed_weights or {}).get(id(self)):
            neighbor_sums = tf.gather(precomputed[0], links[:, 1])
        else:
            neighbor_sums = _multiply_sparse(links, link_weights, word_vectors)
        word_states = tf.gather(neighbor_sums, edge_rows)
        post_states = aggregate_edges(tf.gather(word_vectors, edge_nodes))
        if post_vectors is not None:
            word_states += edge_weights * tf.gather(post_vectors, edge_posts)
            post_states += loop_weights * post_vectors
        return aggregate_edges(tf.nn.relu(word_states)) + loop_weights * tf.nn.relu(post_states)

    def compute_output_shape(self, word_vectors_shape: Shape) -> Shape:
        return word_vectors_shape


def _multiply_sparse(indices: tf.Tensor, weights: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """Multiply in CSR format, which on a CPU is ten times as fast as `tf.sparse.sparse_dense_matmul`."""
    matrix = tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=tf.cast(indices, tf.int64),
        values=weights,
        dense_shape=tf.cast([indices[-1, 0] + 1, tf.shape(values)[0]], tf.int64),
    )

    def multiply_dense(dense: tf.Tensor, transpose: bool) -> tf.Tensor:
        product = tf.raw_ops.SparseMatrixMatMul(a=matrix, b=dense, transpose_a=transpose)
        return tf.ensure_shape(product, [None, values.shape[1]])

    # The op's registered gradient would also compute a dense gradient for `matrix`.
    @tf.custom_gradient
    def compute_product(dense: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        product = multiply_dense(dense, transpose=False)
        return product, lambda upstream: multiply_dense(tf.convert_to_tensor(upstream), transpose=True)

    return compute_product(values)
