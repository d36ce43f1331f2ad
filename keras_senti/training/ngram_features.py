"""A student's hashed n-grams as features of the linear head.

Its sentence vectors encode little beyond its own labels, so a new question also needs the words.
"""

import dataclasses

import numpy as np
from scipy import linalg, sparse

from keras_senti.training.linear_head import EmbeddedPosts

_MAX_COMPONENT_COUNT = 500  # bounds the cost of cross-validation; up to this many posts, nothing is lost
_RELATIVE_NORM = 4.0  # of the n-gram components, as a multiple of that of the sentence vectors


@dataclasses.dataclass(frozen=True)
class NgramComponents:
    """The principal components of the posts' IDF-weighted n-gram features.

    Attributes:
        values: The components of each post, with shape `[post_count, component_count]`.
        weighted_features: The features times the squared IDF, with shape `[post_count, bucket_count]`.
        coefficients: `weighted_features.T @ coefficients` projects any post's features onto the components.
    """

    values: np.ndarray
    weighted_features: sparse.csr_array
    coefficients: np.ndarray

    def extend_posts(self, posts: EmbeddedPosts) -> EmbeddedPosts:
        """Return `posts` with the components appended to their vectors."""
        return dataclasses.replace(posts, vectors=np.hstack([posts.vectors, self.values]))

    def split_kernel(self, kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Convert a kernel on extended vectors to a kernel on the original ones and an n-gram table."""
        vector_kernel, component_kernel = np.split(kernel, [-self.values.shape[1]])
        return vector_kernel, self.weighted_features.T @ (self.coefficients @ component_kernel)


def compute_components(features: sparse.csr_array, vectors: np.ndarray) -> NgramComponents:
    """Return the components of the n-gram `features`, scaled relative to the same posts' `vectors`."""
    post_count = features.shape[0]
    idf = 1 + np.log((1 + post_count) / (1 + features.count_nonzero(axis=0)))
    weighted_features = features @ sparse.diags_array(idf**2)
    gram_matrix = (features @ weighted_features.T).toarray()
    first_index = max(post_count - _MAX_COMPONENT_COUNT, 0)
    eigenvalues, eigenvectors = linalg.eigh(gram_matrix, subset_by_index=(first_index, post_count - 1))
    rank_mask = eigenvalues > 1e-8 * eigenvalues[-1]
    coefficients = eigenvectors[:, rank_mask] / np.sqrt(eigenvalues[rank_mask])
    values = gram_matrix @ coefficients
    scale = _RELATIVE_NORM * np.sqrt(vectors.var(0).sum() / values.var(0).sum())
    return NgramComponents(scale * values, weighted_features, scale * coefficients)
