"""Rebuilds the starter model from the simulator alone: `python -m app.science.flight.build_starter`."""

from dataclasses import replace

import numpy as np

from app.progress import silent
from app.science.conflict.live_model import train_live
from app.science.flight import learning, model_files
from app.science.flight.cascade import Cascade
from app.science.flight.simulator import simulate
from app.science.flight.simulator.stereo_rig import ring
from app.science.flight.tracks import Tracks

# Real raptors are more varied than simulated ones, so the starter aims higher than a site's model does.
RAPTOR_RECALL = 0.945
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
    tracks, labels, groups = learning.usable(tracks, labels, groups)
    lesson, info = learning.lesson_from(tracks, labels, groups), learning.described(labels, groups)
    lesson.x[:, learning.LEARNED_FEATURES.index("size_at_100m")] = np.nan  # it depends on the camera
    bird, info["scores"]["bird"] = learning.bird_stage(lesson, learning.BIRD_RECALL, None, silent)
    raptor, info["scores"]["raptor"] = learning.raptor_stage(lesson, RAPTOR_RECALL, None, silent)
    note = "Trained and scored on simulated flights alone. These scores are not accuracy in the field."
    model = Cascade(bird, raptor, info | {"simulated": True, "notes": [note]})
    return replace(model, extras=train_live(tracks, labels, groups))


if __name__ == "__main__":
    model_files.save(build(), model_files.STARTER)
