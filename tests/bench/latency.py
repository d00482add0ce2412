"""Times each record through a worker at a steady rate, beside Java Connect."""

import os
import threading
import time
from contextlib import closing, contextmanager
from statistics import median, quantiles

from confluent_kafka import OFFSET_BEGINNING, TopicPartition

import orders
from harness import file_sink, unique
from harness.waiting import DEADLINE
from meter import Topic
from report import CONTESTANTS, markdown_table
from track import open_track, parse_rounds
from workloads import Pipeline

RATE, WARM_UP_S, MEASURED_S = 10_000, 10, 10
COUNT = RATE * (WARM_UP_S + MEASURED_S)
ORDER = next(orders.plain(1)).strip().encode()
MARK = b'"sent":'


def send(broker, topic, count):
    producer, start = broker.producer({"linger.ms": 0, "max.in.flight": 5}), time.monotonic()
    for number in range(count):
        if number % (RATE // 1000) == 0:
            producer.poll(0)
            time.sleep(max(start + number / RATE - time.monotonic(), 0))
        producer.produce(topic, b"{%s%d,%s" % (MARK, time.monotonic_ns() + 10**18, ORDER[1:]))
    producer.flush(DEADLINE)


def age_ms(value):
    start = value.index(MARK) + len(MARK)
    return (time.monotonic_ns() + 10**18 - int(value[start : start + 19])) / 1e6


@contextmanager
def through_topic(track, java, source):
    output = Topic(track.broker)
    consumer = track.broker.consumer({"fetch.wait.max.ms": 500})
    consumer.assign([TopicPartition(output.name, 0, OFFSET_BEGINNING)])
    connector = track.connector(java, Pipeline("json", "json"), source, output)
    with closing(track.worker(java).start(connector)), closing(consumer):
        yield (message.value() for message in iter(lambda: consumer.poll(DEADLINE), None))
    output.remove()


@contextmanager
def through_sink(track, java, source):
    os.mkfifo(path := track.folder / unique("pipe"))
    with closing(track.worker(java).start(file_sink(path, source.name))), path.open("rb") as pipe:
        yield pipe


ROUTES = {"Topic to topic, JSON": through_topic, "Topic to a pipe, strings": through_sink}


def measure(track, route, java):
    """The 50th and 99th percentiles."""
    source = Topic(track.broker)
    with route(track, java, source) as arrivals:
        send(track.broker, source.name, 1)
        next(arrivals)
        sender = threading.Thread(target=send, args=(track.broker, source.name, COUNT))
        sender.start()
        ages = [age_ms(next(arrivals)) for _ in range(COUNT)]
        sender.join()
    source.remove()
    return quantiles(ages[RATE * WARM_UP_S :], n=100)[49::49]


def main():
    rounds, rows = parse_rounds(__doc__), []
    with open_track() as track:
        for title, route in ROUTES.items():
            runs = [[measure(track, route, java) for java in (True, False)] for _ in range(rounds)]
            for place, name in enumerate(("p50", "p99")):
                theirs, ours = (median(run[who][place] for run in runs) for who in (0, 1))
                verdict = "met" if ours <= theirs else "**missed**"
                rows.append([f"{title}: {name}", f"{theirs:.1f} ms", f"{ours:.1f} ms", verdict])
    head = [f"At {RATE:,} records a second", CONTESTANTS["java"], CONTESTANTS["culvert"]]
    print(markdown_table([*head, "No worse than Java"], rows))


if __name__ == "__main__":
    main()
