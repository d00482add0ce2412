"""Runs Culvert, Java Connect and a bare librdkafka loop in turns, and writes a table and a plot.

For example: make bench ARGS='-w sink,envelopes -c culvert -n 300000 -r 1'
"""

import argparse
import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import report
from harness import BUILD
from track import open_track
from workloads import AT_REST, WORKLOADS


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def some_of(short, long, choices):
        def parse(text):
            if unknown := set(text.split(",")) - set(choices):
                raise argparse.ArgumentTypeError(f"{unknown.pop()} is not in {','.join(choices)}")
            return text.split(",")

        parser.add_argument(short, long, type=parse, default=choices, help=", ".join(choices))

    some_of("-w", "--workloads", [*WORKLOADS, *AT_REST])
    some_of("-c", "--contestants", list(report.CONTESTANTS))
    parser.add_argument("-n", "--records", type=int, default=600_000, help="default: %(default)s")
    parser.add_argument("-r", "--rounds", type=int, default=3, help="default: %(default)s")
    parser.add_argument(
        "-s",
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a worker setting for Culvert, which otherwise runs on its defaults",
    )
    parser.add_argument("--output", type=Path, default=BUILD / "bench", help="default: %(default)s")
    return parser.parse_args()


def check_output(track, workload, runs):
    """Stops the benchmark unless Culvert has written the right bytes."""
    if "culvert" not in runs:
        return
    if workload.baseline:
        expected = track.digest(workload.pipeline.writes)
        # Given a schema, Java keeps the order of the fields, and so vouches for the JSON.
        if "java" in runs and workload.baseline.reads == "envelope":
            assert runs["java"][-1]["digest"] == track.digest("json"), "Java writes other JSON"
    elif "java" in runs:
        expected = runs["java"][-1]["digest"]
    else:
        print("  not checked against Java's output", file=sys.stderr)
        return
    if runs["culvert"][-1]["digest"] != expected:
        sys.exit(f"{workload.title}: Culvert's output differs from what is expected")


def run_round(track, options, contestants, results):
    measured = {}  # Workloads share baselines.
    for name in options.workloads:
        workload = WORKLOADS.get(name)
        for contestant in contestants:
            if workload:
                pipeline = (contestant == "java" and workload.baseline) or workload.pipeline
                if (contestant, pipeline) not in measured:
                    measured[contestant, pipeline] = track.under_load(contestant, pipeline)
                run = measured[contestant, pipeline]
            elif contestant != "bare":
                run = track.at_rest(contestant, AT_REST[name][0])
            else:
                continue
            results[name].setdefault(contestant, []).append(run)
            figures = [f"{key} {value:,.3f}" for key, value in run.items() if type(value) is float]
            print(f"{name:14} {contestant:8}", ", ".join(figures), file=sys.stderr)
        if workload:
            check_output(track, workload, results[name])


def measure(options):
    results = defaultdict(dict)
    settings = dict(pair.split("=", 1) for pair in options.set)
    with open_track(options.records, settings) as track:
        for number in range(options.rounds):
            # Each round starts with another contestant, so that none always finds cold caches.
            turn = number % len(options.contestants)
            order = options.contestants[turn:] + options.contestants[:turn]
            run_round(track, options, order, results)
    return results


def main():
    options = parse_options()
    results = measure(options)
    heading = (
        f"Medians of {options.rounds} rounds of {options.records:,} records, on "
        f"{len(os.sched_getaffinity(0))} cores. "
        f"Culvert's settings: {', '.join(options.set) or 'its defaults'}."
    )
    text = report.table(results, heading)
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "results.md").write_text(text)
    (options.output / "results.json").write_text(json.dumps(results, indent=1))
    if results.keys() & WORKLOADS.keys():
        report.plot(results, options.output / "results.png")
    print(f"\n{text}\nThe results are in {options.output}.")


if __name__ == "__main__":
    main()
