"""The traits that tell birds apart, and the ranges, words and units in which people give them."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from app.errors import BadInput

Range = tuple[float, float]

LONE_FIGURE_SPREAD = 0.1  # a figure without a range is taken as good to a tenth
MAX_VALUE_CHARS = 100
UNIT_LABELS = {"kmh": "km/h", "ms": "m/s", "hz": "Hz", "bpm": "/min", "m2": "m²", "ft2": "ft²"}


@dataclass(frozen=True)
class Value:
    """One or more ranges, any of which may hold. A range's middle is its mean and half its width its deviation."""

    ranges: tuple[Range, ...]
    words: str = ""  # what the ranges stand for, when they were given in words

    @classmethod
    def between(cls, low: float, high: float) -> "Value":
        return cls(((low, high),))

    @property
    def extent(self) -> Range:
        return min(low for low, _ in self.ranges), max(high for _, high in self.ranges)

    def __str__(self) -> str:
        return self.words or "|".join(f"{low:.4g}..{high:.4g}" for low, high in self.ranges)


@dataclass(frozen=True)
class Trait:
    stem: str
    label: str
    limits: Range  # wider than any bird, so that only a slip or a wrong unit falls outside
    units: Mapping[str, float] = field(default_factory=dict)  # the first is ours; the others in terms of it
    words: Mapping[str, Range] = field(default_factory=dict)
    field_error: float | None = None  # the relative error that a careful observer reaches, if anyone can judge it
    behaviour: bool = False
    logarithmic: bool = False  # its errors multiply

    @property
    def unit(self) -> str:
        return next(iter(self.units), "")

    @property
    def unit_label(self) -> str:
        return UNIT_LABELS.get(self.unit, self.unit)

    @property
    def name(self) -> str:
        return f"{self.stem}_{self.unit}" if self.units else self.stem

    def describe(self, value: Value, unit: str = "") -> str:
        """The value for people to read, in `unit` or else ours."""
        if value.words:
            return value.words.replace("..", " to ").replace("|", ", ")
        unit = unit or self.unit
        factor = self.units.get(unit, 1)
        spans = " or ".join("–".join(f"{float(f'{end / factor:.3g}'):g}" for end in span) for span in value.ranges)
        return f"{spans} {UNIT_LABELS.get(unit, unit)}".strip()


_LENGTHS = {"cm": 1, "m": 100, "mm": 0.1, "in": 2.54, "ft": 30.48}
_SPEEDS = {"kmh": 1, "ms": 3.6, "mph": 1.609344, "kt": 1.852}

# The words for size, wingbeat and speed are ours.
LENGTH = Trait(
    "length", "Length", (1, 400), _LENGTHS, field_error=0.15,
    words={"sparrow": (12, 18), "starling": (18, 27), "pigeon": (28, 42), "crow": (40, 56), "goose": (65, 100)},
)  # fmt: skip
WINGSPAN = Trait(
    "wingspan", "Wingspan", (3, 600), _LENGTHS, field_error=0.15,
    words={
        "sparrow": (20, 30), "starling": (32, 46), "pigeon": (58, 80), "crow": (80, 105), "buzzard": (108, 145),
        "goose": (135, 180), "eagle": (180, 250),
    },
)  # fmt: skip
WINGBEAT = Trait(
    "wingbeat", "Wingbeat", (0.1, 100), {"hz": 1, "bpm": 1 / 60}, field_error=0.15,
    words={"slow": (2, 3.5), "steady": (3.5, 5.5), "quick": (5.5, 9), "whirring": (9, 20)},
)  # fmt: skip
SPEED = Trait(
    "speed", "Speed", (0, 400), _SPEEDS, field_error=0.25,
    words={"slow": (20, 42), "moderate": (40, 62), "fast": (60, 90)},
)  # fmt: skip
WING_AREA = Trait("wing_area", "Wing area", (0.0001, 10), {"m2": 1, "ft2": 0.09290304}, logarithmic=True)

# The paper's Tables 1 to 3, as the ranges that its Table 4 makes of them. It has no night: ours lies beyond evening.
DARKNESS = Trait(
    "darkness", "Plumage", (0, 2.88), field_error=0,
    words={
        "white": (0, 0.23), "pale": (0.24, 0.71), "mixed": (0.72, 1.31), "dark": (1.32, 2.26), "black": (2.27, 2.88),
    },
)  # fmt: skip
NIGHT = (-1.9, -0.48)
ACTIVITY = Trait(
    "activity", "Time of day", (0, 2.88), behaviour=True,
    words={"morning": (1.91, 2.86), "day": (0.48, 1.9), "evening": (0, 0.47), "night": NIGHT},
)  # fmt: skip
FLOCKING = Trait(
    "flocking", "Flocking", (0, 2.88), field_error=0, behaviour=True,
    words={"alone": (0, 1.42), "flock": (1.43, 2.86)},
)  # fmt: skip

