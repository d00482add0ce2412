"""Runs a campaign in each mode, and prints what became of the records."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from random import Random

from . import campaign
from .stage import MODES, Stage


def run(mode, seed, count):
    folder = Path(tempfile.mkdtemp(prefix="culvert-chaos-"))
    print(f"{mode}, seed {seed}. If it fails, its logs stay in {folder}.")
    with Stage(folder, mode) as stage:
        struck = campaign.run(stage.start(), Random(f"{seed} {mode}"), count)
        tallies = stage.tallies()
    print(", ".join(f"{number} {name}" for name, number in struck.most_common()))
    for name, (records, tally) in tallies.items():
        promise = "exactly once" if stage.lanes[name].exactly_once else "at least once"
        print(f"{name:20} {promise:14} {records:8,} records  {tally}")
    if broken := campaign.broken_promises(stage, tallies):
        sys.exit(f"Broken promises: {', '.join(broken)}")
    shutil.rmtree(folder)


parser = argparse.ArgumentParser(prog="make chaos", description=__doc__)
parser.add_argument("-s", "--seed", type=int, default=1, help="default: %(default)s")
parser.add_argument("-n", "--faults", type=int, default=334, help="in each mode: %(default)s")
parser.add_argument("-m", "--mode", choices=MODES, action="append", help="by default, all")
options = parser.parse_args()
for chosen in options.mode or MODES:
    run(chosen, options.seed, options.faults)
