"""The most frequent words, and the network of their co-occurrence in posts."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd

from keras_senti.reporting.context import ReportContext

_MAX_WORDS, _MAX_NODES, _MIN_WORDS = 60, 36, 10
_EDGES_PER_NODE = 1.4


@dataclass(frozen=True)
class CooccurrenceResult:
    """The data of the word cloud and of the network.

    Attributes:
        words: Each `word` and the number of `posts` that contain it, in descending order.
        edges: The words `source` and `target`, the `posts` that contain both, and their `jaccard` index.
    """

    words: pd.DataFrame
    edges: pd.DataFrame


def compute_cooccurrence(context: ReportContext) -> CooccurrenceResult | None:
    index = context.post_index
    columns = np.argsort(-index.term_counts, kind="stable")
    columns = columns[~index.hashtag_mask[columns]][:_MAX_WORDS]
    if len(columns) < _MIN_WORDS:
        return None
    matrix, counts = index.matrix[:, columns], index.term_counts[columns]
    words = pd.DataFrame({"word": index.terms[columns], "posts": counts})

    joint_counts = np.triu((matrix.T @ matrix).toarray()[:_MAX_NODES, :_MAX_NODES], k=1)
    sources, targets = joint_counts.nonzero()
    post_counts = joint_counts[sources, targets]
    edges = pd.DataFrame(
        {
            "source": index.terms[columns[sources]],
            "target": index.terms[columns[targets]],
            "posts": post_counts,
            "jaccard": post_counts / (counts[sources] + counts[targets] - post_counts),
        }
    ).sort_values("jaccard", ascending=False, kind="stable", ignore_index=True)
    # The strongest edges, and a spanning forest so that frequent words with weaker links stay connected.
    forest = nx.maximum_spanning_tree(nx.from_pandas_edgelist(edges, edge_attr="jaccard"), weight="jaccard")
    keep_mask = edges.index < _EDGES_PER_NODE * len(forest)
    keep_mask |= np.fromiter(map(forest.has_edge, edges["source"], edges["target"], strict=True), bool)
    return CooccurrenceResult(words, edges[keep_mask].reset_index(drop=True))
