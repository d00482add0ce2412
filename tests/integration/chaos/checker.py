"""Counts what went wrong with a sequence of numbered records."""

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
    firsts = list(dict.fromkeys(arrived))
    return Tally(
        lost=len(set(sent) - set(firsts)),
        repeated=max(len(arrived) - len(firsts) - (len(sent) - len(set(sent))), 0),
        reordered=sum(before > after for before, after in pairwise(firsts)),
        invented=len(set(firsts) - set(sent)),
    )
