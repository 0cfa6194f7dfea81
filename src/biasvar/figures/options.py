"""A figure's options, from an entry of `figures` or a call of `Results.figure`, read and checked.

Reading a study file imports this module, so Matplotlib is imported only to check a colour, a
style or some mathematics.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from biasvar.errors import Fault, StudyError, at, brief, closest, lowered, some
from biasvar.figures.kinds import KINDS
from biasvar.figures.vocabulary import Facts, can_show, own_words, vocabulary
from biasvar.figures.words import MATHEMATICS, plain

FORMATS = ("png", "svg", "pdf")
SIZES = ("paper", "slide")
OF_AXES = ("xlabel", "ylabel", "xlim", "ylim", "xscale", "yscale")
DRESS = ("title", "caption", *OF_AXES, "size", "labels", "colors")  # what every kind takes
NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}"  # safe as a file's stem, in a link and in LaTeX
# The columns of `selection_summary` that `lines` draws as if they were metrics.
OF_SELECTION: dict[str, Any] = {
    name: {"label": name.replace("_", " "), "source": None, "loss": None, "better": better}
    for name, better in [
        ("regret", "lower"),
        ("optimism", None),
        ("coverage", None),
        ("hit_rate", "higher"),
    ]
}

Scenario = TypeVar("Scenario", bound=Mapping[str, Any])
Limits = tuple[float | None, float | None]


@dataclass(frozen=True)
class Options:
    """docs/figures.md says what each means. Empty is the kind's own choice."""

    model: tuple[str, ...] = ()
    scenario: tuple[str | dict[str, list[Any]], ...] = ()  # labels, or values by axis
    complexities: tuple[Any, ...] = ()
    curves: tuple[str, ...] = ()
    replicate: int = 0
    title: str | None = None
    caption: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    xlim: Limits | None = None
    ylim: Limits | None = None
    xscale: str | None = None
    yscale: str | None = None
    size: str | tuple[float, float] | None = None
    labels: dict[str, str] = field(default_factory=dict)
    colors: dict[str, Any] = field(default_factory=dict)
    y: tuple[str, ...] = ()
    x: str | None = None
    hue: str | None = None
    row: str | None = None
    col: str | None = None


class Entry(NamedTuple):
    """One entry of `figures`."""

    kind: str
    name: str | None
    written: dict[str, Any]  # its options, not yet read


def one_of(name: Any, valid: Iterable[str], what: str) -> str:
    """The valid name that `name` spells. Otherwise the message lists them all."""
    valid = list(valid)
    for option in sorted(valid, key=lambda option: option != name):
        if lowered(option) == lowered(str(name)):
            return option
    right = f"expected one of {some(valid, 60)}" if valid else "there are none here"
    raise StudyError(f"{unknown(name, valid, what)}; {right}")


def unknown(name: Any, valid: Iterable[str], what: str) -> str:
    close = closest(name, valid)
    return f"unknown {what} {brief(name)}" + (f" (did you mean {close!r}?)" if close else "")


def several(value: Any) -> list[Any]:
    """A list as it is, and anything else as a list of one."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return [value]
    if not (values := list(value)):
        raise StudyError("is empty; leave it out for the default")
    return values


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def as_text(value: Any) -> str:
    """As `setting` has it, where a whole number has no decimals."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def matching(wanted: Any, values: Iterable[Any]) -> list[Any]:
    """The values that are `wanted`; failing that, those that it gives to three digits."""
    values = list(values)
    same = [value for value in values if value == wanted or as_text(value) == as_text(wanted)]
    if same or not is_number(wanted):
        return same
    return [v for v in values if is_number(v) and f"{v:.3g}" == f"{float(wanted):.3g}"]


