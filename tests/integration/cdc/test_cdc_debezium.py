"""Change capture beside the real Debezium: the same events, and takeover in both directions."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from cdc import (
    CONNECTOR,
    SIGNALS,
    Capture,
    Database,
    cases,
    debezium_path,
    offset,
    wait_offset,
    wait_snapshot,
)
from harness import JSON_CONVERTER, unique, wait_until

# Java's default would turn each NULL into its column's default.
WITH_SCHEMAS = {
    f"{part}.converter{option}": value
    for part in ("key", "value")
    for option, value in (("", JSON_CONVERTER), (".replace.null.with.default", False))
}
QUICK = {"poll.interval.ms": 50, "slot.retry.delay.ms": 100, "slot.max.retries": 1000}


@pytest.fixture(scope="module")
def debezium(new_module_worker):
    return new_module_worker({"plugin.path": debezium_path()}, java=True).start()


def routed(settings, replacement):
    """Puts a last transform after any others."""
    return settings | {
        "transforms": ",".join(filter(None, [settings.get("transforms"), "last"])),
        "transforms.last.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.last.regex": ".*",
        "transforms.last.replacement": replacement,
    }


def wait_marker(worker, config, xid):
    """Debezium stores the end of a transaction only when it sends a record for that."""
    sends_end = config.get("provide.transaction.metadata") or not worker.java
    end = (xid, "COMMIT" if sends_end else "INSERT")
    wait_offset(worker, config["name"], lambda o: (o["txId"], o.get("messageType")) == end, end)


@pytest.fixture(scope="module")
def runs(postgres, broker, worker, debezium):
    """Runs every variant on both workers at once, and gives each run's records by topic."""
    db = Database(postgres)
    db.sql(cases.DATABASE)
    db.sql("CREATE PUBLICATION dbz_publication FOR ALL TABLES")
    started = []
    for each in (worker, debezium):
        for variant, settings in cases.VARIANTS.items():
            stem = unique(variant)
            gathered = variant not in cases.OWN_TOPICS
            replacement = broker.create_topic(stem) if gathered else f"{stem}$0"
            common = WITH_SCHEMAS | {"topic.prefix": variant, "poll.interval.ms": 100}
            common["event.converting.failure.handling.mode"] = "warn"  # Debezium's default.
            config = db.config(routed(common | settings, replacement))
            each.create(config)
            started.append((each, variant, stem, config))
    for each, _, _, config in started:
        wait_snapshot(each, config["name"])
    for changes in (cases.CHANGES, cases.LATER_CHANGES, cases.LAST_CHANGES):
        for change in changes:
            db.sql(change)
        [(xid,)] = db.sql(cases.MARKER)
        for each, _, _, config in started:
            wait_marker(each, config, xid)
    topics, pool = {}, ThreadPoolExecutor(16)
    for each, variant, stem, config in started:
        names = each.call("GET", f"/connectors/{config['name']}/topics")[config["name"]]["topics"]
        each.remove(config["name"])
        topics[variant, each.java] = {
            name.removeprefix(stem): pool.submit(broker.consume, name) for name in names
        }
    pool.shutdown()
    return topics


def steady(value):
    """Blanks the clock, and the positions of a snapshot, which differ between two slots."""
    if not isinstance(value, dict) or "source" not in value or "op" not in value:
        return
    value.update({name: 0 for name in ("ts_ms", "ts_us", "ts_ns") if name in value})
    if value["op"] == "r":
        names = ("ts_ms", "ts_us", "ts_ns", "txId", "lsn", "sequence")
        value["source"].update({name: type(value["source"][name]).__name__ for name in names})


def comparable(record):
    """Numbers keep their spelling, and members their order."""
    key, value = (
        part and json.loads(part, parse_float=lambda text: f"float {text}")
        for part in (record.key, record.value)
    )
    payload = value and value["payload"]
    steady(payload)
    for tally in isinstance(payload, dict) and payload.get("data_collections") or []:
        if "." not in tally["data_collection"] or "@" in tally["data_collection"]:
            tally["data_collection"] = "messages"  # Debezium prints an object's address.
            payload["data_collections"].sort(key=str)
    headers = [(name, name.endswith("runId") or text) for name, text in record.headers]
    own_time = record.timestamp if record.timestamp < 1_700_000_000_000 else None
    return {"key": key, "value": value, "headers": headers, "time": own_time}


