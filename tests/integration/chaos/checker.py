"""Counts what went wrong with a sequence of numbered records."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Tally:
    lost: int = 0
    repeated: int = 0
    reordered: int = 0  # First appearances that come after a higher number's.
    invented: int = 0

    def keeps(self, exactly_once):
        """At least once and in order; or with `exactly_once`, no repeats either."""
        return self == Tally(repeated=0 if exactly_once else self.repeated)


def tally(sent, arrived):
    """`sent` may have repeats of its own, which are not the connector's."""
    sent, arrived = Counter(sent), Counter(arrived)  # In the order of first appearance.
    return Tally(
        lost=len(sent.keys() - arrived.keys()),
        repeated=sum(max(times - (sent[number] or 1), 0) for number, times in arrived.items()),
        reordered=sum(before > after for before, after in pairwise(arrived)),
        invented=len(arrived.keys() - sent.keys()),
    )