def require_among(wanted: Any, values: Iterable[Any], what: str) -> None:
    values = list(dict.fromkeys(value for value in values if value is not None))
    if not matching(wanted, values):
        shown = dict.fromkeys(f"{v:.3g}" if isinstance(v, float) else v for v in values)
        right = f"expected one of {some(shown, 60)}" if shown else "there are none here"
        raise StudyError(f"no {what} is {plain(wanted, 60, 1)}; {right}")


def read_models(value: Any, facts: Facts) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one_of(name, facts["models"], "model") for name in several(value)))


def read_scenarios(value: Any, facts: Facts) -> tuple[str | dict[str, list[Any]], ...]:
    def read(choice: Any) -> str | dict[str, list[Any]]:
        if not isinstance(choice, Mapping):
            truths = facts["axes"].get("truth", ())
            labels = [case["label"] for case in facts["cases"]]
            if choice not in labels and choice in truths:
                return {"truth": [choice]}
            return one_of(choice, labels, "scenario")
        chosen = {one_of(axis, facts["axes"], "axis"): several(v) for axis, v in choice.items()}
        for axis, values in chosen.items():
            for wanted in values:
                require_among(wanted, facts["axes"][axis], f"scenario's {axis}")
        return chosen

    return tuple(read(choice) for choice in several(value))


def chosen_scenarios(scenarios: list[Scenario], options: Options) -> list[Scenario]:
    chosen = {}
    for choice in options.scenario:
        if isinstance(choice, dict):
            found = scenarios
            for axis, wanted in choice.items():
                values = [scenario["axes"][axis] for scenario in scenarios]
                kept = [value for each in wanted for value in matching(each, values)]
                found = [scenario for scenario in found if scenario["axes"][axis] in kept]
        else:
            found = [scenario for scenario in scenarios if scenario["label"] == choice]
        if not found:
            labels = some((scenario["label"] for scenario in scenarios), 20)
            raise Fault(f"no scenario has all of these values; there are {labels}", "scenario")
        chosen.update({scenario["label"]: scenario for scenario in found})
    return list(chosen.values()) or scenarios


def read_complexities(value: Any, facts: Facts) -> tuple[Any, ...]:
    return tuple(several(value))


def read_metrics(value: Any, facts: Facts) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one_of(name, facts["metrics"], "metric") for name in several(value)))


def read_y(value: Any, facts: Facts) -> tuple[str, ...]:
    return read_metrics(value, {"metrics": [*facts["metrics"], *OF_SELECTION]})


def read_column(value: Any, facts: Facts) -> str:
    """What `lines` may set along x, or tell lines or panels apart by."""
    usual = ("model", "scenario", "metric", "complexity", "selector", "rule")
    columns = {name: name for name in (*usual, *facts["axes"])}
    for names in facts["grids"].values():
        for i, name in enumerate(names):
            column = f"param_{name}" if i else "complexity"
            columns = columns | {column: column, name: columns.get(name, column)}
    return columns[one_of(value, columns, "column")]


def read_replicate(value: Any, facts: Facts) -> int:
    if not (is_number(value) and isinstance(value, Integral) and int(value) >= 0):
        raise StudyError(f"expected a whole number from 0, but got {brief(value)}")
    return int(value)


def read_text(value: Any, facts: Facts) -> str:
    if not (isinstance(value, str) or is_number(value)):
        raise StudyError(f"expected text, but got {brief(value)}")
    for formula in MATHEMATICS.findall(str(value)):
        from matplotlib.mathtext import MathTextParser

        try:
            MathTextParser("path").parse(formula)
        except ValueError as error:
            reason = str(error).strip().splitlines()[-1].partition("  (at")[0]
            advice = "write \\$ for a dollar sign"
            raise StudyError(f"cannot set {formula} as mathematics ({reason}); {advice}") from None
    return str(value)


def read_limits(value: Any, facts: Facts) -> Limits:
    ends = several(value)
    numbers = all(end is None or is_number(end) for end in ends)
    if len(ends) != 2 or not numbers or ends[0] == ends[1]:
        raise StudyError(f"expected two limits, as in [0, 5] or [0, null], but got {brief(value)}")
    return ends[0], ends[1]


