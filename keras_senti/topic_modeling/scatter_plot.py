"""A t-SNE plot of the posts, colored by topic."""

from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.manifold import TSNE

from keras_senti.plotting import canvas
from keras_senti.topic_modeling.methods import Clustering

_MAX_POINTS = 1_000


def render_scatter_plot(clustering: Clustering, topic_names: Sequence[str], seed: int) -> bytes:
    """Return the plot as SVG, which renders without a Chinese font on this machine."""
    cluster_ids, features = (values[:_MAX_POINTS] for values in clustering)  # the posts are shuffled
    if sparse.issparse(features):
        features = TruncatedSVD(min(50, min(features.shape) - 1), random_state=seed).fit_transform(features)
    tsne = TSNE(perplexity=min(30, len(cluster_ids) / 4), max_iter=500, init="random", random_state=seed)
    points = tsne.fit_transform(features)
    color_pairs = matplotlib.color_sequences["tab20"]
    colors = color_pairs[::2] + color_pairs[1::2]  # saturated colors first

    def draw_points(figure: Figure) -> None:
        figure.set_figheight(max(5, 0.22 * len(topic_names)))
        axes = figure.subplots()
        for index, name in enumerate(topic_names):
            x, y = points[cluster_ids == index].T
            axes.scatter(
                x, y, 9, color=colors[index % len(colors)], linewidths=0, label=f"{index + 1} {name}"
            )
            if len(x):
                style = {"size": 12, "weight": "bold", "ha": "center", "va": "center"}
                axes.text(np.median(x), np.median(y), str(index + 1), style)
        axes.set_axis_off()
        figure.legend(loc="outside right center", markerscale=2)

    return canvas.render_file(draw_points, "svg")
