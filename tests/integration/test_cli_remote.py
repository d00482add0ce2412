"""The commands that work on any Connect worker, against Culvert and against Java."""

import json
import subprocess

import pytest

from harness import file_sink, file_source, unique, wait_equal, wait_lines, write_properties
from harness.cli import HOSTILE, client_of, culvert
from harness.editions import USES_EDITION, install
from harness.trouble import TROUBLE_PLUGINS, trouble_sink
from test_rest_security import BASIC_AUTH, with_login


@pytest.fixture(scope="module", params=["worker", "java_worker"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def cli(either):
    yield client_of(either)
    for name in either.call("GET", "/connectors"):
        either.remove(name)


def test_apply_shows_the_difference_and_changes_only_that(cli, either, topic, tmp_path):
    config = file_sink(tmp_path / "out", topic, {"db.password": "hunter2"})
    name, path = config["name"], write_properties(tmp_path / "sink.properties", config)
    assert f"  + topics={topic}\n" in cli("apply", path, "--dry-run", "--exit-code", status=6).out
    assert cli("list").out == "There is no connector.\n"
    assert f"{name} is RUNNING, tasks: 1 running" in cli("apply", path).out
    assert cli("apply", path, "--exit-code").out == f"{name} ({path}): unchanged\n"

    changed = config | {"db.password": "hunter3", "tasks.max": "1", "file": None}
    write_properties(path, changed)
    assert "hunter" not in cli("apply", path, "--dry-run").out
    [done] = cli("apply", path, "--json", "--no-wait").json
    assert (done["action"], done["applied"]) == ("update", True)
    assert done["changes"] == [
        {"key": "db.password", "from": "[hidden]", "to": "[hidden]"},
        {"key": "file", "from": config["file"], "to": None},
        {"key": "tasks.max", "from": None, "to": "1"},
    ]
    assert either.call("GET", f"/connectors/{name}/config")["db.password"] == "hunter3"


def test_one_bad_file_keeps_all_from_being_applied(cli, either, topic, tmp_path):
    good = write_properties(tmp_path / "good", file_sink(None, topic))
    bad = tmp_path / "bad.json"
    bad.write_text(json.dumps(file_sink(None, topic, {"tasks.max": HOSTILE + "x"}), indent=1))
    assert f"{bad}: line 5: error: " in cli("apply", good, bad, status=3).out
    assert either.call("GET", "/connectors") == []


def test_a_sink_is_steered_and_rewound(cli, either, broker, topic, tmp_path):
    out = tmp_path / "out"
    broker.produce(topic, ["a", "b", "c"])
    name = either.create(file_sink(out, topic, {"name": unique("a b&ü?")}))
    either.wait_running(name)
    wait_equal(lambda: cli("offsets", name).rows[1:], [[f"{topic}:0", "3"]])
    assert cli("list").rows[1] == [name, "sink", "RUNNING", "1 running", "FileStreamSink"]
    assert [row[1:3] for row in cli("status").rows[1:]] == [
        ["connector", "RUNNING"],
        ["task 0", "RUNNING"],
    ]
    assert "culvert stop" in cli("offsets", "reset", name, status=3).err

    assert cli("pause", "--all").out == f"{name} is PAUSED, tasks: 1 paused\n"
    assert cli("list", "-q", "--state", "paused").out == f"{name}\n"
    assert cli("list", "--json", "--state", "running").json == []
    assert cli("stop", name, "--json").json[0]["connector"]["state"] == "STOPPED"
    assert cli("offsets", "set", name, f"{topic}:0=2").rows[1] == [f"{topic}:0", "3", "2"]
    cli("resume", name)
    assert wait_lines(out, 4) == ["a", "b", "c", "c"]
    assert "deleted" in cli("delete", name).out
    assert either.call("GET", "/connectors") == []


def test_a_sources_offsets_are_saved_and_restored(cli, either, topic, tmp_path):
    (tmp_path / "in").write_text("a\nb\n")
    name = either.create(file_source(tmp_path / "in", topic))

    def positions():
        return [each["offset"]["position"] for each in either.offsets(name)]

    wait_equal(positions, [4])
    cli("stop", name)
    saved = cli("offsets", name, "--json").out
    cli("offsets", "set", name, "position=two", status=1)
    cli("offsets", "set", name, "position=2")
    assert positions() == [2]
    cli("offsets", "reset", name)
    assert positions() == []
    cli("offsets", "set", name, "--input", "-", stdin=saved)
    assert positions() == [4]


def test_a_failure_is_shown_without_secrets_and_restarted(cli, either, topic, tmp_path):
    path = tmp_path / "token=hunter2" / "out"
    name = either.create(file_sink(path, topic))
    assert "hunter2" in either.wait_failed(name)
    shown = cli("status", name, status=4).out
    assert f"{name}, task 0:" in shown
    assert "[hidden]" in shown
    assert " at org.apache" not in shown
    assert (" at org.apache" in cli("status", "--trace", status=4).out) == either.java
    assert "hunter2" not in shown + cli("status", "--json", status=4).out
    path.parent.mkdir()
    assert cli("restart", "--all", "--failed").out == f"{name} is RUNNING, tasks: 1 running\n"
    assert cli("restart", name, "--task", 0, "--no-wait").out == f"{name} is restarting\n"


def test_an_unknown_connector(cli, either, topic):
    name = either.create(file_sink(None, topic))
    for words in ("status", "pause", "stop", "delete", "offsets", "tap", "dlq list", "dlq replay"):
        assert f"Did you mean {name}?" in cli(*words.split(), name[:-1], status=5).err


def test_java_lacks_what_is_culverts_own(java_worker, topic):
    name = java_worker.create(file_sink(None, topic))
    for words in (["top"], ["tap", name], ["dlq", "list", name], ["dlq", "replay", name]):
        assert "needs a Culvert worker" in client_of(java_worker)(*words, status=3).err
    java_worker.remove(name)


def test_check_judges_each_connector_of_a_java_worker(java_worker, topic, tmp_path):
    configs = {
        "fine": {"db.password": "hunter2", HOSTILE: "1"},
        "elsewhere": {"file": "/var/lib/connect/out"},
    }
    for name, settings in configs.items():
        config = file_sink(None, topic, settings | {"name": name})
        body = {"name": name, "config": config, "initial_state": "STOPPED"}
        java_worker.call("POST", "/connectors", body)
    outcome = culvert("check", java_worker.url, status=3, cwd=tmp_path)
    assert outcome.rows[:3] == [
        ["NAME", "CLASS", "ON CULVERT", "MISSING"],
        ["elsewhere", "FileStreamSink", "needs changes", "-"],
        ["fine", "FileStreamSink", "runs", "-"],
    ]
    assert "file.allowed.paths" in outcome.out
    assert "1 of 2 connectors would run unchanged." in outcome.out
    assert "hunter2" not in outcome.out

    settings = java_worker.settings | {"file.allowed.paths": "/var/lib/connect"}
    report = culvert(
        "check", write_properties(tmp_path / "worker", settings), java_worker.url, "--json"
    )
    assert [each["verdict"] for each in report.json["connectors"]] == ["runs", "runs"]
    client_of(java_worker)("delete", *configs)


def test_check_names_the_plugins_that_are_missing(new_worker, topic, tmp_path):
    plugins = tmp_path / "plugins"
    plugins.mkdir()
    install(plugins / "edition.so", "1")
    worker = new_worker({"plugin.path": f"{plugins},{TROUBLE_PLUGINS['plugin.path']}"}).start()
    worker.create(file_sink(None, topic, USES_EDITION | {"name": "a"}))
    worker.create(trouble_sink(tmp_path / "out", topic, {"name": "b"}))
    assert [row[2:] for row in culvert("check", worker.url, status=3).rows[1:3]] == [
        ["needs plugins", "Edition"],
        ["needs plugins", "TroubleSink"],
    ]
    assert "2 of 2" in culvert("check", worker.folder / "worker.properties", worker.url).out


def test_a_login_and_a_private_issuer(new_worker, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=worker"
    )
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    (tmp_path / "both.pem").write_text(key.read_text() + certificate.read_text())
    tls = {"ssl.keystore.type": "PEM", "ssl.keystore.location": tmp_path / "both.pem"}
    worker = with_login(new_worker(BASIC_AUTH | tls | {"rest.jaas.file": "jaas.conf"}))
    worker.url = worker.settings["listeners"] = worker.url.replace("http:", "https:")
    worker.http.verify = str(certificate)
    cli = client_of(worker.start())

    assert "--ca" in cli("list", status=2).err
    trusting = ("list", "--ca", certificate)
    assert "Give --user" in cli(*trusting, status=2).err
    assert "CULVERT_PASSWORD" in cli(*trusting, "--user", "alice", status=2).err
    wrong = {"CULVERT_USER": "alice", "CULVERT_PASSWORD": "guess"}
    assert "refused the user" in cli(*trusting, env=wrong, status=2).err
    password = worker.write("password", "pass:wörd\r\n")
    assert cli(*trusting, "--password-file", password, "--json", env=wrong).json == []
