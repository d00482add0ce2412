"""Worker and connector files: as people save them, with mistakes, and with keys that do nothing."""

import json
import re
import shutil

import pytest

from harness import ROOT, file_sink, file_source, unique, wait_lines


def as_text(settings, separator="=", end="\n"):
    pairs = [(key, value) for key, value in settings.items() if value is not None]
    return "".join(f"{key}{separator}{value}{end}" for key, value in pairs)


def warnings(worker):
    return [line for line in worker.log.splitlines() if re.search(r"\b(WARN|ERROR)\b", line)]


def test_files_work_as_people_save_them(new_worker, broker, topic):
    worker = new_worker()
    lines = worker.write("données d'été.txt", "one\n")
    forms = {
        "windows": lambda config: "\ufeff" + as_text(config, end="\r\n"),
        "spaces": lambda config: "\n  " + as_text(config, " \t= ", " \t\n\n  "),
        "colons": lambda config: "! note\r" + as_text(config, ": ", "\r"),
        "latin-1-comment": lambda config: b"# caf\xe9\n" + as_text(config).encode(),
        "flat": lambda config: "\ufeff" + json.dumps(config | {"tasks.max": 1}, indent=2) + "\r\n",
        "body": lambda config: json.dumps({"name": config.pop("name"), "config": config}),
    }
    files = [
        worker.write(name, form(file_source(lines, topic, {"name": name})))
        for name, form in forms.items()
    ]
    paused = {"name": "paused", "initial_state": "paused", "config": file_source(lines, topic)}
    del paused["config"]["name"]
    saved = "\ufeff" + as_text(worker.settings, " = ", " \r\n")
    worker.start(
        *files,
        worker.write("paused.json", json.dumps(paused)),
        worker_file=worker.write("w", saved),
    )
    for name in forms:
        worker.wait_running(name)
    worker.wait_for(lambda: (worker.status("paused") or {}).get("connector"), "its status")
    assert worker.status("paused")["connector"]["state"] == "PAUSED"
    assert broker.values(topic, len(forms)) == [b"one"] * len(forms)
    assert warnings(worker) == []


def test_quotes_and_comments_stay_in_a_value_with_a_warning(new_worker):
    worker = new_worker()
    text = 'name=a\nconnector.class=FileStreamSink\nfile="out"\ntopics.regex=none # all of them\n'
    worker.start(worker.write("habits", text)).wait_running("a")
    assert worker.call("GET", "/connectors/a/config")["file"] == '"out"'
    assert "habits: line 3: the value of file includes the quotes around it" in worker.log
    assert "habits: line 4: the value of topics.regex includes the #" in worker.log


def test_the_sample_files_run(new_worker, broker):
    """Only what tests must not share is changed: the broker, the port, topics and names."""
    worker, topic = new_worker(), broker.create_topic()
    broker.create_topic(f"{topic}-wrapped")
    shutil.copytree(ROOT / "config", worker.folder / "config")
    files = {path.name: path for path in (worker.folder / "config").iterdir()}
    for path in files.values():
        text = path.read_text().replace("localhost:9092", broker.address)
        text = re.sub(r'(topics?(?:=|": "))lines', rf"\g<1>{topic}", text)
        path.write_text(text.replace('"file-sink"', f'"{unique()}"'))
    main = files["worker.properties"]
    main.write_text(main.read_text() + f"listeners={worker.url}\n")
    worker.write("lines.txt", "text\n")
    connectors = ["file-source.properties", "file-sink.json", "reshape-topic.properties"]
    worker.start(*(files[name] for name in connectors), worker_file=main)
    assert wait_lines(worker.folder / "lines.copy.txt", 1) == ["text"]
    wrapped = [json.loads(value) for value in broker.values(f"{topic}-wrapped", 1)]
    assert wrapped == [{"line": "text", "origin": "file"}]
    assert warnings(worker) == []


def test_java_and_distributed_settings_are_harmless(new_worker):
    worker = new_worker(
        {
            "group.id": "cluster",
            "config.storage.topic": "configs",
            "offset.storage.topic": "offsets",
            "offset.storage.replication.factor": 1,
            "status.storage.topic": "statuses",
            "exactly.once.source.support": "enabled",
            "plugin.discovery": "hybrid_warn",
            "plugin.path": "libs/connect-file.jar, present.jar,/no/such/folder,",
        }
    )
    worker.write("present.jar", "PK")
    assert warnings(worker.start()) == []


