"""The simulator source, and the console sink."""

import datetime
import json
import re
import subprocess

import pytest

from harness import BYTES_CONVERTER, JSON_CONVERTER, ROOT, Record, unique, wait_equal, wait_until

SIMULATOR = "com.github.jcustenborder.kafka.connect.simulator"
FIELDS = """email dateOfBirth age isMale isFemale firstName middleName lastName fullName username
password sex telephoneNumber passportNumber nationalIdentificationNumber nationalIdentityCardNumber
addressStreet addressStreetNumber addressApartmentNumber addressCity addressPostalCode companyName
companyEmail companyUrl companyDomain companyVATIdentificationNumber""".split()
PLAIN_JSON = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": False}


def simulator(topic, settings=None):
    return {
        "name": unique("people"),
        "connector.class": f"{SIMULATOR}.SimulatorSourceConnector",
        "topic": topic,
        "key.schema.fields": "email",
        "value.schema.fields": ",".join(FIELDS),
        "key.converter": JSON_CONVERTER,
        "value.converter": JSON_CONVERTER,
    } | (settings or {})


def console(topic, settings=None):
    config = {"name": unique("console"), "connector.class": "culvert.ConsoleSink", "topics": topic}
    return config | (settings or {})


@pytest.fixture
def show(new_worker):
    """show(connector) runs it once, and gives the lines of standard output."""

    def run(connector):
        worker = new_worker()
        with (worker.folder / "out").open("wb") as out:
            assert worker.once(connector, stdout=out) == 0
        return (worker.folder / "out").read_text().splitlines()

    return run


def test_each_person_has_every_field_and_they_agree(new_worker, broker, topic):
    assert new_worker().once(simulator(topic, {"rate.limit": 1e6, "batch.size": 300})) == 0
    records = broker.consume(topic)
    schema = json.loads(records[0].value)["schema"]
    assert schema["name"] == f"{SIMULATOR}.Person"
    assert json.loads(records[0].key)["schema"]["name"] == f"{SIMULATOR}.PersonKey"
    assert [(f["field"], f["optional"]) for f in schema["fields"]] == [(f, True) for f in FIELDS]
    types = ["string", "int32", "int32", "boolean", "boolean"] + ["string"] * 21
    assert [field["type"] for field in schema["fields"]] == types
    assert schema["fields"][1]["name"] == "org.apache.kafka.connect.data.Date"

    people = [json.loads(record.value)["payload"] for record in records]
    assert len(people) == 300 and len({person["email"] for person in people}) > 290
    for record, person in zip(records, people, strict=True):
        assert json.loads(record.key)["payload"] == {"email": person["email"]}
        assert all(value not in (None, "") for value in person.values())
        assert person["fullName"] == f"{person['firstName']} {person['lastName']}"
        assert re.fullmatch(rf"\w+\.{person['lastName'].lower()}\d+@example\.\w+", person["email"])
        assert re.fullmatch(r"[2-9]\d\d-555-01\d\d", person["telephoneNumber"])
        assert person["isMale"] == (person["sex"] == "MALE") != person["isFemale"]
        born = datetime.date(1970, 1, 1) + datetime.timedelta(person["dateOfBirth"])
        years = (datetime.date.today() - born).days / 365.25
        assert person["age"] >= 18 and -0.01 < years - person["age"] < 1.01


def test_each_task_keeps_to_the_rate_and_goes_on_after_kill_9(new_worker, broker, topic):
    connector = simulator(topic, {"rate.limit": 4, "tasks.max": 2})
    before = datetime.datetime.now().timestamp()
    worker = new_worker().start(connector)
    worker.wait_running(connector["name"], 2)
    records = broker.consume(topic, 10)
    assert len(records) <= 2 * (4 * (records[-1].timestamp / 1000 - before) + 2)
    wait_equal(lambda: worker.offsets(connector["name"]), [{"partition": {}, "offset": {}}])
    worker.crash()
    sent = len(broker.consume(topic))
    worker.start(connector)
    emails = [record.key for record in broker.consume(topic, sent + 2)]
    assert set(emails[sent:]) - set(emails[:sent])


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"value.schema.fields": "email,shoeSize"}, "middleName"), ({"rate.limit": 0}, "above 0")],
)
def test_refused_settings(worker, settings, words):
    config = simulator("people", settings)
    refusal = worker.post("/connectors", {"name": config["name"], "config": config})
    assert refusal.status_code == 400 and words in refusal.json()["message"]


