"""Libraries that are added, replaced or broken while the worker runs."""

import shutil

import pytest

from harness import file_source, wait_equal
from harness.editions import USES_EDITION, install
from rest_contract import checked


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("root") / "plugins"


@pytest.fixture(scope="module")
def worker(new_module_worker, root):
    """Its plugin.path does not exist yet, but for its own folder, which never stops changing."""
    worker = new_module_worker({"task.restart.backoff.ms": 50})
    worker.settings["plugin.path"] = f"{root},{worker.folder}"
    return worker.start()


@pytest.fixture
def library(worker, root):
    (root / "edition").mkdir(parents=True)
    yield root / "edition/edition.so"
    for name in worker.call("GET", "/connectors"):
        worker.remove(name)
    shutil.rmtree(root)


@pytest.fixture
def pipe(worker, broker, topic, tmp_path):
    """Creates a source that uses the transform. `next_value` shows which edition is at work."""

    class Pipe:
        path, sent = tmp_path / "in", 0

        def __init__(self):
            self.path.touch()
            self.name = worker.create(file_source(self.path, topic, USES_EDITION))
            self.url = f"/connectors/{self.name}"
            worker.wait_running(self.name)

        def write(self):
            with self.path.open("a") as file:
                file.write("x\n")
            self.sent += 1

        def next_value(self):
            self.write()
            values = broker.values(topic, self.sent)
            assert len(values) == self.sent
            return values[-1].decode()

        def restart(self, how):
            """Returns once a new runner has taken over."""
            before = self.pid()
            worker.call(*how)
            worker.wait_for(lambda: self.pid() not in (before, None), "a new runner")
            worker.wait_running(self.name)

        def pid(self):
            return worker.call("GET", f"{self.url}/progress")["runners"][0]["pid"]

    return Pipe


def editions(worker):
    plugins = worker.call("GET", "/connector-plugins?connectorsOnly=false")
    return [plugin["version"] for plugin in plugins if plugin["class"] == "Edition"]


def test_any_restart_takes_up_a_replaced_library(worker, library, pipe):
    assert editions(worker) == []
    install(library, 1)
    source = pipe()
    restarts = [
        ("POST", f"{source.url}/restart"),
        ("POST", f"{source.url}/tasks/0/restart"),
        ("POST", f"{source.url}/restart?includeTasks=true"),
        ("PATCH", f"{source.url}/config", {"transforms.stamp.plugin.version": "5"}),
    ]
    for edition, how in enumerate(restarts, 2):
        install(library, edition)
        assert source.next_value() == str(edition - 1)
        source.restart(how)
        assert source.next_value() == str(edition)
    assert editions(worker) == ["5"]

    before = source.pid()
    worker.call("POST", f"{source.url}/tasks/0/restart")
    assert source.next_value() == "5" and source.pid() == before


def test_a_failed_task_gets_the_fix_through_a_moved_link(
    worker, broker, topic, library, pipe, tmp_path
):
    library.symlink_to(install(tmp_path / "buggy.so", 0))
    source = pipe()
    source.write()
    assert "a bug" in worker.wait_failed(source.name)
    library.unlink()
    library.symlink_to(install(tmp_path / "fixed.so", 1))
    source.restart(("POST", f"{source.url}/restart?includeTasks=true&onlyFailed=true"))
    assert broker.values(topic, 1) == [b"1"]


def test_overwriting_a_library_in_use_loses_nothing(worker, broker, topic, library, pipe, tmp_path):
    install(library, 1)
    source = pipe()
    assert source.next_value() == "1"
    wait_equal(
        lambda: [entry["offset"] for entry in worker.offsets(source.name)], [{"position": 2}]
    )
    worker.may_crash = True
    shutil.copyfile(install(tmp_path / "new.so", 2), library)
    assert source.next_value() == "2"


def test_a_broken_replacement_says_why_and_can_be_mended(worker, library, pipe):
    install(library, 1)
    source = pipe()
    library.with_name("unrelated.so").write_text("zzz")
    install(library, 2, "-Dcv_batch_count=cv_of_the_future")
    assert source.next_value() == "1"
    worker.call("POST", f"{source.url}/restart?includeTasks=true")
    trace = worker.wait_failed(source.name)
    assert "no longer loads" in trace and "undefined symbol: cv_of_the_future" in trace
    assert editions(worker) == []
    install(library, 3)
    source.restart(("POST", f"{source.url}/restart?includeTasks=true"))
    assert source.next_value() == "3"


def test_each_library_that_will_not_load_says_why(worker, library, topic, tmp_path):
    whole = install(tmp_path / "libneeded.so", 1)
    install(library.with_name("needy.so"), 1, "-Wl,--no-as-needed", f"-L{tmp_path}", "-lneeded")
    install(library.with_name("plain.so"), 1, "-Dcv_plugin_entry=other")
    install(library.with_name("near.so"), 1, '-DNAME="Editions"')
    library.with_name("cut.so").write_bytes(whole.read_bytes()[:100])
    library.with_name("dangling.so").symlink_to(tmp_path / "gone.so")
    library.with_name("text.so").write_text("not a library\n" * 10)
    want = {
        "cut.so": "whole",
        "dangling.so": "No such file",
        "needy.so": "libneeded.so: cannot open shared object file: No such file or directory. "
        "Install",
        "plain.so": "does not export cv_plugin_entry",
        "text.so": "invalid ELF header",
    }
    failures = checked(worker, "GET", "/plugin-failures")
    assert [each["library"] for each in failures] == [str(library.with_name(n)) for n in want]
    for failure, words in zip(failures, want.values(), strict=True):
        assert words in failure["error"] and worker.log.count(failure["error"]) == 1
    config = file_source(tmp_path / "in", topic, USES_EDITION)
    message = worker.put(f"/connectors/{config['name']}/config", config).json()["message"]
    assert "Did you mean Editions?" in message and "/plugin-failures" in message
