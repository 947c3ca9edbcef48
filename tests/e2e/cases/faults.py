"""Whatever befalls a run, the tables are as before or complete, and it says which.

By default each case tries a seeded sample. DIMKIT_FAULTS=all tries every mishap at every place;
DIMKIT_FAULTS=failure,sigkill only those kinds. DIMKIT_SEED picks another sample.
"""

import atexit
import contextlib
import os
from collections import Counter
from random import Random

from harness import ALL, SERVERS, case
from trials.mishaps import MISHAPS
from trials.scenarios import SCENARIOS
from trials.trial import Trial

WANTED = os.environ.get("DIMKIT_FAULTS")
SEED = os.environ.get("DIMKIT_SEED", "1")
SAMPLED_ON_A_SERVER = 4
SURVIVED = []


@atexit.register
def say_totals():
    if WANTED and SURVIVED:
        print(f"{len(SURVIVED)} faults survived: {dict(Counter(SURVIVED))}")


def chosen_mishaps(trial, random):
    kinds = [m for m in MISHAPS if WANTED in (None, "all") or m.__name__ in WANTED.split(",")]
    listed = [(kind.__name__, list(kind(trial, random))) for kind in kinds]
    if WANTED:
        return [(name, befall) for name, mishaps in listed for befall in mishaps]
    sample = [(name, random.choice(mishaps)) for name, mishaps in listed if mishaps]
    return sample[:1] + random.sample(sample[1:], 1 if trial.w.kind == "sqlite" else 3)


def try_mishaps(w, scenario):
    trial = Trial(w, scenario)
    failures = []
    with contextlib.closing(trial.snapshots):
        for name, befall in chosen_mishaps(trial, Random(f"{SEED} {scenario.__name__} {w.kind}")):
            trial.reset()
            try:
                SURVIVED.extend([name] * befall())
            except AssertionError as error:
                place = [str(word) for word in befall.args if word is not trial][-2:]
                failures.append(f"{name} {place}: {error!s:.600}; exit {w.status}, {w.stderr:.300}")
    assert not failures, f"{len(failures)} faults, such as " + "\n".join(failures[:4])


def register(scenario, kinds):
    def run(w):
        try_mishaps(w, scenario)

    run.__name__ = scenario.__name__
    case(*kinds)(run)


def register_all():
    on = {kind: [s for s in SCENARIOS if kind in (s.kinds or ALL)] for kind in ALL}
    for kind in () if WANTED else SERVERS:
        on[kind] = Random(f"{SEED} {kind}").sample(on[kind], SAMPLED_ON_A_SERVER)
    for scenario in SCENARIOS:
        if kinds := [kind for kind in ALL if scenario in on[kind]]:
            register(scenario, kinds)


register_all()
