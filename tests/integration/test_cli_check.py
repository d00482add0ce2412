"""culvert check, on files."""

import json
import socket

import pytest

from harness import ROOT, write_properties
from harness.cli import HOSTILE, culvert

WORKER = {
    "bootstrap.servers": "127.0.0.1:1",
    "key.converter": "StringConverter",
    "value.converter": "StringConverter",
    "offset.storage.file.filename": "offsets",
}
CLUSTER = {"offset.storage.file.filename": None, "group.id": "g", "listeners": "http://localhost:1"}
CLUSTER |= {f"{kind}.storage.topic": kind for kind in ("config", "offset", "status")}
SINK = {"name": "a", "connector.class": "FileStreamSink", "topics": "t"}
SOURCE = {"name": "a", "connector.class": "FileStreamSource", "topic": "t"}
JDBC = {"name": "a", "connection.url": "jdbc:sqlite:a.db", "value.converter": "JsonConverter"}
JDBC_SINK = JDBC | {"connector.class": "JdbcSinkConnector", "topics": "t"}
JDBC_SINK |= {"value.converter.schemas.enable": "true"}
JDBC_SOURCE = JDBC | {"connector.class": "JdbcSourceConnector", "mode": "bulk", "query": "select 1"}
JDBC_SOURCE |= {"topic.prefix": "t"}
S3 = SINK | {
    "connector.class": "S3SinkConnector",
    "s3.bucket.name": "bucket",
    "flush.size": 100,
    "storage.class": "io.confluent.connect.s3.storage.S3Storage",
    "format.class": "io.confluent.connect.s3.format.json.JsonFormat",
}
BY_CLOCK = {"rotate.schedule.interval.ms": 1000, "timezone": "UTC"}
NULLS = {"behavior.on.null.values": "ignore"}
DLQ = "errors.deadletterqueue."
QUEUE = SINK | {DLQ + "topic.name": "q"}
TOLERANT, CONTEXT = {"errors.tolerance": "all"}, {DLQ + "context.headers.enable": True}
PROVIDER = {"config.providers": "env", "config.providers.env.class": "EnvVarConfigProvider"}


def step(kind, **options):
    own = {f"transforms.x.{key.replace('_', '.')}": value for key, value in options.items()}
    return {"transforms": "x", "transforms.x.type": kind} | own


@pytest.fixture
def check(tmp_path):
    """Each file is settings, text or bytes. Gives the findings as (line, level, message)."""

    def run(*files, status=0, env=None):
        paths = [tmp_path / f"{number}.conf" for number in range(len(files))]
        for path, content in zip(paths, files, strict=True):
            if isinstance(content, dict):
                write_properties(path, content)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        report = culvert("check", "--json", *paths, status=status, env=env, cwd=tmp_path).json
        found = [finding for file in report["files"] for finding in file["findings"]]
        return [(each["line"], each["level"], each["message"]) for each in found]

    return run


def assert_findings(found, *expected):
    assert [each[:2] for each in found] == [each[:2] for each in expected], found
    for (*_, message), (*_, part) in zip(found, expected, strict=True):
        assert part in message


def test_the_samples_have_no_error_or_warning():
    names = ["worker.properties", "file-source.properties", "file-sink.json"]
    names += ["jdbc-sink.properties", "mirror-source.properties", "reshape-topic.properties"]
    said = culvert("check", *names, cwd=ROOT / "config").out
    assert said.splitlines() == [f"{name}: ok" for name in names]
    culvert("check", "--strict", ROOT / "config/distributed.properties")


def test_every_mistake_of_a_worker_is_found_at_once(check):
    text = """bootstrap.server=localhost:9092
        key.converter=JsonConvertr
        value.converter=JsonConverter
        offset.flush.interval.ms=10s
        offset.storage.file.filename=offsets
        listeners=localhost:8083
        producer.compression.type=zip
    """
    assert_findings(
        check(text, status=3),
        (None, "error", '"bootstrap.servers"'),
        (1, "warning", "Did you mean bootstrap.servers?"),
        (2, "error", "Did you mean org.apache.kafka.connect.json.JsonConverter?"),
        (4, "error", "Not a number"),
        (6, "error", "is not a listener"),
        (7, "error", "producer.compression.type"),
    )


