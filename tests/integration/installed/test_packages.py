"""The tarball and the Debian package, Kafka's scripts, and settings from the environment."""

import json
import re
import shutil
import stat
from pathlib import Path

import psutil
import pytest

from harness import (
    JSON_CONVERTER,
    ROOT,
    file_sink,
    file_source,
    unique,
    wait_lines,
    wait_until,
)
from installed import make, package, run
from registry.avro import AVRO, envelope, unpack

pytest_plugins = ["registry"]
pytestmark = pytest.mark.release

GLIBC = re.compile(r"(lib(c|m|dl|pthread|resolv|rt|nss_\w+)|ld-linux[\w-]*)\.so")


def test_the_tarball_moves_a_file_through_avro_with_its_own_libraries(
    home, new_worker, broker, topic, registry
):
    worker, masked = new_worker(), broker.create_topic()
    orders = [{"id": number, "card": f"4111-{number}"} for number in range(1000)]
    source = worker.write("orders", "".join(envelope(order) + "\n" for order in orders))
    avro = {"value.converter": AVRO, "value.converter.schema.registry.url": registry.url}
    mask = {
        "name": unique("mask"),
        "connector.class": "culvert.TopicSource",
        "source.topics": topic,
        "source.value.converter": JSON_CONVERTER,
        "topic": masked,
        "transforms": "mask",
        "transforms.mask.type": "org.apache.kafka.connect.transforms.MaskField$Value",
        "transforms.mask.fields": "card",
        "transforms.mask.replacement": "****",
    }
    copy = worker.folder / "copy"
    connectors = [file_source(source, topic), mask | avro, file_sink(copy, masked, avro)]
    worker.spawn([home / "bin/connect-standalone.sh", *worker.files(connectors)])

    assert wait_lines(copy, 1000) == [f"Struct{{id={n},card=****}}" for n in range(1000)]
    schema = json.loads(registry.latest(f"{masked}-value")["schema"])
    assert unpack(schema, broker.values(masked, 1)[0][5:]) == {"id": 0, "card": "****"}
    assert "Skipped a library" not in worker.log
    processes = worker.family()
    mapped = {Path(m.path) for each in processes for m in each.memory_maps() if ".so" in m.path}
    assert home / "lib/culvert/deps/librdkafka.so.1" in mapped
    assert [p for p in mapped if not p.is_relative_to(home) and not GLIBC.match(p.name)] == []
    assert worker.stop() == 143


def test_nothing_is_sought_outside_the_installation(home):
    binaries = [home / "bin/culvert", *home.glob("lib/culvert/**/*.so*")]
    paths = re.findall(r"PATH\).*\[(.*)\]", run("readelf", "--dynamic", *binaries))
    assert paths and all(each.startswith("$ORIGIN") for path in paths for each in path.split(":"))
    loaded = run("ldd", home / "bin/culvert", *home.glob("lib/culvert/plugins/*.so"))
    for name, place in re.findall(r"(\S+) => (.*)", loaded):
        assert GLIBC.match(name) or place.startswith(str(home)), name
    built_in = bytes((ROOT / ".deps/c").resolve())
    assert [p for p in home.glob("lib/culvert/deps/**/*.so*") if built_in in p.read_bytes()] == []


def test_make_install_gives_the_tarballs_files_and_replaces_a_running_program(
    home, new_worker, tmp_path
):
    install = ["install", f"DESTDIR={tmp_path}", "PREFIX=/opt/my culvert"]
    make(*install)
    prefix, worker = tmp_path / "opt/my culvert", new_worker()
    run("diff", "--recursive", "--no-dereference", prefix, home)
    worker.spawn([prefix / "bin/culvert", "standalone", *worker.files([])])
    worker.wait_for(worker.healthy)
    make(*install)
    worker.wait_running(worker.create(file_source(worker.write("in", ""), unique())))
    assert worker.stop() == 143
    shutil.rmtree(prefix)


def test_each_library_has_its_licence(home):
    licenses = home / "share/doc/culvert/licenses"
    rows = (licenses / "INDEX").read_text().split("\n\n")[1].splitlines()
    owners = dict(row.split()[:2] for row in rows)
    deps = home / "lib/culvert/deps"
    carried = {str(path.relative_to(deps)) for path in deps.rglob("*.so*")}
    assert "librdkafka.so.1" in carried
    for name in carried - {"libsqlite3.so.0"}:  # SQLite is in the public domain.
        assert any(text.stat().st_size for text in (licenses / owners[name]).iterdir()), name


def variables(settings):
    named = {"CONNECT_" + key.upper().replace(".", "_"): value for key, value in settings.items()}
    return {name: value for name, value in named.items() if value is not None}


