"""Seeded rounds of faults on simulated work, embedded and on PostgreSQL with Celery. See `tests/faults/rounds.py`."""

import itertools
import random
import tempfile
import traceback
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

from tests.faults.rounds import EMBEDDED_FAULTS, SERVER_FAULTS, STAGES, Outcome, installation

ROUNDS = 100
SETUPS = {"embedded": (EMBEDDED_FAULTS, range(40)), "postgres": (SERVER_FAULTS, range(40, ROUNDS))}
LOG_TAIL = 3000


def play(setup: str) -> dict[str, list[Outcome]]:
    """The rounds that held, by fault. The first that does not ends them, since it would spoil the rest."""
    (faults, seeds), held = SETUPS[setup], defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, installation(Path(folder), embedded=setup == "embedded") as trial:
        if trial.no_disk:
            print(f"{setup}: the disk is not filled. {trial.no_disk}")
        pairs = [(fault, stage) for fault in faults for stage in STAGES if not (fault == "disk" and trial.no_disk)]
        random.Random(0).shuffle(pairs)
        try:
            for seed, (fault, stage) in zip(seeds, itertools.cycle(pairs)):
                held[f"{setup}, {fault}"].append(outcome := trial.play(seed, fault, stage))
                print(f"round {seed}: {setup}, {fault} during {stage}: {outcome}", flush=True)
            trial.audit()
        except AssertionError:
            print(f"{setup} FAILED\n{traceback.format_exc()}\n{trial.server.log.read_text()[-LOG_TAIL:]}")
            return {}
    return held


def summary(outcomes: list[Outcome]) -> str:
    """In how many rounds each thing happened."""
    counts = (
        f"{field.name.replace('_', ' ')} in {sum(getattr(one, field.name) > 0 for one in outcomes)}"
        for field in fields(Outcome)
    )
    return f"{len(outcomes)} rounds ({', '.join(counts)})"


def run(data: Path | None) -> bool:
    with ThreadPoolExecutor() as pool:  # much of a round is waiting
        held = {name: outcomes for setup in pool.map(play, SETUPS) for name, outcomes in setup.items()}
    for name, outcomes in sorted(held.items()):
        print(f"{name}: {summary(outcomes)}")
    everything = list(itertools.chain(*held.values()))
    print(f"faults: nothing lost or done twice in {summary(everything)}; the target is {ROUNDS} rounds")
    return len(everything) == ROUNDS
