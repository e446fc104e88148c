"""Column names as people write them, and the units in them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache


def _spellings(factors: dict[str, float]) -> dict[str, float]:
    return {word: factor for words, factor in factors.items() for word in words.split()}


# For each kind of quantity, what one of each unit is in the first.
QUANTITIES = (
    _spellings(
        {"m meter meters metre metres": 1, "km": 1e3, "cm": 0.01, "mm": 1e-3, "ft feet foot": 0.3048}
        | {"in inch inches": 0.0254, "yd yards": 0.9144, "mi miles": 1609.344, "nm nmi": 1852}
    ),
    _spellings({"mps ms": 1, "kmh kph": 1 / 3.6, "kt kts kn knots": 1852 / 3600, "mph": 0.44704}),
    _spellings({"s sec secs seconds": 1, "ms": 1e-3, "min minutes": 60}),
    _spellings({"deg degree degrees": 1, "rad radians": 180 / math.pi}),
    _spellings({"kg": 1, "g grams": 1e-3, "lb lbs": 0.45359237}),
    _spellings({"m2": 1, "cm2": 1e-4}),
    _spellings({"px pixel pixels": 1}),
    _spellings({"hz": 1}),
)
UNITS = frozenset(unit for quantity in QUANTITIES for unit in quantity)


def words(text: str) -> list[str]:
    """`HeightAGL (ft)` and `height a.g.l. in ft` both start with height, agl."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)).casefold()
    text = re.sub(r"(?<=\b[a-z])\.(?=[a-z]\b)", "", text)
    spaced = " ".join(re.findall(r"[^\W_]+", text))
    return re.sub(r"\bm s\b", "mps", re.sub(r"\bkm h\b", "kmh", spaced)).split()


def key(text: str) -> str:
    """What is left of a name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=4096)
def split_unit(header: str) -> tuple[str, str | None]:
    """The header's key without its unit, and that unit."""
    parts = words(header)
    for at in range(len(parts) - 1, 0, -1):
        if parts[at] in UNITS and (parts[at] != "in" or at == len(parts) - 1):
            before = parts[: at - 1] if parts[at - 1] == "in" else parts[:at]
            return "".join(before + parts[at + 1 :]), parts[at]
    return "".join(parts), None


def find_column(columns: Sequence[str], aliases: Iterable[str]) -> str | None:
    """The column that the earliest alias names. A column matches in any unit, the alias's own first."""
    for alias in aliases:
        for spelling in (str, key, lambda name: split_unit(name)[0]):
            wanted = spelling(alias)
            if found := next((column for column in columns if spelling(column) == wanted), None):
                return found
    return None


def factors_to(unit: str) -> dict[str, float]:
    """What to multiply by to reach `unit`, for each unit of the same quantity."""
    unit = "".join(words(unit))
    quantity = next(quantity for quantity in QUANTITIES if unit in quantity)
    return {name: factor / quantity[unit] for name, factor in quantity.items()}


def says_utc(header: str) -> bool:
    return bool(re.search(r"(^|[^a-z])(utc|gmt|zulu)|(utc|gmt)($|[^a-z])", header.casefold()))
