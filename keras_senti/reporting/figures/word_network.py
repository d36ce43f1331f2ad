"""The word co-occurrence network."""

import math
from itertools import cycle

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import make_panel_key
from keras_senti.reporting.statistics.cooccurrence import CooccurrenceResult

_COMMUNITY_COLORS = ["#a9d2f0", "#f7d27a", "#e6e9ec", "#e8a9a0", "#9fd6c0", "#cdb9e3"]
_CELL_WIDTH = 0.8  # inches
_CELLS_PER_NODE = 2.2


def draw_word_network(figure: Figure, result: CooccurrenceResult) -> None:
    graph = nx.from_pandas_edgelist(result.edges, edge_attr="jaccard")
    column_count = int(figure.get_figwidth() / _CELL_WIDTH)
    row_count = math.ceil(_CELLS_PER_NODE * len(graph) / column_count)
    figure.set_figheight(max(2.5, row_count * (0.3 if canvas.is_narrow(figure) else 0.6)))
    positions = _compute_positions(graph, column_count, row_count)
    axes = figure.subplots()
    axes.set(xlim=(-0.7, column_count + 0.2), ylim=(-0.6, row_count - 0.4))
    axes.set_axis_off()

    nodes = np.array(list(positions.values()))
    curves = [
        _compute_curve(positions[source], positions[target], nodes)
        for source, target in zip(result.edges["source"], result.edges["target"], strict=True)
    ]
    line_widths = 0.4 + 3 * result.edges["jaccard"] / result.edges["jaccard"].max()
    axes.add_collection(LineCollection(curves, linewidths=line_widths, colors="#9aa4ae"), autolim=False)
    post_counts = result.words.set_index("word")["posts"]
    communities = nx.community.greedy_modularity_communities(graph, weight="jaccard")
    colors = {word: color for words, color in zip(communities, cycle(_COMMUNITY_COLORS)) for word in words}
    for word, (x, y) in positions.items():
        size = 7.5 + (2 if canvas.is_narrow(figure) else 5) * math.sqrt(post_counts[word] / post_counts.max())
        box = {"boxstyle": "round,pad=0.3", "facecolor": colors[word], "edgecolor": "white"}
        axes.text(
            x,
            y,
            canvas.truncate_text(word, 8),
            size=size,
            ha="center",
            va="center",
            bbox=box,
            in_layout=False,
        )
    canvas.add_hover_regions(
        axes,
        [(x - 0.4, y - 0.3, x + 0.4, y + 0.3) for x, y in positions.values()],
        [f"{word} · n = {post_counts[word]:,}" for word in positions],
        [make_panel_key("term", word) for word in positions],
    )


def _compute_curve(start: np.ndarray, end: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return the points of an edge, bent as little as possible while passing behind the fewest `nodes`."""
    direction, steps = end - start, np.linspace(0, 1, 16)[:, None]
    normal = np.array([-direction[1], direction[0]]) / np.hypot(*direction)
    curves = [
        start + steps * direction + bend * normal * steps * (1 - steps) for bend in (0, 0.8, -0.8, 1.6, -1.6)
    ]
    return min(curves, key=lambda curve: (cdist(curve, nodes).min(axis=0) < 0.3).sum())


def _compute_positions(graph: nx.Graph, column_count: int, row_count: int) -> dict[str, np.ndarray]:
    """Return a Kamada-Kawai layout snapped to a staggered grid, so that no two labels overlap."""
    distances = dict(nx.all_pairs_shortest_path_length(graph))
    component_distance = max(max(lengths.values()) for lengths in distances.values()) + 1
    distances = {
        word: dict.fromkeys(graph, component_distance) | lengths for word, lengths in distances.items()
    }
    points = np.array(list(nx.kamada_kawai_layout(graph, distances).values()))
    points = points @ np.linalg.svd(points, full_matrices=False).Vh.T  # the principal axis becomes x
    points = points if column_count >= row_count else points[:, ::-1]
    points = (
        (points - points.min(axis=0))
        / np.ptp(points, axis=0).clip(min=1e-9)
        * [column_count - 0.5, row_count - 1]
    )
    cells = np.array([(x + y % 2 / 2, y) for y in range(row_count) for x in range(column_count)])
    _, cell_indices = linear_sum_assignment(cdist(points, cells, "sqeuclidean"))
    return dict(zip(graph, cells[cell_indices], strict=True))
