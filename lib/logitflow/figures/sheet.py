"""A sheet to draw on, with the shared style. Layouts are fixed: measuring text is slow."""

import logging
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from logitflow.figures.labels import fitted, fitted_apart, width_of

DPI = 150
POSITIVE, NEGATIVE, INK, GREY = "#0b5d9e", "#d9650a", "#1a1a1a", "#6f6f6f"
LINE_STYLES = ("solid", (0, (4, 3)), (0, (1, 2)))

_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.parse_math": False,  # a column named $x$ stays text
    "text.hinting": "no_hinting",  # it takes a third of the time and shows little at this size
    "axes.titley": 1.0,  # a set position is not measured
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.limits": (-4, 6),
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}
# Families that have the scripts which DejaVu Sans lacks, on Linux and macOS.
_FALLBACK_FONTS = re.compile(
    r"Noto Sans|Source Han Sans|WenQuanYi|Droid Sans|Lohit|PingFang|Hiragino Sans|Arial Unicode"
    r"|Microsoft YaHei|SimHei"
)

# Matplotlib's settings and caches are process-wide, and jobs share the process.
_DRAWING = threading.Lock()
# Without a font for a name's script there is nothing better to draw, and nothing to say per glyph.
warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # nor if one has no bold


@cache
def _fallback_families() -> list[str]:
    fonts = font_manager.fontManager
    fonts.ttflist = font_manager.FontManager().ttflist  # its saved list dates from its first run
    return sorted(filter(_FALLBACK_FONTS.match, fonts.get_font_names()))


def _families(words: Iterable[str]) -> list[str]:
    """Matplotlib takes each character from the first family that has it."""
    usual = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    suffices = all(usual.get_char_index(ord(each)) for each in "".join(words) if not each.isascii())
    return ["DejaVu Sans", *([] if suffices else _fallback_families())]


class Sheet:
    """Positions and sizes are in inches."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure((width, height), DPI)

    def axes(
        self, left: float, bottom: float, width: float, height: float, x: str = "", y: str = ""
    ) -> Axes:
        axes = self.figure.add_axes(
            (left / self.width, bottom / self.height, width / self.width, height / self.height)
        )
        for axis, length in ((axes.xaxis, width), (axes.yaxis, height)):
            axis.set_label_coords(0, 0)
            axis.set_major_locator(
                MaxNLocator(max(4, min(6, int(length * 2.3))), steps=[1, 2, 5, 10], min_n_ticks=3)
            )
        if x and y and x != y:
            x, y = fitted_apart([x, y], int(min(width, height) * 13))
        self.text(left + width / 2, bottom - 0.42, fitted(x, int(width * 13)), ha="center")
        self.text(
            left - 0.66, bottom + height / 2, fitted(y, int(height * 13)), va="center", rotation=90
        )
        return axes

    def text(self, left: float, bottom: float, words: str, **style: Any) -> None:
        if words:
            self.figure.text(left / self.width, bottom / self.height, words, **style)

    def colour_bar(self, box: Sequence[float], shades: Any, title: str) -> None:
        """Equal bands from 0 to 1, in the box (left, bottom, width, height)."""
        axes = self.figure.add_axes(tuple(np.divide(box, (self.width, self.height) * 2)))
        scale = ScalarMappable(Normalize(0, 1), ListedColormap(shades))
        self.figure.colorbar(scale, axes, ticks=[0, 0.5, 1], format="%g", label=title)

    def heading(self, title: str, detail: str = "") -> None:
        self.text(
            0.14, self.height - 0.27, fitted(title, int(self.width * 10)), size=11, weight="bold"
        )
        self.text(
            0.14, self.height - 0.47, fitted(detail, int(self.width * 15.5)), size=8.5, color=GREY
        )

    def legend(self, entries: Sequence[tuple[Artist, str]], room: int = 0, **style: Any) -> None:
        """In one line below the axes, so that it never covers data; with `room`, in a column."""
        handles, names = [each[0] for each in entries], [each[1] for each in entries]
        columns = 1 if room else len(names)
        if not room:
            widths, line = list(map(width_of, names)), self.width * 15.5 - 6 * len(names)
            fitting = (most for most in range(70, 8, -1) if np.minimum(widths, most).sum() <= line)
            room = next(fitting, 8)
        labels = fitted_apart(names, room)
        style = {"loc": "lower center", "columnspacing": 1.3, "handletextpad": 0.5, **style}
        self.figure.legend(handles, labels, ncols=columns, **style)


@contextmanager
def sheet(path: Path, width: float, height: float, words: Iterable[str]) -> Iterator[Sheet]:
    """Draw within the block; the PNG is written at its end. `words` are the user's names on it."""
    with _DRAWING, matplotlib.rc_context():
        matplotlib.rcdefaults()  # a user's matplotlibrc must not change the bytes
        matplotlib.rcParams.update({**_STYLE, "font.family": _families(words)})
        page = Sheet(width, height)
        yield page
        canvas = FigureCanvasAgg(page.figure)
        canvas.draw()
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")
    # A palette takes a third of the bytes, which keeps a report small enough to send. The octree is
    # four times as fast as the median cut, but merges pale shades with white.
    drawn = (each for axes in page.figure.axes for each in axes.collections)
    is_shaded = any(isinstance(each, ContourSet | PolyCollection) for each in drawn)
    method = Image.Quantize.MEDIANCUT if is_shaded else Image.Quantize.FASTOCTREE
    image = image.quantize(method=method)
    # The octree averages the paper's white with its neighbours.
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    palette[np.asarray(image)[0, 0]] = 255
    image.putpalette(palette.ravel().tolist())
    image.save(path, "PNG", dpi=(DPI, DPI))


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
