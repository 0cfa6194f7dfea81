"""Matplotlib's settings for a figure: ours, under the user's own, under the study's style."""

import os
import re
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler

from biasvar.figures import style
from biasvar.figures.options import style_settings

Settings = dict[Any, Any]

# The sizes of text in points, when `font.size` is `style.POINTS`. They grow with it.
TEXT = {
    "axes.titlesize": 9,
    "axes.labelsize": 8.5,
    "figure.labelsize": 8.5,
    "figure.titlesize": 10,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
}
# After seaborn's `ticks` style in its `paper` context, which would take a second to import.
OURS: Settings = {
    "font.size": style.POINTS,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), style.INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), style.INK),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 3),
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=style.COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # a set height spares a search for one in every draw
    "grid.color": "#cccccc",
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.4,
    "lines.markersize": 4,
    "lines.solid_capstyle": "round",
    "patch.linewidth": 0.8,
    "text.hinting": "no_hinting",  # so that one layout fits every format and resolution
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "ps.fonttype": 42,  # a PDF also reads this, and would otherwise embed a font in several parts
    "svg.fonttype": "none",
    "svg.hashsalt": "biasvar",
}
# Names stay as they were typed, and the layout is solved once.
FIXED: Settings = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
SLIM = "Biasvar Sans"
# Latin, Greek, Cyrillic, punctuation, superscripts, arrows and the commonest signs.
LETTERS = " -ſΑ-ωА-яᵀ‐-…⁰-ₜ←-↓−√∞≤≥"


def settings(figure_style: Any, own_axes: bool = False) -> Settings:
    """What to lay over `rcParams`. Of ours, only what the user has left at Matplotlib's default.

    The user's `own_axes` have their look already, and only get our colours.
    """
    now, default = matplotlib.rcParams, matplotlib.rcParamsDefault
    styled = style_settings(figure_style)

    def unset(ours: Settings) -> Settings:
        return {key: value for key, value in ours.items() if now[key] == default[key]}

    if own_axes:
        return unset({"axes.prop_cycle": OURS["axes.prop_cycle"]}) | FIXED
    points = (unset(OURS) | styled).get("font.size", now["font.size"])
    sizes = {key: size * points / style.POINTS for key, size in TEXT.items()}
    return unset(OURS | sizes) | styled | FIXED


def slim_font(chosen: Settings, text: str) -> Settings:
    """A small part of DejaVu Sans, if that has all of this text and no other font was chosen.

    A PDF embeds the letters that it uses, and cutting them from the whole font takes longer than
    drawing the figure.
    """
    if "font.family" in chosen or "font.sans-serif" in chosen:
        return {}
    return {"font.family": [registered_slim_font()]} if re.fullmatch(f"[{LETTERS}]*", text) else {}


def name_whole_font(svg: Path) -> None:
    """An SVG holds no font, so it must name those that its reader has."""
    text = svg.read_text(encoding="utf-8")
    svg.write_text(text.replace(f"'{SLIM}'", "'DejaVu Sans', sans-serif"), encoding="utf-8")


@cache
def registered_slim_font() -> str:
    for face in ("DejaVuSans", "DejaVuSans-Bold"):
        path = Path(matplotlib.get_cachedir(), f"biasvar-{face}-{zlib.crc32(LETTERS.encode())}.ttf")
        if not path.exists():
            cut_font(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{face}.ttf"), path)
        fontManager.addfont(path)
    return SLIM


def cut_font(source: Path, target: Path) -> None:
    from fontTools import subset

    options = subset.Options(legacy_kern=True, hinting=False, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(re.findall(f"[{LETTERS}]", "".join(map(chr, range(0x2300))))))
    with subset.load_font(source, options) as font:
        subsetter.subset(font)
        for record in font["name"].names:
            name = record.toUnicode().replace("DejaVu", "Biasvar")
            record.string = name if record.nameID else record.string  # 0 is the copyright
        partial = target.with_suffix(f".{os.getpid()}")  # another job may be making it too
        font.save(partial)
    partial.replace(target)
