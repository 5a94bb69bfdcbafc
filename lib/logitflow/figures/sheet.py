"""A sheet to draw on, with the shared style. Layouts are fixed: measuring text is slow."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from PIL import Image

from logitflow.names import shorten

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
_FALLBACK_FONTS = (
    "notosanscjk-regular",
    "sourcehansans",
    "wqy",
    "pingfang",
    "msyh",
    "simhei",
    "unicode",
    "fallback",
)

# Matplotlib's settings and caches are process-wide, and jobs share the process.
_DRAWING = threading.Lock()
# Without a font for a name's script there is nothing better to draw, and nothing to say per glyph.
warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")


@cache
def _font_with(character: str) -> str | None:
    for path in _font_files():
        with suppress(RuntimeError, OSError):
            font = font_manager.get_font(path)
            if font.get_char_index(ord(character)) and font.scalable:
                _register(str(path))
                return font.family_name
    return None


@cache
def _font_files() -> list[str]:
    """Matplotlib's list of fonts dates from its first run, so look at those installed now."""

    def rank(path: str) -> tuple[bool, str]:
        return not any(word in Path(path).name.lower() for word in _FALLBACK_FONTS), path

    return [font_manager.findfont("DejaVu Sans"), *sorted(font_manager.findSystemFonts(), key=rank)]


_register = cache(font_manager.fontManager.addfont)


def _families(words: Iterable[str]) -> list[str]:
    unusual = sorted({character for word in words for character in word if not character.isascii()})
    return list(dict.fromkeys(["DejaVu Sans", *filter(None, map(_font_with, unusual))]))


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
        self.text(left + width / 2, bottom - 0.42, shorten(x, int(width * 13)), ha="center")
        self.text(
            left - 0.66, bottom + height / 2, shorten(y, int(height * 13)), va="center", rotation=90
        )
        return axes

    def text(self, left: float, bottom: float, words: str, **style: Any) -> None:
        if words:
            self.figure.text(left / self.width, bottom / self.height, words, **style)

    def box(self, left: float, bottom: float, width: float, height: float, **style: Any) -> None:
        inches = self.figure.dpi_scale_trans
        self.figure.add_artist(Rectangle((left, bottom), width, height, transform=inches, **style))

    def heading(self, title: str, detail: str = "") -> None:
        self.text(
            0.14, self.height - 0.27, shorten(title, int(self.width * 10)), size=11, weight="bold"
        )
        self.text(
            0.14, self.height - 0.47, shorten(detail, int(self.width * 15.5)), size=8.5, color=GREY
        )

    def legend(self, entries: Sequence[tuple[Artist, str]], columns: int = 4, **style: Any) -> None:
        """Below the axes, so that it never covers data."""
        handles, labels = [each[0] for each in entries], [shorten(each[1], 26) for each in entries]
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
    _with_palette(image).save(path, "PNG", dpi=(DPI, DPI))


def _with_palette(image: Image.Image) -> Image.Image:
    """A third of the bytes, which is what keeps a report small enough to send. The flat colours
    stay exact; only the soft edges of lines and letters are rounded."""
    counts: Any = image.getcolors(image.width * image.height)
    flat = np.array([colour for count, colour in sorted(counts, reverse=True)[:24] if count > 1500])
    edges = np.array(image.quantize(232, Image.Quantize.FASTOCTREE).getpalette()).reshape(-1, 3)
    apart = np.abs(edges[:, None] - flat).max(axis=2).min(axis=1) > 8
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.vstack([flat, edges[apart]]).ravel().tolist())
    return image.quantize(palette=palette, dither=Image.Dither.NONE)


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
