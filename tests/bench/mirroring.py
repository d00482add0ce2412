"""Mirrors a topic of orders with Culvert and with Java's MirrorSourceConnector, in turns.

One broker plays both clusters. Both write offset syncs, as they do by default.
"""

import argparse
from statistics import median

from harness import BYTES_CONVERTER
from meter import Topic
from mirror import Route
from report import CONTESTANTS, markdown_table
from track import JAVA_TUNING, open_track

TARGET = 3  # Times Java's records per CPU-second.
FIGURES = {
    "per_cpu_second": "Records per CPU-second",
    "per_second": "Records per second",
    "memory": "Peak memory in MB",
}
FOR_JAVA = {f"{part}.converter": BYTES_CONVERTER for part in ("key", "value", "header")} | {
    "source.consumer.max.poll.records": JAVA_TUNING["consumer.max.poll.records"]
}


def run(track, contestant):
    java, orders = contestant == "java", track.input("json")
    route = Route(track.broker, track.broker)
    copy = Topic(track.broker, route.copy_of(orders.name))
    connector = route.copier(orders.name, FOR_JAVA if java else {})
    result = track.measure(contestant, track.worker(java).start(connector, wait=False), copy)
    assert result["digest"] == track.digest("json"), f"{contestant}'s copy differs"
    assert route.syncs(), f"{contestant} wrote no offset syncs"
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", "--records", type=int, default=1_000_000, help="default: %(default)s")
    parser.add_argument("-r", "--rounds", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    runs = {"java": [], "culvert": []}
    with open_track(options.records) as track:
        for number in range(options.rounds):
            for contestant in sorted(runs, reverse=number % 2):
                runs[contestant].append(run(track, contestant))

    def figure(contestant, name):
        return median(each[name] or 0 for each in runs[contestant])

    rows = [[title, *(f"{figure(c, name):,.0f}" for c in runs)] for name, title in FIGURES.items()]
    print(
        markdown_table(
            [f"Mirroring {options.records:,} records", *map(CONTESTANTS.get, runs)], rows
        )
    )
    ratio = figure("culvert", "per_cpu_second") / figure("java", "per_cpu_second")
    verdict = "met" if ratio >= TARGET else "missed"
    print(f"{ratio:.1f} times Java's records per CPU-second. The target of {TARGET} is {verdict}.")


if __name__ == "__main__":
    main()