@pytest.mark.parametrize("form", ["properties", "flat", "nested", "notepad"])
def test_mistakes_of_a_connector_have_their_lines(check, form):
    config = SINK | {"tasks.max": "two", "fiel": "x"} | step("MaskField$Value", field="card")
    lines = "".join(f"{key}={value}\n" for key, value in config.items())
    text, first = {
        "properties": (lines, 1),
        "flat": (json.dumps(config, indent=1), 2),
        "nested": (json.dumps({"name": "a", "config": config}, indent=1), 4),
        "notepad": ("\ufeff# Mine\r\n\r\n" + lines.replace("\n", " \r\n"), 3),
    }[form]
    assert_findings(
        check(text, status=3),
        (None, "error", '"transforms.x.fields"'),
        (first + 3, "error", "tasks.max"),
        (first + 4, "warning", "Did you mean file?"),
        (first + 7, "warning", "Did you mean transforms.x.fields?"),
    )


def test_the_report_and_the_exit_status(tmp_path):
    write_properties(tmp_path / "good", SINK)
    write_properties(tmp_path / "odd", SINK | {"name": "b", HOSTILE: "1"})
    lines = culvert("check", "good", "odd", cwd=tmp_path).out.splitlines()
    assert lines[0] == "good: ok"
    assert lines[1].startswith(r"odd: line 4: warning: the setting \x1b[2J")
    assert lines[2] == "0 errors, 1 warning, 0 pieces of advice."
    culvert("check", "--strict", "odd", status=3, cwd=tmp_path)
    assert (
        "describes connector a too" in culvert("check", "good", "good", status=3, cwd=tmp_path).out
    )
    assert "absent" in culvert("check", "good", "absent", status=2, cwd=tmp_path).err
    piped = culvert("check", "/dev/stdin", stdin="name=a\nconnector.class=Nope\n", status=3)
    assert "line 2: error" in piped.out


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "no settings"),
        ('{"name": "a",\n}', "on line 2"),
        ("name=a\nconector.class=FileStreamSink", '"connector.class"'),
        (b"name=a\nfile=caf\xe9", "line 2"),
        ("name=a".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_cannot_be_understood(check, content, said):
    assert_findings(check(content, status=3), (None, "error", said))


def test_what_the_syntax_of_properties_hides(check):
    text = r"""name=a
        connector.class=FileStreamSink
        # A comment does not go on \
        topics.regex=orders\\.\
            \d+
        file="out"
        tasks.max=1
        tasks.max=2
        name=a
    """
    assert_findings(
        check(text),
        (4, "warning", "a backslash in topics.regex is dropped"),
        (6, "warning", "the quotes"),
        (8, "warning", "on line 7 too"),
    )


@pytest.mark.parametrize(
    ("worker", "connector", "said", "cure"),
    [
        ({}, SINK | TOLERANT, "not kept", QUEUE | CONTEXT),
        ({}, QUEUE | CONTEXT, "still fails the task", TOLERANT),
        ({}, QUEUE | TOLERANT, "will not say why", CONTEXT),
        (
            CLUSTER | {"config.storage.replication.factor": 1},
            QUEUE | TOLERANT | CONTEXT,
            "3 replicas",
            {DLQ + "topic.replication.factor": 1},
        ),
        ({"value.converter": "Json"}, SINK, '"payload"', {"value.converter": "String"}),
        (
            {"key.converter": "Json"},
            SINK | {"value.converter": "String"},
            "Keys are still read",
            {"key.converter": "String"},
        ),
        ({}, JDBC_SINK | {"value.converter.schemas.enable": False}, "ApplySchema", JDBC_SINK),
        ({}, JDBC_SOURCE, "BNI=", {"value.converter.decimal.format": "NUMERIC"}),
        ({}, S3 | NULLS, "falls quiet", BY_CLOCK),
        ({}, S3 | BY_CLOCK, "tombstone", NULLS),
        ({}, SOURCE | {"producer.override.acks": 1}, "lose", {"producer.override.acks": "all"}),
        ({}, SOURCE | step("ValueToKey", fields="id"), "Struct{", {"key.converter": "Json"}),
        (
            {},
            SINK | step("Filter"),
            "drops every record",
            step("Filter", predicate="p")
            | {"predicates": "p", "predicates.p.type": "RecordIsTombstone"},
        ),
        (
            {},
            SINK | step("ReplaceField$Value", blacklist="a"),
            "Both obey exclude",
            step("ReplaceField$Value", blacklist=None, exclude="a"),
        ),
        (
            {},
            SINK | step("TimestampRouter", timestamp_format="YYYYMM"),
            "New Year",
            step("TimestampRouter", timestamp_format="yyyyMM"),
        ),
        (
            PROVIDER,
            JDBC_SINK | {"connection.password": "hunter2"},
            "placeholder",
            {"connection.password": "${env:PATH}"},
        ),
    ],
)
def test_advice_on_a_connector_ends_with_its_cause(check, worker, connector, said, cure):
    [(_, level, message)] = check(WORKER | worker, connector)
    assert (level, said in message) == ("advice", True), message
    assert check(WORKER | worker, connector | cure) == []


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"offset.storage.file.filename": "/tmp/connect.offsets"}, "empty /tmp"),
        ({"listeners": "http://:8083"}, "Whoever can reach"),
        ({"listeners": "http://:8083", "ssl.client.auth": "required"}, "Whoever can reach"),
        (CLUSTER | {"listeners": None}, "127.0.0.1 only"),
        ({"security.protocol": "SSL", "producer.security.protocol": "SSL"}, "consumer.security"),
        ({"producer.acks": 0}, "lose"),
    ],
)
def test_advice_on_a_worker(check, settings, said):
    [(_, level, message)] = check(WORKER | settings)
    assert (level, said in message) == ("advice", True), message