def read_size(value: Any, facts: Facts) -> str | tuple[float, float]:
    if isinstance(value, str) and lowered(value) in SIZES:
        return lowered(value)
    inches = several(value)
    if len(inches) != 2 or not all(is_number(side) and 1 <= side <= 50 for side in inches):
        right = "paper, slide, or a width and a height of 1 to 50 inches, as in [6, 4]"
        raise StudyError(f"expected {right}, but got {brief(value)}")
    return inches[0], inches[1]


def read_colour(value: Any, facts: Facts) -> Any:
    from matplotlib.colors import is_color_like

    colour = tuple(value) if isinstance(value, list) else value
    if not is_color_like(colour):
        right = "one of Matplotlib's, such as crimson, C0 or '#0173b2' (in quotes)"
        raise StudyError(f"unknown colour {brief(value)}; expected {right}")
    return colour


def mapping_of(read: Callable[[Any, Facts], Any]) -> Callable[[Any, Facts], dict[str, Any]]:
    def read_mapping(value: Any, facts: Facts) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise StudyError(f"expected a mapping from legend entries, but got {brief(value)}")
        found = {}
        for key, each in value.items():
            with at(str(key)):
                found[str(key)] = read(each, facts)
        return found

    return read_mapping


class Reader(NamedTuple):
    read: Callable[[Any, Facts], Any]
    schema: dict[str, Any]


TEXT = Reader(read_text, {"type": ["string", "number"]})
NAMES = {"type": ["string", "array"], "items": {"type": "string"}}
PAIR = {"type": "array", "minItems": 2, "maxItems": 2, "items": {"type": ["number", "null"]}}
SCALES = ["linear", "log"]
SCALE = Reader(lambda value, _: one_of(value, SCALES, "scale"), {"enum": SCALES})
READERS = {
    "model": Reader(read_models, NAMES),
    "scenario": Reader(read_scenarios, {"type": ["string", "object", "array"]}),
    "complexities": Reader(read_complexities, {"type": ["number", "string", "array"]}),
    "curves": Reader(read_metrics, NAMES),
    "replicate": Reader(read_replicate, {"type": "integer", "minimum": 0}),
    "y": Reader(read_y, NAMES),
    **dict.fromkeys(("x", "hue", "row", "col"), Reader(read_column, {"type": "string"})),
    **dict.fromkeys(("title", "xlabel", "ylabel"), TEXT),
    "caption": Reader(lambda value, _: " ".join(str(value).split()), {"type": "string"}),
    **dict.fromkeys(("xlim", "ylim"), Reader(read_limits, PAIR)),
    **dict.fromkeys(("xscale", "yscale"), SCALE),
    "size": Reader(read_size, {"anyOf": [{"enum": list(SIZES)}, PAIR]}),
    "labels": Reader(mapping_of(read_text), {"type": "object"}),
    "colors": Reader(mapping_of(read_colour), {"type": "object"}),
}


def with_known_keys(
    mapping: dict[str, Any], kind: str, facts: Facts, legend: bool
) -> dict[str, Any]:
    """`labels`, or with `legend` `colors`. Models and metrics get the study's own spelling."""
    names = [*facts["models"], *facts["metrics"]]
    words = [*vocabulary(facts, legend), *OF_SELECTION]
    spelled = {lowered(name): name for name in names}
    found = {}
    for key, value in mapping.items():
        if not can_show(key, words):
            right = some([*own_words(kind, legend), *names], 60)
            other = "any other legend entry" if legend else "any other text of a figure"
            raise StudyError(f"{unknown(key, words, 'key')}; expected one of {right}, or {other}")
        found[key if key in words else spelled.get(lowered(key), key)] = value
    return found