def test_a_table_lines_up_and_shows_control_characters(show, broker, topic):
    records = [Record("café", "k", timestamp=1000), Record("a\nb\x1b[2J\x9b", timestamp=2000)]
    broker.produce(topic, records)
    dashes, heading = "-" * len(topic), "topic".ljust(len(topic))
    rule = (
        f"+------+---------------------+-{dashes}-+-----------+--------"
        "+--------------------------+----------------+"
    )
    assert show(console(topic)) == [
        rule,
        f"| key  | value               | {heading} | partition | offset "
        "| timestamp                | timestamp_type |",
        rule,
        f"| k    | café                | {topic} | 0         | 0      "
        "| 1970-01-01T00:00:01.000Z | CreateTime     |",
        rf"| null | a\nb\u001b[2J\u009b | {topic} | 0         | 1      "
        "| 1970-01-01T00:00:02.000Z | CreateTime     |",
        rule,
    ]
    narrow = show(console(topic, {"columns": "offset,value", "truncate": 3}))
    assert narrow[1::2] == ["| offset | value |", "| 0      | caf…  |", "+--------+-------+"]


def test_json_lines_hold_values_as_data(show, broker):
    topic = broker.create_topic(settings={"message.timestamp.type": "LogAppendTime"})
    broker.produce(topic, [Record('{"a":[1,"\\n"]}', b"\xff", [("h", b"1"), ("h", b"x")]), None])
    settings = PLAIN_JSON | {"format": "json", "key.converter": BYTES_CONVERTER}
    common = {"topic": topic, "partition": 0, "timestamp_type": "LogAppendTime"}
    times = [record.timestamp for record in broker.consume(topic, 2)]
    assert [json.loads(line) for line in show(console(topic, settings))] == [
        common | {"key": "/w==", "value": {"a": [1, "\n"]}, "offset": 0, "timestamp": times[0]},
        common | {"key": None, "value": None, "offset": 1, "timestamp": times[1]},
    ]
    assert show(console(topic, settings | {"columns": "headers"})) == [
        '{"headers":[{"key":"h","value":1},{"key":"h","value":"x"}]}',
        '{"headers":[]}',
    ]


def test_what_a_killed_worker_has_not_printed_is_not_committed(new_worker, broker, topic):
    broker.produce(topic, [str(number) for number in range(20_000)])
    connector = console(topic, {"format": "json"})
    worker = new_worker({"offset.flush.interval.ms": 10})
    worker.start(connector, stdout=subprocess.PIPE)
    lines = [worker.popen.stdout.readline() for _ in range(5000)]  # Then the pipe fills up.
    worker.crash()
    lines += worker.popen.stdout.readlines()[:-1]
    worker.popen.stdout.close()
    assert broker.committed(f"connect-{connector['name']}").get((topic, 0), 0) <= len(lines) + 1
    assert [json.loads(line)["offset"] for line in lines] == list(range(len(lines)))


def test_the_samples_print_people_through_a_broker_restart(new_worker, new_broker):
    kafka = new_broker()
    kafka.create_topic("people")
    worker = new_worker(PLAIN_JSON, broker=kafka)
    samples = [ROOT / f"config/{name}.properties" for name in ("simulator-source", "console-sink")]

    def offsets():
        rows = re.findall(r"@example.*\| people \| 0 +\| (\d+) ", worker.log)
        return list(dict.fromkeys(map(int, rows)))

    worker.start(*samples)
    wait_until(offsets)
    kafka.restart()
    end = len(kafka.consume("people")) + 3
    wait_until(lambda: len(offsets()) >= end)
    assert offsets()[:end] == list(range(end))
    assert '"telephoneNumber":"' in worker.log
