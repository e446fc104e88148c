"""Rebuilds the starter model from the simulator alone: `python -m app.science.flight.build_starter`."""

import numpy as np

from app.science.conflict.live_model import train_live
from app.science.flight import learning, model_files
from app.science.flight.cascade import Cascade
from app.science.flight.examples import Examples
from app.science.flight.simulator import simulate
from app.science.flight.simulator.stereo_rig import ring
from app.science.flight.tracks import Tracks

# Real raptors are more varied than simulated ones, so the starter aims higher than a site's model does.
RECALLS = {"bird": learning.BIRD_RECALL, "raptor": 0.945}
DURATION_S = (8, 60)
SENSORS = (  # tracks, sensor, samples a second, and for stereo the baseline in metres
    (14_000, "logger", 1, 0),
    (2_000, "logger", 4, 0),
    (6_000, "radar", 1, 0),
    (1_500, "radar", 0.5, 0),
    (3_000, "stereo", 16, 4),
    (2_000, "stereo", 16, 1.5),
    (700, "stereo", 30, 2),
    (1_500, "stereo", 5, 4),
)


def build() -> Cascade:
    parts = [
        simulate(count, 1000 + n, sensor, duration_s=DURATION_S, rate_hz=rate_hz, rig=ring(baseline_m or 1))
        for n, (count, sensor, rate_hz, baseline_m) in enumerate(SENSORS)
    ]
    tracks = Tracks.concatenate([made.tracks for made in parts])
    labels, groups = np.concatenate([made.label for made in parts]), np.concatenate([made.group for made in parts])
    examples = Examples.usable(tracks, labels, groups)
    stages, scores = learning.fit_committees(examples, RECALLS, None)
    note = "Trained and scored on simulated flights alone. These scores are not accuracy in the field."
    info = learning.described(examples) | {"simulated": True, "notes": [note], "scores": scores}
    live = train_live(examples.tracks, examples.labels, examples.groups)
    return Cascade(stages["bird"], stages["raptor"], info, live)


if __name__ == "__main__":
    model_files.save(build(), model_files.STARTER)