def test_offsets_in_memory_mark_a_standalone_worker(check):
    memory = {"offset.storage": "memory", "offset.storage.file.filename": None}
    assert check(WORKER | memory | {"group.id": "g"}) == []


def test_overrides_must_add_up_to_a_client(check):
    sasl = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN"}
    sink = SINK | {f"consumer.override.{key}": value for key, value in sasl.items()}
    [(_, level, message)] = check(WORKER, sink, status=3)
    assert (level, "sasl.jaas.config is not set" in message) == ("error", True), message
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    login = {"consumer.sasl.jaas.config": f'{module} required username="a" password="b";'}
    assert check(WORKER | login, sink) == []
    assert check(sink) == []


def test_a_cluster_holds_connectors_to_its_allowed_paths(check):
    source = SOURCE | {"file": "/var/log/app.log"}
    assert check(WORKER, source) == []
    assert_findings(check(WORKER | CLUSTER, source, status=3), (4, "error", "file.allowed.paths"))


def test_placeholders_need_the_worker_and_no_secret_is_shown(check):
    provided = SINK | {"tasks.max": "${env:SECRET}"}
    assert_findings(check(provided), (4, "advice", "not checked"))
    found = check(WORKER | PROVIDER, provided, status=3, env={"SECRET": "hunter2"})
    assert_findings(found, (4, "error", "Invalid value ${env:SECRET}"))
    written = SINK | {"tasks.max": "postgres://me:hunter2@db"}
    assert_findings(check(written, status=3), (4, "error", "Invalid value [hidden]"))


def test_a_password_is_not_given_away_by_hiding_it_in_a_name(check):
    text = "".join(f"{key}={value}\n" for key, value in JDBC_SINK.items())
    found = check(text + "connection.password=old\nconnection.password=password\n")
    assert any("connection.password is set on line" in message for *_, message in found), found


def test_variables_count_as_they_do_for_a_worker(tmp_path):
    path = write_properties(tmp_path / "worker", WORKER)
    said = culvert(
        "check",
        path,
        env={"CULVERT_ENV_PREFIX": "CONNECT_", "CONNECT_VALUE_CONVERTER": "Nope"},
        status=3,
    ).out
    assert said.startswith("variable CONNECT_VALUE_CONVERTER: error")


def test_nothing_is_reached_taken_or_written(check, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        worker = WORKER | {"bootstrap.servers": address, "listeners": f"http://{address}"}
        avro = {
            "value.converter": "Avro",
            "value.converter.schema.registry.url": f"http://{address}",
        }
        database = JDBC_SINK | {"name": "b", "connection.url": f"jdbc:postgresql://{address}/db"}
        assert check(worker, SINK | avro | {"file": "out"}, database) == []
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert {path.suffix for path in tmp_path.iterdir()} == {".conf"}
