"""How often the identifier keeps the true species of a simulated sighting, and how long its shortlists are."""

from pathlib import Path

import numpy as np

from app.science.fuzzy.distance import DEFAULT_SIGNIFICANCE, MAX_SIGNIFICANCE, Method, compare
from app.science.fuzzy.shortlist import identify
from app.science.fuzzy.simulator import sightings
from app.species.builtin import built_in
from app.species.names import reference_of

SIGHTINGS, RANKED = 20_000, 1000  # ranking every species costs a hundred times as much as testing the true one
WORDS = {"darkness": 0, "activity": 0, "flocking": 0}
OBSERVERS = {  # the standard error of each trait
    "wingspan 15%, speed 25%": {"wingspan_cm": 0.15, "speed_kmh": 0.25},
    "seven traits, 25%": {"length_cm": 0.25, "wingspan_cm": 0.25, "wingbeat_hz": 0.25, "speed_kmh": 0.25, **WORDS},
    "seven traits, 10%": {"length_cm": 0.1, "wingspan_cm": 0.1, "wingbeat_hz": 0.1, "speed_kmh": 0.1, **WORDS},
    "a stereo rig": {"wing_area_m2": 0.55, "wingbeat_hz": 0.1, "speed_kmh": 0.3, "activity": 0, "flocking": 0},
}


def run(data: Path | None) -> bool:
    reference = reference_of(built_in().values())
    print(f"{SIGHTINGS:,} simulated sightings for each observer, among {len(reference)} species")
    margins = []
    for observer, errors in OBSERVERS.items():
        sighted = sightings(reference, errors, SIGHTINGS)
        for q in (DEFAULT_SIGNIFICANCE, MAX_SIGNIFICANCE):
            method = Method(q)
            kept = np.mean([compare(seen, reference[species], method).plausible for species, seen in sighted])
            lists = [(species, identify(seen, reference, method).plausible) for species, seen in sighted[:RANKED]]
            leading = np.mean([species in names[:5] for species, names in lists])
            low, median, high = np.percentile([len(names) for _, names in lists], (10, 50, 90))
            lengths = f"median shortlist {median:.0f} (10% to 90%: {low:.0f} to {high:.0f})"
            print(f"{observer}, q = {q}: kept {kept:.1%}, among the first five {leading:.0%}, {lengths}")
            margins.append((kept - (1 - q), (q * (1 - q) / SIGHTINGS) ** 0.5))
    margin, sampling_error = min(margins)
    print(f"Least margin over the promised share: {100 * margin:+.1f} ± {200 * sampling_error:.1f} points")
    return all(margin >= -2 * sampling_error for margin, sampling_error in margins)
