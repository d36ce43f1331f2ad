import numpy as np
import pytest
from matplotlib.colors import to_rgb
from scipy.spatial.distance import pdist

from keras_senti.plotting.palette import get_label_colors

# Both act on linear sRGB. The simulation is that of Machado, Oliveira and Fernandes (2009), at full severity.
DEUTERANOPIA = np.array([[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]])
RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def convert_to_lab(linear_rgb):
    xyz = linear_rgb.clip(0, 1) @ RGB_TO_XYZ.T / RGB_TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize(
    "labels",
    [
        ["negative", "neutral", "positive"],
        ["angry", "fear", "happy", "neutral", "sad", "surprise"],
        list("uvwxyz"),
    ],
)
def test_colors_differ_in_grayscale_and_with_deuteranopia(labels):
    rgb = np.array(list(map(to_rgb, get_label_colors(labels).values())))
    linear_rgb = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    assert pdist(convert_to_lab(linear_rgb)[:, :1]).min() >= 12
    assert pdist(convert_to_lab(linear_rgb @ DEUTERANOPIA.T)).min() >= 25