@pytest.mark.parametrize("image", ["Confluent", "Debezium"])
def test_a_cluster_runs_from_variables_alone(image, home, new_cluster, new_worker, broker, topic):
    cluster, worker = new_cluster(), new_worker()
    env = variables(worker.settings | cluster.settings)
    env |= {"TMPDIR": worker.folder, "CONNECT_LOG4J_ROOT_LOGLEVEL": "WARN"}
    if image == "Debezium":
        for name in ["BOOTSTRAP_SERVERS", "GROUP_ID", "CONFIG_STORAGE_TOPIC", "VALUE_CONVERTER"]:
            env[name] = env.pop(f"CONNECT_{name}")
        del env["CONNECT_LISTENERS"]
        env |= {"REST_HOST_NAME": "127.0.0.1", "REST_PORT": worker.port}
    worker.spawn([home / "bin/connect-distributed.sh"], env)
    worker.wait_for(worker.healthy)

    assert list(worker.folder.iterdir()) == [worker.log_path]  # No file holds the settings.
    name = worker.create(file_source(worker.write("in", "one\n"), topic))
    assert broker.values(topic, 1) == [b"one"]
    assert f"connector-{name}" in dict(cluster.records("config"))
    assert " INFO " not in worker.log and "is not used" not in worker.log


def test_variables_go_over_the_file_only_under_the_scripts(home, new_worker, broker, topic):
    worker = new_worker({"offset.storage": "memory", "offset.storage.file.filename": None})
    insert = {
        "transforms": "wrap",
        "transforms.wrap.type": "org.apache.kafka.connect.transforms.HoistField$Value",
        "transforms.wrap.field": "line",
    }
    files = ["--once", *worker.files([file_source(worker.write("in", "one\n"), topic, insert)])]
    env = {
        "CONNECT_VALUE_CONVERTER": JSON_CONVERTER.replace("json.", "json.\\\n   ") + "\n",
        "CONNECT_VALUE_CONVERTER_SCHEMAS_ENABLE": "false",
        "CONNECT_A_B__C___D": "unknown",
    }
    log = run(home / "bin/connect-standalone.sh", *files, env=env)
    assert "variable CONNECT_A_B__C___D: the setting a.b_c-d is not used" in log
    run(home / "bin/culvert", "standalone", *files, env=env)
    assert broker.values(topic, 2) == [b'{"line":"one"}', b"Struct{line=one}"]


@pytest.mark.parametrize("value", ["soon", "\\u12", "1\n2"])
def test_a_bad_variable_is_named(value, home, new_worker):
    env = {"CONNECT_OFFSET_FLUSH_INTERVAL_MS": value}
    said = run(home / "bin/connect-standalone.sh", *new_worker().files([]), env=env, status=2)
    assert "variable CONNECT_OFFSET_FLUSH_INTERVAL_MS" in said


def test_missing_variables_are_named(home, broker):
    env = {"BOOTSTRAP_SERVERS": broker.address, "GROUP_ID": "g", "OFFSET_STORAGE_TOPIC": "o"}
    said = run(home / "bin/connect-distributed.sh", env=env, status=2)
    assert "needs CONNECT_CONFIG_STORAGE_TOPIC CONNECT_STATUS_STORAGE_TOPIC" in said


@pytest.mark.parametrize("mode", ["standalone", "distributed"])
def test_a_script_without_arguments_shows_its_usage(mode, home):
    assert "[-daemon] WORKER.properties" in run(home / f"bin/connect-{mode}.sh", status=1)


def test_daemon_returns_and_logs_to_a_private_file(home, new_worker, tmp_path):
    worker = new_worker()
    link = tmp_path / "connect-standalone"
    link.symlink_to(home / "bin/connect-standalone.sh")
    said = run(link, "-daemon", *worker.files([]), env={"LOG_DIR": tmp_path / "logs"})
    daemon = psutil.Process(int(re.search(r"process (\d+)", said)[1]))
    try:
        wait_until(worker.healthy, "a healthy worker")
    finally:
        daemon.terminate()
    log = tmp_path / "logs/connectStandalone.out"
    wait_until(lambda: "Culvert stopped" in log.read_text(), "a clean stop")
    assert not log.stat().st_mode & stat.S_IRWXO


def test_the_debian_package_runs_its_service_command(new_cluster, new_worker, tmp_path):
    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", package("deb", tmp_path), root)
    assert re.search(r"Depends: libc6 \(>= 2\.\d+\)", (root / "DEBIAN/control").read_text())
    assert not (root / "etc/culvert").stat().st_mode & stat.S_IRWXO
    unit = (root / "lib/systemd/system/culvert.service").read_text()
    command = [f"{root}{word}" for word in re.search(r"ExecStart=(.*)", unit)[1].split()]

    worker = new_worker()
    worker.spawn(command, variables(worker.settings | new_cluster().settings))
    worker.wait_for(worker.healthy)
    assert f"SuccessExitStatus={worker.stop()}\n" in unit
    shutil.rmtree(root)