TRAITS = {t.name: t for t in (LENGTH, WINGSPAN, WINGBEAT, SPEED, WING_AREA, DARKNESS, ACTIVITY, FLOCKING)}
Traits = Mapping[str, Value]
"""Values by trait name. A trait that is not known is absent."""

_PAPER_WORDS = {
    "absolutelyblack": "black", "ratherblack": "dark", "undefined": "mixed", "rathernonblack": "pale",
    "nonblack": "white", "daytime": "day", "individual": "alone",
}  # fmt: skip
_UNIT_SPELLINGS = {"kph": "kmh", "mps": "ms", "knots": "kt", "kts": "kt", "kn": "kt", "inches": "in", "feet": "ft"}
_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"
_FIGURES = re.compile(rf"{_NUMBER}(?:\s*(?:\.\.|-|–|to)\s*{_NUMBER})?\s*([a-z][a-z/²2]*)?")


def find_trait(name: str) -> tuple[Trait, str] | None:
    """The trait and unit that a name such as `speed_kt` or `Wingspan (in)` stands for. The unit may be empty."""
    spelling = _squeezed(name)
    for trait in TRAITS.values():
        for stem in (_squeezed(trait.stem), _squeezed(trait.label)):
            unit = _unit(spelling.removeprefix(stem))
            if spelling.startswith(stem) and (not unit or unit in trait.units):
                return trait, unit
    return None


def trait_named(name: str) -> tuple[Trait, str]:
    if found := find_trait(name):
        return found
    known = ", ".join(f"{t.stem}_{'|'.join(t.units)}" if t.units else t.stem for t in TRAITS.values())
    raise BadInput(f"{name[:40]!r} is not a trait. Choose from {known}.")


def parse_traits(texts: Iterable[tuple[str, str]]) -> dict[str, Value]:
    """Traits from pairs such as `("wingspan_in", "30..34")` and `("darkness", "pale")`. Blank values are left out."""
    traits: dict[str, Value] = {}
    for name, text in texts:
        trait, unit = trait_named(name)
        if not text.strip():
            continue
        if trait.name in traits:
            raise BadInput(f"{trait.label} is given twice.")
        traits[trait.name] = parse_value(trait, text, unit)
    return traits


def parse_value(trait: Trait, text: str, unit: str = "") -> Value:
    """Reads `80..90`, `85`, `30-34 in`, `pale`, `pale..dark` (all between) and `morning|night` (either)."""
    text = text.strip().casefold()
    if len(text) > MAX_VALUE_CHARS:
        raise BadInput(f"{trait.label}: a value has at most {MAX_VALUE_CHARS} characters.")
    if figures := _FIGURES.fullmatch(text):
        return _from_figures(trait, figures, unit)
    spans = [[_word(trait, word) for word in part.split("..")] for part in re.split(r"[|,;]", text)]
    if trait.behaviour:  # habits do not blend: morning..evening is each period in turn
        order = list(trait.words)
        ends = [sorted(map(order.index, span)) for span in spans]
        spans = [[word] for n, word in enumerate(order) if any(end[0] <= n <= end[-1] for end in ends)]
    ranges = tuple(Value(tuple(trait.words[word] for word in span)).extent for span in spans)
    return Value(ranges, "|".join("..".join(span) for span in spans))


def _from_figures(trait: Trait, figures: re.Match[str], unit: str) -> Value:
    unit = _unit(_squeezed(figures[3] or "")) or unit or ("hz" if trait is WINGBEAT else "")
    if (unit or trait.units) and unit not in trait.units:
        choice = f"one of the units {', '.join(trait.units)}" if trait.units else "no unit"
        raise BadInput(f"{trait.label}: {figures[0]!r} needs {choice}.")
    ends = (figures[1], figures[2] or figures[1])
    low, high = sorted(float(end.replace(",", ".")) * trait.units.get(unit, 1) for end in ends)
    least, most = trait.limits
    if not (least <= low and high <= most) or (trait.units and high == 0):
        limits = f"{least:g} to {most:g} {trait.unit}".strip()
        raise BadInput(f"{trait.label}: {figures[0]!r} lies outside {limits}. Check the figure and its unit.")
    if not math.isclose(low, high, rel_tol=1e-3):
        return Value.between(low, high)
    if trait.units:
        return Value.between(max(low * (1 - LONE_FIGURE_SPREAD), least), min(high * (1 + LONE_FIGURE_SPREAD), most))
    return Value.between(*min(trait.words.values(), key=lambda band: max(band[0] - low, low - band[1])))


def _word(trait: Trait, text: str) -> str:
    word = _PAPER_WORDS.get(_squeezed(text), _squeezed(text))
    if word not in trait.words:
        words = f", or one of {', '.join(trait.words)}" if trait.words else ""
        raise BadInput(f"{trait.label}: {text.strip()!r} is not understood. Give a range as LOW..HIGH{words}.")
    return word


def _unit(spelling: str) -> str:
    return _UNIT_SPELLINGS.get(spelling, spelling)


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold().replace("²", "2"))
