"""Figures in one style, each as SVG for the page and PDF for a paper."""

import io
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import matplotlib
import matplotlib.figure

Canvas = matplotlib.figure.Figure

# Okabe and Ito's, which colour-blind readers can tell apart. Markers do the same in grey print.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#999999")
MARKERS = "osD^vPX*"
GREY = "#8a919c"
_DRAWING = threading.Lock()  # matplotlib's style is global, and two runs may end together


@dataclass(frozen=True)
class Figure:
    name: str  # of its .pdf file
    caption: str
    svg: bytes
    pdf: bytes


def series(place: int) -> dict[str, str]:
    """The colour and marker of the n-th series, as keywords for `plot`."""
    return {"color": COLORS[place % len(COLORS)], "marker": MARKERS[place % len(MARKERS)]}


def draw(
    name: str, caption: str, inches: tuple[float, float], paint: Callable[[Canvas], None]
) -> Figure:
    """Call `paint` on an empty figure. The same data gives the same bytes."""
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "font.size": 9,
                "axes.titlesize": 9,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.edgecolor": GREY,
                "axes.axisbelow": True,
                "grid.color": "#e6e8ec",
                "legend.frameon": False,
                "lines.markersize": 4.5,
                "text.parse_math": False,  # a label's $ is a dollar
                "svg.fonttype": "none",  # the browser draws the text, in any script
                "svg.hashsalt": name,
                "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
            }
        )
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas = Canvas(figsize=inches)
        paint(canvas)
        svg, pdf = io.BytesIO(), io.BytesIO()
        canvas.savefig(svg, format="svg", metadata={"Date": None})
        canvas.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Figure(name, caption, svg.getvalue(), pdf.getvalue())
