"""The spool directory sources in a worker. tests/unit/spooldir has the files that they read."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from harness import JSON_CONVERTER, ROOT, unique, wait_equal, wait_until

PACKAGE = "com.github.jcustenborder.kafka.connect"
PLAIN_JSON = {
    "key.converter": JSON_CONVERTER,
    "key.converter.schemas.enable": False,
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": False,
}
MODIFIED = 1_706_702_400


class Spool:
    def __init__(self, root, topic):
        self.topic = topic
        self.input, self.finished, self.error = (root / n for n in ("input", "finished", "error"))
        for folder in (self.input, self.finished, self.error):
            folder.mkdir(parents=True)

    def connector(self, settings=None):
        return {
            "name": unique("spool"),
            "connector.class": f"{PACKAGE}.spooldir.SpoolDirCsvSourceConnector",
            "topic": self.topic,
            "input.path": str(self.input),
            "finished.path": str(self.finished),
            "error.path": str(self.error),
            "input.file.pattern": r".*\.csv",
            "csv.first.row.as.header": True,
            "schema.generation.enabled": True,
            "empty.poll.wait.ms": 20,
        } | (settings or {})

    def drop(self, name, text):
        draft = self.input / "draft"
        draft.write_text(text)
        os.utime(draft, (MODIFIED, MODIFIED))
        return draft.rename(self.input / name)

    def wait_empty(self):
        wait_equal(lambda: list(self.input.iterdir()), [])


@pytest.fixture
def spool(tmp_path, topic):
    return Spool(tmp_path, topic)


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(PLAIN_JSON).start()


def numbered(first, end):
    return "n\n" + "".join(f"{n}\n" for n in range(first, end))


def numbers(broker, topic, count=0):
    return [int(json.loads(value)["n"]) for value in broker.values(topic, count)]


def test_records_have_javas_schemas_and_headers(run, spool, broker, topic):
    path = spool.drop("a.b.csv", "id,name\n1,Ann\n")
    envelopes = {"key.converter": JSON_CONVERTER, "value.converter": JSON_CONVERTER}
    run(spool.connector(envelopes | {"timestamp.mode": "FILE_TIME"}))
    (record,) = broker.consume(topic, 1)

    def struct(name, *fields):
        members = [{"type": "string", "optional": True, "field": field} for field in fields]
        return {"type": "struct", "fields": members, "optional": False, "name": f"{PACKAGE}.{name}"}

    assert json.loads(record.key) == {"schema": struct("model.Key"), "payload": {}}
    assert json.loads(record.value) == {
        "schema": struct("model.Value", "id", "name"),
        "payload": {"id": "1", "name": "Ann"},
    }
    assert record.timestamp == MODIFIED * 1000
    assert [(name, value.decode()) for name, value in record.headers] == [
        ("file.name", "a.b.csv"),
        ("file.name.without.extension", "a.b"),
        ("file.path", str(path)),
        ("file.parent.dir.name", "input"),
        ("file.length", "14"),
        ("file.offset", "1"),
        ("file.last.modified", "2024-01-31T12:00:00.000Z"),
        ("file.relative.path", "a.b.csv"),
    ]


def test_the_samples_read_what_is_there_in_one_run(new_worker, broker):
    worker, topics = new_worker(PLAIN_JSON), [broker.create_topic(), broker.create_topic()]
    spool = Spool(worker.folder / "spool", None)
    (spool.input / "customers.csv").write_text("id,name,joined\n1,Ann,2024-01-31\n")
    (spool.input / "events.json").write_text('[{"id": 1, "kind": "click"}]')
    files = [
        worker.write(name, (ROOT / "config" / name).read_text() + f"topic={topic}\n")
        for name, topic in zip(
            ("spooldir-csv.properties", "spooldir-json.properties"), topics, strict=True
        )
    ]
    assert worker.once(*files) == 0
    assert [(r.key, r.value) for topic in topics for r in broker.consume(topic)] == [
        (b'{"id":1}', b'{"id":1,"name":"Ann","joined":19753}'),
        (b'{"id":"1"}', b'{"id":"1","kind":"click"}'),
    ]
    assert sorted(os.listdir(spool.finished)) == ["customers.csv", "events.json"]
    assert "is not used" not in worker.log


def test_apply_schema_infers_the_types_of_a_generated_schema(run, spool, broker, topic):
    spool.drop("a.csv", "id,code,price,day\n1,007,2.5,2024-01-31\n")
    infer = {
        "transforms": "types",
        "transforms.types.type": "culvert.transforms.ApplySchema",
        "transforms.types.schema.infer": True,
    }
    run(spool.connector(infer))
    assert broker.values(topic, 1) == [b'{"id":1,"code":"007","price":2.5,"day":19753}']


def test_a_field_gives_the_timestamp(run, spool, broker, topic):
    at = {"type": "INT64", "name": "org.apache.kafka.connect.data.Timestamp"}
    settings = {
        "schema.generation.enabled": False,
        "value.schema": json.dumps({"type": "STRUCT", "fieldSchemas": {"at": at}}),
        "timestamp.mode": "FIELD",
        "timestamp.field": "at",
    }
    spool.drop("a.csv", "at\n2024-01-31 12:00:01\n")
    run(spool.connector(settings))
    assert [(r.key, r.timestamp) for r in broker.consume(topic, 1)] == [
        (None, MODIFIED * 1000 + 1000)
    ]


def test_the_same_file_is_read_again_each_time_it_comes(run, worker, spool, broker, topic):
    name = run(spool.connector({"cleanup.policy": "DELETE"}))
    for _ in range(3):
        spool.drop("daily.csv", numbered(0, 3))
        spool.wait_empty()
    assert numbers(broker, topic) == [0, 1, 2] * 3
    wait_equal(lambda: worker.offsets(name), [])


def test_a_file_that_stays_keeps_javas_offset(run, worker, spool):
    spool.drop("a.csv", numbered(0, 3))
    name = run(spool.connector({"cleanup.policy": "NONE"}))
    want = [{"partition": {"fileName": "a.csv"}, "offset": {"offset": 3}}]
    wait_equal(lambda: worker.offsets(name), want)


def test_a_file_waits_for_a_writer_that_pauses(new_worker, spool, broker, topic):
    worker, path = new_worker(PLAIN_JSON), spool.drop("a.csv", "n\n0\n1")
    with path.open("a") as writer:
        assert worker.once(spool.connector()) == 0
        assert f'the program that is writing "{path}"' in worker.log
        writer.write("1\n2\n")
    assert worker.once(spool.connector()) == 0
    assert numbers(broker, topic) == [0, 11, 2]


def test_what_a_task_waits_for_shows_no_provided_value(new_worker, spool):
    provider = {"config.providers": "env", "config.providers.env.class": "EnvVarConfigProvider"}
    worker = new_worker(PLAIN_JSON | provider, env={"INBOX": str(spool.input)})
    connector = spool.connector({"input.path": "${env:INBOX}"})
    with spool.drop("a.csv", "n\n0").open("a"):
        worker.start(connector).wait_running(connector["name"])
        awaited = wait_until(lambda: worker.progress(connector["name"])[0]["waiting_for"])
    assert '"${env:INBOX}/a.csv"' in awaited


def test_a_file_is_finished_although_its_rows_are_filtered(run, spool, broker, topic):
    spool.drop("a.csv", numbered(0, 4))
    only = {"transforms.only.type": "culvert.transforms.Select", "transforms.only.where": "n = 1"}
    run(spool.connector(only | {"transforms": "only"}))
    spool.wait_empty()
    assert numbers(broker, topic) == [1]


def test_tasks_share_the_files(run, worker, spool, broker, topic):
    for number in range(20):
        spool.drop(f"{number}.csv", numbered(number, number + 1))
    name = run(spool.connector({"tasks.max": 3}))
    spool.wait_empty()
    assert sorted(numbers(broker, topic)) == list(range(20))
    wait_until(lambda: all(task["records"] for task in worker.progress(name)))


def test_a_bad_line_is_named_and_the_rows_before_it_arrive(run, worker, spool, broker, topic):
    spool.drop("a.csv", "n,m\n0,x\n\n1,x\n2\n3,x\n")
    spool.drop("b.csv", numbered(4, 5))
    name = run(spool.connector())
    trace = worker.wait_failed(name)
    assert f'line 5 of "{spool.input}/a.csv": the row has 1 cell' in trace
    assert numbers(broker, topic) == [0, 1] and os.listdir(spool.error) == ["a.csv"]
    worker.call("POST", f"/connectors/{name}/tasks/0/restart")
    assert numbers(broker, topic, 3) == [0, 1, 4]


def test_a_row_that_kafka_refuses_keeps_its_file_in_place(run, worker, spool, broker, topic):
    path = spool.drop("a.csv", f"n\n0\n{'1' * 2_000_000}\n2\n")
    name = run(spool.connector())
    assert "max.request.size" in worker.wait_failed(name) and path.exists()
    worker.call("PATCH", f"/connectors/{name}/config", {"errors.tolerance": "all"})
    spool.wait_empty()
    assert numbers(broker, topic) == [0, 2]


def test_links_do_not_lead_out_of_the_allowed_paths(run, worker, spool, broker, topic):
    (spool.input / "a.csv").symlink_to("/etc/passwd")
    assert "file.allowed.paths" in worker.wait_failed(run(spool.connector()))
    assert broker.values(topic) == []
    config = spool.connector({"error.path": "/etc"})
    refusal = worker.post("/connectors", {"name": config["name"], "config": config})
    assert refusal.status_code == 400 and "file.allowed.paths" in refusal.text


def test_files_move_to_another_file_system(new_worker, spool, broker, topic):
    spool.drop("a.csv", numbered(0, 3))
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        assert new_worker(PLAIN_JSON).once(spool.connector({"finished.path": elsewhere})) == 0
        (moved,) = Path(elsewhere).iterdir()
        assert (moved.name, moved.read_text()) == ("a.csv", numbered(0, 3))
        assert moved.stat().st_mtime == MODIFIED and os.listdir(spool.input) == []


def test_kill_9_and_a_broker_restart_lose_nothing(new_worker, new_broker, tmp_path):
    kafka = new_broker()
    spool = Spool(tmp_path, kafka.create_topic())
    path = spool.drop("a.csv", numbered(0, 5000))
    connector = spool.connector()
    slowly = {"batch.size": 10, "send.synchronous": True, "producer.override.linger.ms": 100}
    worker = new_worker(PLAIN_JSON, broker=kafka).start(connector | slowly)
    worker.wait_for(lambda: worker.status(connector["name"]) and worker.offsets(connector["name"]))
    worker.crash()
    assert path.exists()
    worker.start(connector).wait_log("Resuming")
    kafka.stop()
    later = spool.drop("b.csv", numbered(5000, 5003))
    wait_until(lambda: worker.progress(connector["name"])[0]["last_error"])
    assert later.exists()
    kafka.start()
    spool.wait_empty()
    assert list(dict.fromkeys(numbers(kafka, spool.topic))) == list(range(5003))
    assert os.listdir(spool.error) == []