@pytest.mark.parametrize(
    "change, expected",
    [
        (
            lambda text: text.encode("utf-16"),
            ["bad.properties", "UTF-16", "Save the file as UTF-8"],
        ),
        (lambda text: b"\n\nx=caf\xe9\n" + text.encode(), ["bad.properties: line 3", "Latin-1"]),
        (
            lambda text: text.replace("bootstrap.", "boot."),
            ['Missing required configuration "boot'],
        ),
        (
            lambda text: "\n" + "offset.flush.timeout.ms=5s\n" + text,
            ["bad.properties: line 2: Invalid value 5s for configuration offset.flush.timeout.ms"],
        ),
        (
            lambda text: text + "value.converter=JsonConvertor\n",
            ["bad.properties: line", "Did you mean org.apache.kafka.connect.json.JsonConverter?"],
        ),
        (
            lambda text: text + "config.providers=v\nconfig.providers.v.class=com.example.Vault\n",
            ["config.providers.v.class", "com.example.Vault"],
        ),
        (
            lambda text: text + "connector.client.config.override.policy=com.example.Policy\n",
            ["connector.client.config.override.policy"],
        ),
        (lambda text: "name=a\nconnector.class=FileStreamSink\n", ["looks like a connector's"]),
    ],
    ids=["utf-16", "latin-1", "missing", "type", "class", "provider", "policy", "swapped"],
)
def test_a_bad_worker_file_gives_one_message(new_worker, change, expected):
    worker = new_worker()
    bad = worker.write("bad.properties", change(as_text(worker.settings)))
    assert worker.start(worker_file=bad, wait=False).wait_exit() == 2
    (message,) = [line for line in worker.log.splitlines() if expected[0] in line]
    assert all(part in worker.log[worker.log.index(message) :] for part in expected), worker.log


@pytest.mark.parametrize(
    "content, expected",
    [
        (None, ["bad.json", "No such file"]),
        ('{\n"name": "a",\n}', ["bad.json", "not valid JSON", "line 3", "no comma"]),
        ("name=a\nconnector.class=FileStreamSorce\n", ["bad.json", "FileStreamSourceConnector?"]),
        ("name=a\nconnector.class=FileStreamSource\n", ["bad.json", 'configuration "topic"']),
    ],
    ids=["absent", "syntax", "class", "invalid"],
)
def test_a_bad_connector_file_stops_the_worker(new_worker, content, expected):
    worker = new_worker()
    if content:
        worker.write("bad.json", content)
    assert worker.start(worker.folder / "bad.json", wait=False).wait_exit() in (2, 3)
    assert all(part in worker.log for part in expected), worker.log


def test_unused_keys_get_a_warning_each(new_worker, topic):
    unused_in_worker = {
        "offset.flush.intervall.ms": "Did you mean offset.flush.interval.ms?",
        "listener": "Did you mean listeners?",
        "producer.linger": "Did you mean producer.linger.ms?",
        "value.converter.converter.encodng": "Did you mean value.converter.converter.encoding?",
        "config.providers.file.class": "not listed in config.providers",
    }
    unused_in_connector = {
        "task.max": "Did you mean tasks.max?",
        "transforms.used.feild": "Did you mean transforms.used.field?",
        "transforms.forgotten.type": "not listed in transforms",
        "predicates.p.type": "not listed in predicates",
        "value.converter.schemas.enable": "Set value.converter in the connector too",
        "consumer.max.poll.records": "start with consumer.override.",
        "consumer.override.max.pol.records": "Did you mean consumer.override.max.poll.records?",
        "producer.override.acks": "no such Kafka client",
    }
    worker = new_worker(dict.fromkeys(unused_in_worker, "a-value") | {"producer.acks": "all"})
    used = {
        "transforms": "used",
        "transforms.used.type": "HoistField$Value",
        "transforms.used.field": "line",
        "consumer.override.max.poll.records": "10",
    }
    config = file_sink("out", topic, used | dict.fromkeys(unused_in_connector, "a-value"))
    worker.start().wait_running(worker.create(config))
    expected = unused_in_worker | unused_in_connector
    for key, advice in expected.items():
        (line,) = [line for line in warnings(worker) if f" {key} is not used" in line]
        assert advice in line
    assert len(warnings(worker)) == len(expected)
    assert re.search(r"worker.properties: line \d+: the setting listener is", worker.log)
    assert "a-value" not in worker.log
