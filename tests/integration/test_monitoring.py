"""Metrics, progress and logs of a standalone worker."""

import json
import time
from datetime import datetime
from urllib.parse import quote

import psutil
import pytest

from harness import Record, file_source, free_port, unique, wait_equal, wait_until
from harness.cli import culvert
from harness.metrics import Metrics
from harness.trouble import QUICK_RESTARTS, TROUBLE_PLUGINS, trouble_sink, trouble_source
from rest_contract import checked

SECRET = "hunter2-hunter2"
PROVIDER = {
    "config.providers": "env",
    "config.providers.env.class": "org.apache.kafka.common.config.provider.EnvVarConfigProvider",
}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    env = {"CULVERT_LOG_FORMAT": "JSON", "HIDDEN": SECRET}
    return new_module_worker(TROUBLE_PLUGINS | QUICK_RESTARTS | PROVIDER, env=env).start()


@pytest.fixture
def create(worker):
    """Creates a connector for the length of one test."""
    names = []
    yield lambda config: names.append(worker.create(config)) or names[-1]
    for name in names:
        worker.delete(f"/connectors/{quote(name, safe='')}")
    wait_equal(lambda: Metrics(worker)("kafka_connect_worker_connector_count"), 0)


def wait_metrics(worker, name, want):
    """`want` has each metric's name without kafka_connect_."""

    def found():
        metrics = Metrics(worker)
        return {key: metrics(f"kafka_connect_{key}", connector=name) for key in want}

    wait_equal(found, want)
    return Metrics(worker).check()


def events(worker):
    return [json.loads(line) for line in worker.log.split("\n")[:-1]]


def test_an_idle_worker_has_its_own_metrics(worker):
    metrics = Metrics(worker).check()
    assert metrics.response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    assert metrics("kafka_connect_worker_task_count") == 0
    assert metrics("kafka_connect_worker_rebalance_rebalancing") is None
    assert metrics("culvert_build_info", kafka_version="4.3.1") == 1
    assert metrics("process_resident_memory_bytes") > 1 << 20
    assert 0 < metrics("process_start_time_seconds") <= time.time()


def test_a_source_under_an_awkward_name(worker, create, topic):
    begun = time.time()
    name = create(trouble_source(topic, {"name": unique('a "b" \\n é,}'), "tasks.max": 2}))
    want = {
        "source_task_source_record_poll_total": 6,
        "source_task_source_record_write_total": 6,
        "sink_task_sink_record_read_total": None,
        "worker_connector_total_task_count": 2,
        "worker_connector_running_task_count": 2,
        "worker_connector_paused_task_count": 0,
        "task_error_total_record_errors": 0,
    }
    metrics = wait_metrics(worker, name, want)
    for family, labels in {
        "connector_status": {"status": "running"},
        "connector_task_status": {"task": "1", "status": "running"},
        "connector_connector_type": {"connector_type": "source"},
        "connector_connector_class": {"connector_class": "TroubleSource"},
        "connector_connector_version": {"connector_version": "1.0.0"},
    }.items():
        assert metrics(f"kafka_connect_{family}", connector=name, **labels) == 1
    assert metrics("kafka_connect_worker_connector_count") == 1
    assert metrics("kafka_connect_worker_task_count") == 2
    assert metrics("kafka_connect_source_task_source_record_write_rate") <= 6 / 30
    assert begun - 1 <= metrics("culvert_connector_last_progress_timestamp_seconds") <= time.time()

    worker.call("PUT", f"/connectors/{quote(name, safe='')}/pause")
    paused = {"worker_connector_running_task_count": 0, "worker_connector_paused_task_count": 2}
    metrics = wait_metrics(worker, name, paused)
    assert metrics("kafka_connect_connector_task_status", status="running") is None
    worker.call("PUT", f"/connectors/{quote(name, safe='')}/stop")
    metrics = wait_metrics(worker, name, {"connector_task_status": None})
    assert metrics("kafka_connect_connector_status", status="stopped") == 1


