"""Bursts of overlapping faults. After each, every connector must get going again by itself."""

import time
from collections import Counter
from contextlib import ExitStack

from .faults import FAULTS

MOST_AT_ONCE = 4
# The longest is more than a session, so that the group evicts a frozen member.
DURATIONS_S = (0, 0.1, 0.1, 0.3, 1, 2.5)


def bursts(random):
    """Deals from a deck, so that each kind of fault has its share even of a short campaign."""
    burst, size = {}, 1
    while True:
        deck = [fault for fault in FAULTS for _ in range(fault.weight)]
        random.shuffle(deck)
        for fault in deck:
            if len(burst) == size or fault.target in burst:
                yield list(burst.values())
                burst, size = {}, random.randint(1, MOST_AT_ONCE)
            burst[fault.target] = fault


def strike(stage, random, burst):
    """Returns the names of the faults that found a victim."""
    struck = []
    with ExitStack() as healing:
        for fault in sorted(burst, key=lambda fault: fault.needs, reverse=True):
            if healing.enter_context(fault.begin(stage, random)):
                struck.append(fault.name)
            time.sleep(random.random() / 10)
        time.sleep(random.choice(DURATIONS_S))
    stage.await_flow()
    return struck


def run(stage, random, count):
    """Goes on until `count` faults have struck. Returns how many there were of each kind."""
    struck, schedule = Counter(), bursts(random)
    stage.await_flow()
    while struck.total() < count:
        burst = next(schedule)
        names = ", ".join(fault.name for fault in burst)
        print(f"{time.strftime('%X')} after {struck.total()}: {names}")
        struck.update(strike(stage, random, burst))
    return struck


def broken_promises(stage, tallies):
    return {
        name: tally
        for name, (_, tally) in tallies.items()
        if not tally.keeps(stage.lanes[name].exactly_once)
    }
