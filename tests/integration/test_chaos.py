"""A short run of the campaign that `make chaos` runs at length, and proof that it can fail."""

from random import Random

import pytest

from chaos import campaign
from chaos.checker import Tally, tally
from chaos.faults import FAULTS
from chaos.stage import Stage


@pytest.mark.parametrize(
    ("sent", "arrived", "want"),
    [
        ([0, 1, 2], [0, 1, 2], Tally()),
        ([0, 1, 2], [0, 2], Tally(lost=1)),
        ([0, 1, 2], [0, 1, 0, 1, 2], Tally(repeated=2)),
        ([0, 1, 1, 2], [0, 1, 1, 2], Tally()),
        ([0, 0, 1], [0, 1, 1], Tally(repeated=1)),
        ([0, 1, 2], [0, 2, 1], Tally(reordered=1)),
        ([0], [0, 7], Tally(invented=1)),
    ],
)
def test_the_checker_counts(sent, arrived, want):
    assert tally(sent, arrived) == want
    assert want.keeps(exactly_once=True) == (want == Tally())
    assert want.keeps(exactly_once=False) == (want.lost + want.reordered + want.invented == 0)


def test_only_a_planted_early_commit_loses_records(tmp_path):
    """Every kind of fault strikes once."""
    random = Random(1)
    with Stage(tmp_path, "exactly-once") as stage:
        stage.start(planted=True).await_flow()
        targets = {fault.target: fault for fault in FAULTS}
        faults = random.sample(list(targets.values()), len(targets))
        bursts = [faults[first : first + 3] for first in range(0, len(faults), 3)]
        bursts += [[fault] for fault in FAULTS if fault not in faults]
        struck = {name for burst in bursts for name in campaign.strike(stage, random, burst)}
        assert struck == {fault.name for fault in FAULTS}
        # The faults may all have missed that sink's runner.
        stage.ask("PATCH", "/connectors/planted/config", {"errors.retry.delay.max.ms": "1"})
        broken = campaign.broken_promises(stage, stage.tallies())
    assert list(broken) == ["planted"] and broken["planted"].lost > 0
