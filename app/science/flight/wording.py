"""Each feature in plain words."""

from dataclasses import dataclass

from app.science.flight.paper_features import BAND_EDGES_M, BINS, RATE_LIMITS_RAD_S

SHARE = "share"  # as a unit: shown in per cent
TIME = "time"  # a track's length tells a model how far to trust the rest, but is no evidence itself


@dataclass(frozen=True)
class Wording:
    topic: str  # features of one topic say much the same, so an explanation gives only one of them
    words: str
    unit: str

    def amount(self, value: float) -> str:
        if self.unit == SHARE:
            return f"{value:.0%}"
        number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{3 if abs(value) >= 10 else 2}g}"
        return f"{number}\N{NO-BREAK SPACE}{self.unit}".strip().replace("-", "−")


KINEMATIC = {
    "speed": Wording("speed", "ground speed", "m/s"),
    "airspeed": Wording("speed", "airspeed", "m/s"),
    "surge": Wording("surge", "change of speed", "m/s²"),
    "climb": Wording("climb", "climb rate", "m/s"),
    "heave": Wording("heave", "up-and-down acceleration", "m/s²"),
    "energy_gain": Wording("climb", "gain of height and speed together", "m/s"),
    "turn_rate": Wording("turn", "turn rate", "°/s"),
    "turn_pull": Wording("turn", "sideways pull in turns", "m/s²"),
    "turn_change": Wording("weave", "change of bank", "m/s³"),
    "straightness": Wording("turn", "straightness", SHARE),
    "duration": Wording(TIME, "duration", "s"),
    "observed": Wording(TIME, "time observed", "s"),
    "flown": Wording(TIME, "time in flight", "s"),
    "wind": Wording("wind", "drift with the wind", "m/s"),
    "turn_bias": Wording("weave", "turning that is to one side", SHARE),
    **{f"turn_held_{lag}s": Wording("weave", f"steadiness of turning over {lag} s", SHARE) for lag in (2, 4, 8)},
    "turn_gentle": Wording("turn", "time with wings level", SHARE),
    "turn_hard": Wording("turn", "time steeply banked", SHARE),
    "climb_size": Wording("climb", "rate of climb or sink", "m/s"),
    "climb_slow": Wording("climb", "sustained climb or sink", "m/s"),
    "height_spread": Wording("climb", "spread of height", "m"),
    **{f"bob_{period}s": Wording("heave", f"rise and fall every {period} s or so", "m") for period in (6, 9, 13, 22)},
    "height_in_turns": Wording("trade", "rise in turns", "m²/s²"),
    "level_speed_squared": Wording("speed", "airspeed squared over the load on the wings", "m"),
    "speed_in_climbs": Wording("trade", "extra speed while climbing", "m²/s²"),
    "speed_in_turns": Wording("trade", "extra speed in turns", "m²/s³"),
    "climb_in_turns": Wording("trade", "extra climb in turns", "m²/s³"),
    "height_trade": Wording("trade", "link between height and speed (−1 if one buys the other)", ""),
    "jitter": Wording("jitter", "sideways jitter", "m"),
    "height_jitter": Wording("heave", "jitter in height", "m"),
    "area": Wording("size", "visible area", "m²"),
    "breadth": Wording("size", "size, as the side of a square", "cm"),
    "size_at_100m": Wording("size", "size if seen from 100 m", "px"),
    "size_flicker": Wording("wingbeat", "flicker in size", SHARE),
    "wingbeat": Wording("wingbeat", "wingbeat", "Hz"),
}
STATISTICS = {"mean": "mean {}", "sd": "variation in {}"}
PAPER = {
    "polar_rate": ("up-or-down angular speed", "rad/s"),
    "azimuth_rate": ("sideways angular speed", "rad/s"),
    "polar": ("angle from overhead", "rad"),
    "size": ("size", "log px"),
    "polar_arc": ("up-or-down travel in 2 s", "m"),
    "azimuth_arc": ("sideways travel in 2 s", "m"),
}


def wording(feature: str, band_edges_m: tuple[float, ...] = BAND_EDGES_M) -> Wording:
    if feature in KINEMATIC:
        return KINEMATIC[feature]
    stem, _, last = feature.rpartition("_")
    if stem in KINEMATIC:
        series = KINEMATIC[stem]
        return Wording(series.topic, STATISTICS[last].format(series.words), series.unit)
    kind, _, quantity = (stem if last.isdigit() else feature).partition("_")
    words, unit = PAPER[quantity]
    if kind == "var":
        return Wording(quantity, f"variance of {words}", f"({unit})²")
    if kind == "hist":
        centre = RATE_LIMITS_RAD_S[quantity] * ((2 * int(last) - 1) / BINS - 1)
        return Wording(quantity, f"time with {words} near {centre:.3f} {unit}", "%")
    near_m = (0, *band_edges_m)[int(last) - 1]
    return Wording(quantity, f"mean {words} in the range band from {near_m:g} m", unit)
