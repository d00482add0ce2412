"""Bursts of overlapping faults. After each, every connector must get going again by itself."""

import time
from collections import Counter
from contextlib import ExitStack

from .faults import FAULTS

MOST_AT_ONCE = 4
# The longest is more than a session, so that the group evicts a frozen member.
DURATIONS_S = (0, 0.1, 0.1, 0.3, 1, 2.5)


def draw_burst(random, most):
    weights = [fault.weight for fault in FAULTS]
    drawn = random.choices(FAULTS, weights, k=min(random.randint(1, MOST_AT_ONCE), most))
    return list({fault.target: fault for fault in drawn}.values())


def strike(stage, random, burst):
    with ExitStack() as healing:
        for fault in sorted(burst, key=lambda fault: not fault.needs_health):
            healing.enter_context(fault.begin(stage, random))
            time.sleep(random.random() / 10)
        time.sleep(random.choice(DURATIONS_S))
    stage.await_flow()


def run(stage, random, count, tell=print):
    """Returns how many faults of each kind there were."""
    struck = Counter()
    stage.await_flow()
    while struck.total() < count:
        burst = draw_burst(random, count - struck.total())
        struck.update(fault.name for fault in burst)
        tell(f"{time.strftime('%X')} {struck.total()}: {', '.join(fault.name for fault in burst)}")
        strike(stage, random, burst)
    return struck


def broken_promises(stage, tallies):
    return {
        name: tally
        for name, (_, tally) in tallies.items()
        if not tally.keeps(stage.lanes[name].exactly_once)
    }