def read_options(kind: str, written: Mapping[str, Any], facts: Facts) -> Options:
    found = {}
    for key, value in written.items():
        with at(str(key)):
            option = one_of(key, (*KINDS[kind].takes, *DRESS), f"option of {kind}")
            if value is not None:
                found[option] = READERS[option].read(value, facts)
            if option in ("labels", "colors") and value is not None:
                found[option] = with_known_keys(found[option], kind, facts, option == "colors")
    for axis in "xy":
        ends = [end for end in found.get(f"{axis}lim", ()) if end is not None]
        if found.get(f"{axis}scale") == "log" and min(ends, default=1) <= 0:
            raise Fault("the limits of a logarithmic axis must be above 0", f"{axis}lim")
    return Options(**found)


def read_entries(figures: Any) -> list[Entry]:
    """The entries of a study's `figures`."""
    entries: list[Entry] = []
    for i, written in enumerate(several(figures) if figures else []):
        with at("figures", i):
            entry = read_entry(written)
            if entry.name and lowered(entry.name) in (lowered(other.name) for other in entries):
                raise Fault(f"another figure is already named {entry.name!r}", "name")
        entries.append(entry)
    return entries


def read_entry(written: Any) -> Entry:
    if not isinstance(written, Mapping):
        return Entry(one_of(written, KINDS, "kind of figure"), None, {})
    options = {lowered(key): value for key, value in written.items()}
    if "kind" not in options:
        raise StudyError(f"a figure needs a kind; expected one of {some(KINDS, 60)}")
    with at("kind"):
        kind = one_of(options.pop("kind"), KINDS, "kind of figure")
    name = options.pop("name", None)
    if name is not None and not re.fullmatch(NAME, str(name)):
        right = "up to 80 letters, digits, _ and -, starting with a letter or a digit"
        raise Fault(f"names the figure's files, so expected {right}, but got {brief(name)}", "name")
    return Entry(kind, None if name is None else str(name), options)


def read_formats(value: Any) -> list[str]:
    if value is None:
        return list(FORMATS)
    return list(dict.fromkeys(one_of(name, FORMATS, "format") for name in several(value)))


def read_style(value: Any, folder: Path) -> Any:
    """A style's file becomes its settings, so that results hold them and an edit is noticed."""
    if not isinstance(value, str) or not (path := folder / Path(value).expanduser()).is_file():
        return value
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise Fault(f"cannot read {path} ({error})", "figure_style") from None
    settings = {}
    for line in lines:
        setting = re.sub(r'("[^"]*")|#.*', r"\1", line)  # a # within quotes starts no comment
        key, _, text = setting.partition(":")
        if key.strip():
            settings[key.strip()] = re.sub(r'^"(.*)"$', r"\1", text.strip())
    return settings


def style_settings(style: Any) -> dict[Any, Any]:
    """Matplotlib's settings under a `figure_style`: a name, or a mapping of them."""
    if not style:
        return {}
    import matplotlib.style

    if not isinstance(style, Mapping):
        name = one_of(style, ["default", *matplotlib.style.available], "style or file")
        return dict(matplotlib.style.library.get(name, {}))
    settings = matplotlib.RcParams()
    for key, value in style.items():
        if key not in matplotlib.rcParams:
            close = closest(key, matplotlib.rcParams)
            guess = f"; did you mean {close!r}?" if close else ""
            raise StudyError(f"Matplotlib has no setting {brief(key)}{guess}")
        try:
            settings[key] = value
        except ValueError as error:
            raise StudyError(str(error)) from None
    return dict(settings)


def figure_schema() -> dict[str, Any]:
    """The JSON Schema of one entry of `figures`."""
    kind = {"enum": list(KINDS)}
    options = {name: reader.schema for name, reader in READERS.items()}
    entry = {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": kind, "name": {"type": "string", "pattern": f"^{NAME}$"}, **options},
        "additionalProperties": False,
    }
    return {"anyOf": [kind, entry]}
