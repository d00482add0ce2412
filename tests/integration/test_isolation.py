"""A plugin that crashes or hangs harms only its own connector, and no process is left behind."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from harness import BUILD, file_source, free_port, read_lines, wait_equal, wait_until
from harness.trouble import QUICK_RESTARTS, TROUBLE_PLUGINS, numbers, task_state, trouble_source

SETTINGS = TROUBLE_PLUGINS | QUICK_RESTARTS | {"task.shutdown.graceful.timeout.ms": 1500}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(SETTINGS).start()


@pytest.fixture
def bystander(worker, broker, tmp_path):
    """A file source beside the troubled connector. Calling this checks that it still moves."""
    path, topic = tmp_path / "bystander.txt", broker.create_topic()
    path.touch()
    name = worker.create(file_source(path, topic))
    sent = []

    def check():
        sent.append(f"line {len(sent)}".encode())
        with path.open("ab") as file:
            file.write(sent[-1] + b"\n")
        assert broker.values(topic, len(sent)) == sent
        assert worker.progress(name)[0]["restarts"] == 0

    check()
    yield check
    worker.remove(name)


def restarting_trace(worker, name):
    def trace():
        status = worker.status(name)
        units = [status["connector"], *status["tasks"]]
        return next((u.get("trace") for u in units if u["state"] == "RESTARTING"), None)

    return worker.wait_for(trace, "a restart")


def gone(processes):
    def is_dead(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(is_dead(process) for process in processes)


@pytest.mark.parametrize(
    ("fault", "at", "words"),
    [
        ("crash", "poll", ["signal 11 (SIGSEGV", "at crash_on_purpose (trouble.c:", "trouble.so"]),
        ("crash", "connector", ["SIGSEGV", "crash_on_purpose"]),
        ("overflow", "start", ["SIGSEGV", "overflow_the_stack"]),
        ("exit", "poll", ["exited with status 7"]),
    ],
)
def test_a_crash_is_reported_and_the_connector_recovers(
    worker, broker, topic, tmp_path, bystander, fault, at, words
):
    worker.may_crash = True
    flag = tmp_path / "flag"
    flag.touch()
    name = worker.create(
        trouble_source(topic, {"fault": fault, "fault.at": at, "fault.while": flag})
    )
    trace = restarting_trace(worker, name)
    for word in words:
        assert word in trace and word in worker.log
    bystander()

    flag.unlink()
    worker.wait_running(name)
    wait_equal(
        lambda: worker.offsets(name), [{"partition": {"task": 0}, "offset": {"position": 3}}]
    )
    assert set(numbers(broker.values(topic, 3))) == {0, 1, 2}
    progress = worker.call("GET", f"/connectors/{name}/progress")
    assert progress["restarts"] >= 1 and words[0] in progress["last_error"]["message"]
    worker.remove(name)


def test_a_crash_in_validation_is_an_answer(worker, topic, bystander):
    worker.may_crash = True
    config = trouble_source(topic, {"fault": "crash", "fault.at": "validate"})
    response = worker.put(f"/connectors/{config['name']}/config", config)
    assert response.status_code == 500 and "crash_on_purpose" in response.json()["message"]
    assert config["name"] not in worker.call("GET", "/connectors")
    bystander()


def test_a_transient_failure_restarts_and_any_other_stays_failed(worker, topic, tmp_path):
    flag = tmp_path / "flag"
    flag.touch()
    when = {"fault.at": "start", "fault.while": flag}
    lasting = worker.create(trouble_source(topic, when | {"fault": "fatal"}))
    passing = worker.create(trouble_source(topic, when | {"fault": "retry"}))
    assert worker.wait_failed(lasting) == "trouble in start"
    assert restarting_trace(worker, passing) == "trouble in start"
    wait_until(lambda: worker.progress(passing)[0]["restarts"] >= 4, "several restarts")

    flag.unlink()
    worker.wait_running(passing)
    assert task_state(worker, lasting) == "FAILED" and worker.progress(lasting)[0]["restarts"] == 0
    answer = worker.call("POST", f"/connectors/{lasting}/restart?includeTasks=true&onlyFailed=true")
    assert [answer["connector"]["state"], answer["tasks"][0]["state"]] == ["RUNNING", "RESTARTING"]
    worker.wait_running(lasting)


def test_too_many_tasks_fail_the_connector(worker, topic):
    name = worker.create(trouble_source(topic, {"fault": "extra.task"}))
    assert "tasks.max" in worker.wait_failed(name)
    worker.call("PATCH", f"/connectors/{name}/config", {"tasks.max.enforce": "false"})
    worker.wait_running(name, tasks=2)


@pytest.mark.parametrize("at", ["connector", "plan", "start", "poll", "stop"])
def test_a_hung_plugin_blocks_nothing_and_can_be_deleted(new_worker, topic, tmp_path, at):
    worker, journal = new_worker(SETTINGS).start(), tmp_path / "journal"
    name = worker.create(
        trouble_source(topic, {"fault": "hang", "fault.at": at, "journal": journal})
    )
    wait_until(lambda: at == "stop" or "fault" in read_lines(journal), "the hang")
    assert worker.call("GET", "/connectors") == [name] and worker.status(name)
    worker.wait_running(worker.create(trouble_source(topic)))
    runners = [child for child in worker.children() if child.name() == "culvert-runner"]

    worker.remove(name)
    assert worker.status(name) is None
    worker.wait_log("did not stop within task.shutdown.graceful.timeout.ms")
    assert sum(not gone([runner]) for runner in runners) == 1


def test_reads_and_writes_go_on_while_validation_hangs(new_worker, topic, tmp_path):
    worker, journal = new_worker(SETTINGS).start(), tmp_path / "journal"
    config = trouble_source(topic, {"fault": "hang", "fault.at": "validate", "journal": journal})
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(worker.put, f"/connectors/{config['name']}/config", config)
        wait_until(lambda: read_lines(journal), "the hang")
        name = worker.create(trouble_source(topic))
        assert worker.call("GET", "/connectors") == [name]
        worker.remove(name)
        assert not stuck.done()
        assert worker.stop() == 143


def test_other_tasks_commit_before_a_hung_one_is_killed(new_worker, broker, topic, tmp_path):
    worker = new_worker(SETTINGS | {"offset.flush.interval.ms": 600_000}).start()
    flag, journal = tmp_path / "flag", tmp_path / "journal"
    settings = {"tasks.max": 2, "fault": "hang", "fault.at": "start", "fault.while": flag}
    name = worker.create(trouble_source(topic, settings | {"journal": journal}))
    broker.values(topic, 6)
    flag.touch()
    worker.call("POST", f"/connectors/{name}/tasks/0/restart")
    wait_until(lambda: "fault" in read_lines(journal), "the hang")
    flag.unlink()
    worker.call("POST", f"/connectors/{name}/tasks/0/restart")
    worker.wait_log("Killed the runner")
    worker.wait_running(name, tasks=2)
    worker.stop()
    values = broker.values(topic, 6)
    assert numbers(values, 0) == numbers(values, 1) == [0, 1, 2]


def test_a_library_that_cannot_load_hides_no_other(new_worker, topic, tmp_path):
    (tmp_path / "text.so").write_text("not a library")
    folders = f"{BUILD / 'test/plugins'},{tmp_path}"
    worker = new_worker({"plugin.path": folders}).start()
    worker.may_crash = True
    assert "unloadable.so" in worker.log and "SIGABRT" in worker.log and "text.so" in worker.log
    worker.wait_running(worker.create(trouble_source(topic)))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_no_process_outlives_the_supervisor(new_worker, topic, tmp_path, how):
    journal = tmp_path / "journal"
    hung = trouble_source(topic, {"fault": "hang", "fault.at": "poll", "journal": journal})
    worker = new_worker(SETTINGS).start(hung, trouble_source(topic))
    wait_until(lambda: "fault" in read_lines(journal), "the hang")
    children = worker.children()
    assert len(children) == 3
    assert worker.stop(how) == (-how if how == signal.SIGKILL else 128 + how)
    wait_until(lambda: gone(children), "the other processes to end")


def test_ctrl_c_reaches_every_process_and_still_commits(new_worker, broker, topic):
    worker, config = (
        new_worker(SETTINGS | {"offset.flush.interval.ms": 600_000}),
        trouble_source(topic),
    )
    worker.start(config, start_new_session=True)
    broker.values(topic, 3)
    os.killpg(worker.pid, signal.SIGINT)
    assert worker.wait_exit() == 130
    assert worker.start(config).offsets(config["name"])[0]["offset"] == {"position": 3}


def test_the_worker_ends_when_its_launcher_dies(new_worker):
    worker = new_worker().start()
    next(child for child in worker.children() if child.name() == "culvert-launch").kill()
    assert worker.wait_exit() == 1 and "launcher process has died" in worker.log


def test_an_unreachable_broker_is_named_with_the_cure(new_worker):
    address = f"127.0.0.1:{free_port()}"
    worker = new_worker({"bootstrap.servers": address, "default.api.timeout.ms": 500})
    assert worker.start(wait=False).wait_exit() == 2
    errors = [line for line in worker.log.splitlines() if " ERROR " in line]
    assert len(errors) == 1 and address in errors[0] and "bootstrap.servers" in errors[0]
    assert len(worker.log.splitlines()) <= 2


def test_a_port_in_use_is_named_with_the_cure(new_worker):
    worker = new_worker()
    with socket.create_server(("127.0.0.1", worker.port)):
        assert worker.start(wait=False).wait_exit() == 2
    (line,) = worker.log.splitlines()
    assert str(worker.port) in line and "listeners" in line