def test_a_sink_counts_errors_and_lag_across_a_restart(worker, create, broker, tmp_path):
    topic = broker.create_topic(partitions=2)
    values = ["a", "bad", "b", "bad", "c"]
    broker.produce(topic, [Record(value, partition=n % 2) for n, value in enumerate(values)])
    settings = {
        "reject": "bad",
        "errors.tolerance": "all",
        "errors.log.enable": "true",
        "errors.deadletterqueue.topic.name": broker.create_topic(),
    }
    name = create(trouble_sink(tmp_path / "out", topic, settings))
    want = {
        "sink_task_sink_record_read_total": 5,
        "sink_task_sink_record_send_total": 3,
        "sink_task_partition_count": 2,
        "task_error_total_record_errors": 2,
        "task_error_total_record_failures": 2,
        "task_error_total_records_skipped": 2,
        "task_error_total_errors_logged": 2,
        "task_error_deadletterqueue_produce_requests": 2,
        "task_error_deadletterqueue_produce_failures": 0,
    }
    metrics = wait_metrics(worker, name, want)
    assert metrics("kafka_connect_task_error_last_error_timestamp") > 1e12
    commits = "kafka_connect_sink_task_offset_commit_completion_total"
    wait_until(lambda: Metrics(worker)(commits), "a commit")

    worker.call("POST", f"/connectors/{name}/restart?includeTasks=true")
    broker.produce(topic, [Record("d", partition=0)])
    wait_metrics(worker, name, {"sink_task_sink_record_send_total": 4})
    assert Metrics(worker)("kafka_connect_sink_task_sink_record_send_rate") > 0
    worker.call("PUT", f"/connectors/{name}/pause")
    worker.wait_state(name, "PAUSED")
    broker.produce(topic, [Record("e", partition=n % 2) for n in range(7)])
    wait_equal(lambda: Metrics(worker)("culvert_task_lag_records"), 7)
    (task,) = checked(worker, "GET", "/progress")["connectors"][name]["tasks"]
    assert (task["read"], task["records"], task["skipped"], task["dead_letters"]) == (6, 4, 2, 2)


def test_a_files_lag_is_in_bytes(worker, create, topic, tmp_path):
    (tmp_path / "in").write_text("a\n")
    name = create(file_source(tmp_path / "in", topic))
    wait_equal(lambda: Metrics(worker)("culvert_task_lag_bytes", connector=name), 0)
    assert Metrics(worker).check()("culvert_task_lag_records", connector=name) is None
    (task,) = checked(worker, "GET", "/progress")["connectors"][name]["tasks"]
    assert (task["lag"], task["lag_unit"]) == (0, "bytes")


def test_a_failed_sinks_lag_is_unknown(worker, create, broker, topic, tmp_path):
    name = create(trouble_sink(tmp_path / "out", topic, {"reject": "bad"}))
    wait_equal(lambda: Metrics(worker)("culvert_task_lag_records", connector=name), 0)
    broker.produce(topic, ["bad"])
    worker.wait_failed(name)
    assert Metrics(worker)("culvert_task_lag_records", connector=name) is None
    (task,) = checked(worker, "GET", "/progress")["connectors"][name]["tasks"]
    assert (task["lag"], task["lag_unit"]) == (None, None)


def test_validations_and_taps_stay_out_of_the_log(worker, create, topic):
    config = trouble_source(topic)
    name, begun = create(config), len(events(worker))
    worker.wait_running(name)
    worker.call("PUT", f"/connector-plugins/{config['connector.class']}/config/validate", config)
    worker.call("POST", f"/connectors/{name}/tap", {"timeout_ms": 1})
    worker.call("PUT", f"/connectors/{name}/pause")
    logged = [
        each["message"] for each in events(worker)[begun:] if each["logger"] == "culvert.rest"
    ]
    assert logged == [f"PUT /connectors/{name}/pause: 202"]