def differences(ours, theirs, path=""):
    if isinstance(ours, dict) and isinstance(theirs, dict) and list(ours) == list(theirs):
        for name in ours:
            yield from differences(ours[name], theirs[name], f"{path}.{name}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif ours != theirs:
        yield f"{path}: Culvert {ours!r:.300}, Debezium {theirs!r:.300}"


@pytest.mark.parametrize("variant", cases.VARIANTS)
def test_events_are_debeziums(runs, variant):
    ours, theirs = runs[variant, False], runs[variant, True]
    assert ours.keys() == theirs.keys()
    for topic in ours:
        got, want = ([comparable(r) for r in n[topic].result()] for n in (ours, theirs))
        found = [
            f"{topic} {(b['value'] or {}).get('schema', {}).get('name')} {index}{difference}"
            for index, (a, b) in enumerate(zip(got, want, strict=False))
            for difference in differences(a, b)
        ]
        assert not found, "\n".join(found[:60])
        assert len(got) == len(want) > 0


def hand_over(giver, taker, config):
    """The steps in the manual. Returns once the taker runs."""
    name = config["name"]
    giver.call("PUT", f"/connectors/{name}/stop")
    giver.wait_state(name, "STOPPED", tasks=0)
    offsets = giver.offsets(name)
    giver.remove(name)
    taker.call("POST", "/connectors", {"name": name, "config": config, "initial_state": "STOPPED"})
    taker.wait_state(name, "STOPPED", tasks=0)
    taker.call("PATCH", f"/connectors/{name}/offsets", {"offsets": offsets})
    taker.call("PUT", f"/connectors/{name}/resume")


def test_takeover_and_back_repeats_and_skips_nothing(db, broker, worker, debezium):
    capture = Capture(db, broker, QUICK, rows=1)
    wait_snapshot(debezium, debezium.create(capture.config))
    expected, workers = ["r1"], [debezium, worker]
    for start in range(100, 500, 100):
        # The early one's change lies before the offset in the log, and commits after the handover.
        with db.connect(autocommit=False) as early:
            early.execute(f"INSERT INTO t VALUES ({start})")
            if start > 100:  # The first handover is straight after the snapshot.
                db.copy("t (id)", range(start + 1, start + 4))
                expected += [f"c{n}" for n in range(start + 1, start + 4)]
            capture.events(len(expected))
            hand_over(*workers, capture.config)
            workers.reverse()
        expected.append(f"c{start}")
        assert capture.changes(len(expected)) == expected
    debezium.remove(capture.name)


@pytest.mark.parametrize("back", [False, True], ids=["from Debezium", "to Debezium"])
def test_takeover_within_a_transaction(db, broker, worker, debezium, back):
    """The first one stops there, at a row that is too large for it."""
    giver, taker = (worker, debezium) if back else (debezium, worker)
    capture = Capture(db, broker, QUICK, rows=1)
    db.sql("ALTER TABLE t ADD a text")
    limit = {"producer.override.max.request.size": 100_000, "max.batch.size": 100}
    wait_snapshot(giver, giver.create(capture.config | limit))
    capture.insert(2)
    db.copy("t (id, a)", (f"{n}\t{'x' * 200_000 * (n == 2500)}" for n in range(3, 3001)))
    giver.wait_failed(capture.name)
    assert wait_until(lambda: offset(giver, capture.name).get("messageType") == "INSERT")
    hand_over(giver, taker, capture.config)
    capture.insert(3001)
    changes = wait_until(lambda: (found := capture.changes(3001))[-1] == "c3001" and found)
    taker.remove(capture.name)
    assert sorted(set(changes)) == sorted(["r1", *(f"c{n}" for n in range(2, 3002))])
    assert changes.count("c3") == 1


def test_each_of_debeziums_settings_is_known_or_leaves_events_alone(worker, debezium):
    ours, theirs = (
        {row["name"] for row in each.call("GET", f"/connector-plugins/{CONNECTOR}/config")}
        for each in (worker, debezium)
    )
    assert [name for name in theirs - ours if not re.match(cases.NO_EFFECT, name, re.X)] == []


def test_heartbeats_and_incremental_snapshots_are_debeziums(postgres, broker, worker, debezium):
    found = []
    for each in (worker, debezium):
        db = Database(postgres)
        db.sql(
            f"{SIGNALS}; CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)"
        )
        stem = unique("beats")
        settings = WITH_SCHEMAS | {
            "topic.prefix": "beats",
            "snapshot.mode": "no_data",
            "heartbeat.interval.ms": 200,
            "signal.data.collection": "public.signals",
            "heartbeat.topics.prefix": "has-no-effect",
            "signal.poll.interval.ms": 100,
        }
        name = each.create(db.config(routed(settings, f"{stem}$0")))
        beat = comparable(broker.consume(f"{stem}__debezium-heartbeat.beats", 1)[0])
        assert beat["value"]["payload"].pop("ts_ms") > 0
        condition = {"data-collection": "public.t", "filter": "id <> 2"}
        data = {"data-collections": ["public.t"], "additional-conditions": [condition]}
        db.signal("execute-snapshot", data)
        rows = [comparable(record) for record in broker.consume(f"{stem}beats.public.t", 2)]
        each.remove(name)
        for row in rows:
            assert row["value"]["payload"]["source"].pop("db") == db.name
        found.append([beat, *rows])
    assert not list(differences(*found))
