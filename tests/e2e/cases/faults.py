"""Whatever befalls a run, the tables are as before or complete, and it says which.

By default each case tries a seeded sample. DIMKIT_FAULTS=all tries every mishap at every place;
DIMKIT_FAULTS=failure,sigkill only those kinds, and DIMKIT_FAULTS=20 so many for each command.
DIMKIT_SEED picks another sample.
"""

import atexit
import contextlib
import os
from collections import Counter
from itertools import zip_longest
from random import Random

from harness import ALL, SERVERS, T1, case, counts, same
from trials.mishaps import MISHAPS
from trials.scenarios import SCENARIOS
from trials.trial import Trial

WANTED = os.environ.get("DIMKIT_FAULTS")
SEED = os.environ.get("DIMKIT_SEED", "1")
SAMPLED_ON_A_SERVER = 5
SURVIVED = []


@atexit.register
def say_totals():
    if WANTED and SURVIVED:
        print(f"{len(SURVIVED)} faults survived: {dict(Counter(SURVIVED))}")


def chosen_mishaps(trial, random):
    """A sample has the kinds in turn, so that the rare ones are in it."""
    most = int(WANTED) if WANTED and WANTED.isdigit() else None if WANTED else 2
    kinds = [m for m in MISHAPS if most or WANTED == "all" or m.__name__ in WANTED.split(",")]
    listed = [[(m.__name__, befall) for befall in m(trial, random)] for m in kinds]
    if most:
        listed = [random.sample(mishaps, len(mishaps)) for mishaps in listed]
        listed[1:] = random.sample(listed[1:], len(listed) - 1)
    return [mishap for turn in zip_longest(*listed) for mishap in turn if mishap][:most]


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
        with contextlib.ExitStack() as w.servers:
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


@case()
def first_load_of_facts_that_fails_adds_no_members(w):
    w.scd("id,age\n1,1\n", T1)
    source = ("--source", w.file("id,n\n2,1\n3,x\n"), "--types", "n=integer")
    words = ("lookup", *source, "--in-table", "d", "--on", "id", "--miss", "infer")
    w.tool(*words, "--table", "t", "--mode", "append", "--max-errors", "0", exits=(1,))
    same(w.history("id"), ["1"])
    counts(w.tool(*words, "--table", "u", "--mode", "append", exits=(3,)), read=2, missed=2)
    same(w.rows("select u.id from u join d on d.d_sk = u.d_sk and d.id = u.id"), ["2"])