def test_failures_show_as_the_usual_alerts_look_for_them(worker, create, broker, topic, tmp_path):
    before = Metrics(worker)
    broker.produce(topic, ["bad"])
    stopped = create(trouble_sink(tmp_path / "out", topic, {"reject": "bad"}))
    stillborn = create(trouble_source(topic, {"fault": "fatal", "fault.at": "start"}))
    broken = create(trouble_source(topic, {"fault": "fatal", "fault.at": "connector"}))
    waiting = create(trouble_source(broker.create_topic(), {"fault": "retry", "fault.at": "poll"}))
    failed = {"worker_connector_failed_task_count": 1, "task_error_total_records_skipped": 0}
    wait_metrics(worker, stopped, failed | {"task_error_total_record_errors": 1})
    wait_metrics(worker, stillborn, failed | {"task_error_total_record_errors": 0})
    worker.wait_failed(broken)
    retries = "kafka_connect_task_error_total_retries"
    wait_until(lambda: Metrics(worker)(retries, connector=waiting), "a retry")
    after = Metrics(worker)
    assert after("kafka_connect_connector_status", status="failed") == 1
    assert after("kafka_connect_connector_task_status", status="failed") == 2
    starts = [
        f"kafka_connect_worker_{unit}_startup_{result}_total"
        for unit in ("connector", "task")
        for result in ("attempts", "success", "failure")
    ]
    assert [after(name) - before(name) for name in starts] == [4, 3, 1, 3, 2, 1]


def test_cpu_and_memory_are_the_runners_and_cpu_outlasts_it(worker, create, topic):
    name = create(trouble_source(topic, {"count": 50_000}))
    wait_until(lambda: [t["records"] for t in worker.progress(name)] == [50_000], "the records")

    def progress():
        return checked(worker, "GET", f"/connectors/{name}/progress")

    (runner,) = progress()["runners"]
    process = psutil.Process(runner["pid"])
    assert process in worker.children() and runner["worker_id"] == f"127.0.0.1:{worker.port}"
    least, first, most = sum(process.cpu_times()[:2]), progress(), sum(process.cpu_times()[:2])
    assert first["cpu_ms"] > 0 and least - 0.03 <= first["cpu_ms"] / 1000 <= most + 0.03
    assert 100_000 < first["memory_bytes"] < process.memory_info().vms
    metrics = Metrics(worker)
    cpu = metrics("culvert_connector_cpu_seconds_total", connector=name)
    assert first["cpu_ms"] / 1000 <= cpu < metrics("process_cpu_seconds_total")
    assert 0 < metrics("culvert_connector_memory_bytes") < metrics("process_resident_memory_bytes")

    process.kill()
    wait_until(lambda: progress()["runners"][0]["pid"] not in (None, process.pid), "a new runner")
    assert progress()["cpu_ms"] >= first["cpu_ms"]
    assert Metrics(worker)("culvert_task_restarts_total", connector=name) == 1
    worker.call("PUT", f"/connectors/{name}/stop")
    wait_equal(lambda: progress()["memory_bytes"], 0)


def test_json_log_lines_carry_connector_and_task(worker, create, topic):
    name = unique("long" * 100)
    elsewhere = {"name": name, "producer.override.bootstrap.servers": f"127.0.0.1:{free_port()}"}
    create(trouble_source(topic, elsewhere))
    worker.may_crash = True
    crashing = create(trouble_source(topic, {"fault": "crash", "fault.at": "poll"}))
    waiting = create(file_source(worker.folder / "${env:HIDDEN}", topic))

    def wait_event(words, **members):
        def found():
            matching = [e for e in events(worker) if members.items() <= e.items()]
            return next((e for e in matching if words in e["message"]), None)

        return wait_until(found, f"{words} with {members}")

    started = wait_event("started", logger="culvert.worker", level="INFO")
    assert list(started) == ["time", "level", "logger", "message"]
    assert 0 < datetime.fromisoformat(started["time"]).timestamp() <= time.time()
    assert "task" not in wait_event("The connector is RUNNING", connector=name)
    wait_event("127.0.0.1", connector=name, task=0, logger="culvert.kafka", level="WARN")
    wait_event("\n\tat crash_on_purpose", connector=crashing, level="ERROR")
    wait_event("${env:HIDDEN}", connector=waiting, task=0)
    assert SECRET not in worker.log


def test_text_is_the_default_and_another_format_is_refused(new_worker, topic):
    config = trouble_source(topic)
    new_worker(TROUBLE_PLUGINS).start(config).wait_log(f"INFO [{config['name']}|task-0] The task")
    said = culvert("standalone", "worker.properties", env={"CULVERT_LOG_FORMAT": "xml"}, status=1)
    assert 'CULVERT_LOG_FORMAT is "xml"' in said.err
