"""What can befall a run.

Each kind takes a trial and yields functions, of which each runs the trial's command with one
mishap and checks the result. A function returns False where its mishap never came about.
"""

import contextlib
import os
import re
import signal
import subprocess
from functools import cache, partial
from pathlib import Path

from harness import has

from .relay import Relay
from .trial import ANY_EXIT, configure

COMMIT = re.compile(rb"(?<![A-Z])(?<!ON )COMMIT\b")


def at_each_operation(trial, stop=0):
    def befall(number):
        env = {"DIMKIT_FAULT": str(number), "DIMKIT_FAULT_SIGNAL": str(int(stop))}
        output = trial.run(program=trial.faulty, env=env)
        w = trial.w
        came = "no fault in" not in w.stderr
        if w.status in (1, 2):
            has(w.stderr, stop.name if stop else "injected fault")
        trial.check(output)
        return came

    return (partial(befall, number) for number in range(1, trial.operations + 1))


def failure(trial, _):
    return at_each_operation(trial)


def sigkill(trial, _):
    return at_each_operation(trial, signal.SIGKILL)


def sigterm(trial, _):
    return at_each_operation(trial, signal.SIGTERM)


def kill_at_random(trial, random):
    def befall(share):
        process = trial.w.start(*trial.words)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=trial.seconds * share)
        process.kill()
        trial.w.finish(process, ANY_EXIT)
        came = trial.w.status == -9
        trial.check()
        return came

    return (partial(befall, random.random()) for _ in range(10))


def through_relay(trial, at_commits, number, delivers=False):
    """Messages may arrive together, so only a count of its own finds each commit."""

    def is_counted(message):
        return bool(COMMIT.search(message)) == at_commits

    w = trial.w
    with contextlib.closing(Relay(w.db.port, is_counted, number, delivers)) as relay:
        configure(w, w.db.url.replace(str(w.db.port), str(relay.port)))
        try:
            return relay, trial.run()
        finally:
            configure(w, w.db.url)


def cut(trial, at_commits, number, delivers):
    relay, output = through_relay(trial, at_commits, number, delivers)
    if relay.cut and at_commits and trial.w.status == 1:
        has(trial.w.stderr, "outcome is unknown")
    trial.check(output)
    return relay.cut is not None


def cuts(trial, at_commits):
    if trial.w.kind == "sqlite":
        return
    trial.reset()
    for number in range(1, through_relay(trial, at_commits, 0)[0].count + 1):
        for delivers in (True, False) if at_commits else (True,):
            yield partial(cut, trial, at_commits, number, delivers)


def lost_connection(trial, _):
    return cuts(trial, False)


def lost_commit(trial, _):
    return cuts(trial, True)


def room_needed(trial):
    """About the most bytes that the run adds to files, in pages."""
    size = sum(map(len, trial.files.values()))
    if trial.w.kind == "sqlite":
        size += 2 * len(trial.snapshots.saved) + 65536
    return range(0, size + 4097, max(size // 12 // 4096, 1) * 4096)


def run_short_of_room(trial, *wrapper):
    w = trial.w
    output = trial.run(*wrapper[1:], w.dimkit, program=wrapper[0], env={"TMPDIR": str(w.folder)})
    came = w.status != trial.status or "cannot write" in w.stderr
    trial.check(output)
    return came


def size_limit(trial, _):
    sizes = [100, *room_needed(trial)]
    return (partial(run_short_of_room, trial, "prlimit", f"--fsize={size}") for size in sizes)


@cache
def can_mount():
    probe = "unshare -rm mount -t tmpfs none /tmp"
    return subprocess.run(probe, shell=True, capture_output=True).returncode == 0


def full_disk(trial, _):
    script = Path(__file__).with_name("on-small-disk")
    for size in room_needed(trial) if can_mount() else ():
        yield partial(run_short_of_room, trial, "unshare", "-rm", script, str(size))


def closed_pipe(trial, _):
    def befall(stream, is_full):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "w") as closed, open("/dev/full", "w") as full:
            trial.run(**{stream: full if is_full else closed})
        w = trial.w
        w.stderr = w.stderr or ""
        if stream == "stdout" and trial.output:
            has(w.stderr, "error: ", "standard output")
        trial.check(is_heard=stream == "stdout")
        return stream == "stderr" or bool(trial.output)

    return (partial(befall, stream, full) for stream in ("stdout", "stderr") for full in (0, 1))


MISHAPS = (
    failure,
    sigkill,
    sigterm,
    kill_at_random,
    lost_connection,
    lost_commit,
    size_limit,
    full_disk,
    closed_pipe,
)
