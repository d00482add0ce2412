"""`culvert plugin new` and `culvert plugin test`, and the tutorial."""

import json
import os
import re

import pytest

from harness import file_sink, file_source, unique, wait_lines
from installed import run

KINDS = ["source", "sink", "transform", "converter"]


@pytest.fixture(scope="module")
def made(home, tmp_path_factory):
    """A folder with a new plugin of each kind, named my-KIND."""
    folder = tmp_path_factory.mktemp("plugins")
    for kind in KINDS:
        run(home / "bin/culvert", "plugin", "new", kind, f"my-{kind}", cwd=folder)
        run("make", "-C", folder / f"my-{kind}", "CFLAGS=-Werror")
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_make_test_passes_at_once(kind, made):
    said = run("make", "-C", made / f"my-{kind}", "test")
    kept = re.findall(r"^  ok +(\S+)", said, re.M)
    assert {"load", "settings", "start", "records", "stop"} <= set(kept)
    assert "untested" not in said


def test_the_new_plugins_work_together_from_plugin_path(made, home, new_worker, broker, topic):
    worker = new_worker({"plugin.path": made, "value.converter": "my-converter"})
    worker.settings["offset.flush.interval.ms"] = 3600000  # Lines show before any commit.
    source = {"connector.class": "my-source", "name": unique(), "topic": topic, "count": 3}
    source |= {"transforms": "mine", "transforms.mine.type": "my-transform"}
    sink = file_sink(worker.folder / "out", topic, {"connector.class": "my-sink"})
    worker.spawn([home / "bin/culvert", "standalone", *worker.files([source, sink])])
    assert wait_lines(worker.folder / "out", 3) == ["hello 1!", "hello 2!", "hello 3!"]
    assert broker.values(topic, 3)[0] == b"v1:hello 1!"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["new", "source", "my-source"], 2, "File exists"),
        (["new", "source", "../up"], 1, "starts with a letter"),
        (["new", "source", "a b"], 1, "starts with a letter"),
        (["new", "sauce", "x"], 1, "converter"),
        (["test", "none.so"], 2, "none.so"),
        (["test", "my-sink/Makefile"], 4, "BROKEN   load"),
        (["test", "my-sink/my-sink.so"], 3, 'Missing required configuration "file"'),
        (["test", "my-sink/my-sink.so", "--class", "other"], 2, "It has"),
        (["test", "my-sink/my-sink.so", "--input", "my-sink/Makefile"], 2, "Makefile: line 1"),
    ],
)
def test_a_mistake_is_explained(arguments, status, words, made, home):
    assert words in run(home / "bin/culvert", "plugin", *arguments, cwd=made, status=status)


LOAD = "return cv_task_load_position(task, &self->sent, err);"
PLACE = "cv_record_set_position(record, self->sent);"
APPLY = "const struct appender *self = state;"
TEXT = "cv_value_str(old->value)"
PUT = "self->lines.size = 0;"
# The kind, a piece of its template and what replaces it, the rule, and words of the report.
FAULTS = [
    ("source", LOAD, "return CV_OK;", "restart", "came again"),
    ("source", PLACE, PLACE.replace("sent", "sent * 2"), "restart", "is lost"),
    ("source", LOAD, LOAD.removeprefix("return") + "return CV_OK;", "outage", "ignored"),
    ("source", LOAD, "return CV_ERR_FATAL;", "errors", "start returned 4"),
    ("source", LOAD, "exit(7);", "crash", "start exited with status 7"),
    ("source", LOAD, 'fopen("/dev/null", "r");' + LOAD, "stop", "file descriptor"),
    ("source", PLACE, "cv_record_set_offset(record, cv_null(), cv_int64(1));", "offsets", "map"),
    ("source", "cv_schema_of(CV_STRING)", "cv_schema_of(CV_INT8)", "records", "does not fit"),
    ("source", "self->count && !cv_batch_is_full(batch)", "20000", "batch", "cv_batch_is_full"),
    ("source", ".poll = greeter_poll,", "", "descriptor", ".poll"),
    ("source", '.fallback = "100"', '.fallback = "0"', "descriptor", "count"),
    ("sink", "return fsync", "positions->offset++; return fsync", "offsets", "7 into 8"),
    ("sink", PUT, "cv_batch_hold(batch); return CV_OK;", "records", "holding"),
    ("transform", APPLY, APPLY + "*(volatile int *)8 = 1;", "crash", "appender_apply (mine.c:"),
    ("transform", APPLY, APPLY + "for (;;) pause();", "hang", "appender_apply (mine.c:"),
    ("transform", TEXT, "cv_cstr(old->value.as.data)", "memory", "past the end"),
    (
        "transform",
        "cv_arena *arena",
        "*(char *)old->value.as.data = 0; cv_arena *arena",
        "memory",
        "in place",
    ),
    (
        "transform",
        APPLY,
        APPLY + "static cv_str seen; if (!seen.data) seen = cv_record_topic(cv_batch_at(batch, 0));"
        "cv_topic_is_valid(seen);",
        "memory",
        "kept from an earlier call",
    ),
    (
        "transform",
        "cv_record_reject(record,",
        "return cv_fail(err, CV_ERR_DATA,",
        "records",
        "apply failed",
    ),
    (
        "converter",
        "bytes.size - skip",
        "bytes.size - skip - (bytes.size > skip)",
        "round-trip",
        "changes each time",
    ),
    ("converter", "cv_cstr(NULL)", 'cv_cstr("null")', "round-trip", "null bytes"),
    ("converter", " && cv_str_is_utf8(bytes)", "", "bad-bytes", "not UTF-8"),
]


def altered(home, folder, kind, *changes):
    """Makes a new plugin, changes its code, and returns the command that tests it."""
    run(home / "bin/culvert", "plugin", "new", kind, "mine", cwd=folder)
    source = folder / "mine/mine.c"
    code = source.read_text()
    for old, new in changes:
        assert code.count(old) == 1
        code = code.replace(old, new)
    source.write_text("".join(f"#include <{h}.h>\n" for h in ("stdio", "stdlib", "unistd")) + code)
    run("make", "-C", source.parent, "CFLAGS=-g")
    return [home / "bin/culvert", "plugin", "test", "mine/mine.so", "mine/test.properties"]


@pytest.mark.release  # A sanitizer would report the planted faults before the command could.
@pytest.mark.parametrize(
    ("kind", "old", "new", "rule", "words"), FAULTS, ids=[f[4] for f in FAULTS]
)
def test_the_broken_rule_is_named(kind, old, new, rule, words, home, tmp_path):
    command = altered(home, tmp_path, kind, (old, new))
    if rule == "hang" or words == "holding":
        command += ["--timeout", "3"]
    *before, last = json.loads(run(*command, "--json", cwd=tmp_path, status=4))
    assert {each["result"] for each in before} == {"ok"}
    assert (last["result"], last["rule"]) == ("BROKEN", rule)
    assert words in last["detail"]


def test_a_logged_secret_is_reported_and_not_shown(home, tmp_path):
    log = 'cv_log(task, CV_LOG_INFO, "to %s", self->topic.data);' + LOAD
    command = altered(home, tmp_path, "source", (LOAD, log), (".required = true", ".secret = true"))
    said = run(*command, cwd=tmp_path, status=4)
    assert "shows the value of topic" in said and "greetings" not in said


def test_a_poll_may_block_until_it_is_interrupted(home, tmp_path):
    poll = ".poll = greeter_poll,"
    command = altered(
        home,
        tmp_path,
        "source",
        (
            "count, sent;\n};",
            "count, sent; _Atomic int woken; };\n"
            "static void wake(void *state) { ((struct greeter *)state)->woken = 1; }",
        ),
        ('"100"', '"5"'),
        (
            "cv_task_set_caught_up(task);",
            "while (!cv_batch_count(batch) && !self->woken) usleep(999);",
        ),
        (poll, poll + ".interrupt = wake,"),
    )
    assert "ok       restart" in run(*command, cwd=tmp_path)


@pytest.mark.parametrize(
    ("library", "name", "settings"),
    [
        ("file", "FileStreamSource", "file=in\ntopic=t"),
        ("file", "FileStreamSink", "file=out"),
        ("json", "JsonConverter", "schemas.enable=true"),
        ("simple", "SimpleHeaderConverter", ""),
        ("transforms", "HoistField$Value", "field=line"),
    ],
)
def test_bundled_plugins_keep_the_rules(library, name, settings, home, tmp_path):
    (tmp_path / "in").write_text("".join(f"line {number}\n" for number in range(40)))
    (tmp_path / "settings").write_text(settings)
    path = home / f"lib/culvert/plugins/{library}.so"
    said = run(
        home / "bin/culvert", "plugin", "test", path, "settings", "--class", name, cwd=tmp_path
    )
    assert "ok       records" in said


def test_input_gives_keys_and_values(home, tmp_path):
    lines = ['{"key": {"a": {"b": 1}}, "value": 1}', "", '{"key": 5, "value": 2}', '{"key": {}}']
    (tmp_path / "in").write_text("\ufeff" + "\r\n".join(lines))
    command = [home / "bin/culvert", "plugin", "test", home / "lib/culvert/plugins/transforms.so"]
    said = run(*command, "--class", "Flatten$Key", "--input", tmp_path / "in")
    assert "3 given, 2 rejected; first number 2" in said


def test_the_tutorial_works_as_written(home, new_worker, broker, topic, tmp_path):
    """Runs its shell blocks, and saves each C block as the file that its first line names."""
    page = (home / "share/doc/culvert/docs/plugins.md").read_text()
    tutorial = page.split("## Tutorial")[1].split("\n## ")[0]
    blocks = re.findall(r"```(\w+)\n(.*?)```", tutorial, re.S)
    env = {"PATH": f"{home}/bin:{os.environ['PATH']}", "CFLAGS": "-Werror"}
    said, transform = "", {}
    for language, text in blocks:
        if language == "sh":
            said = run("bash", "-ec", text, cwd=tmp_path, env=env)
        elif language == "c":
            (tmp_path / text.split()[1]).write_text(text)
        elif language == "text":
            assert text in said
        else:
            transform = dict(line.split("=", 1) for line in text.splitlines())

    worker = new_worker({"plugin.path": tmp_path / "Truncate"})
    source = file_source(worker.write("in", "short\ncafé crème brûlée\n"), topic, transform)
    run(home / "bin/culvert", "standalone", "--once", *worker.files([source]))
    assert broker.values(topic, 2) == [b"short", "café cr".encode()]


CPP_PLUGIN = """
#include <culvert/plugin.h>
struct state { int32_t partition; };
static const cv_setting settings[] = {{CV_BIND("partition", state, partition), .fallback = "-2"}};
static const cv_transform mover = {
    .plugin = {.abi = CV_ABI(transform), .name = "Mover", .version = "1",
               .settings = CV_SETTINGS(settings), .state_size = sizeof(state)},
    .apply = [](void *self, cv_task *, cv_batch *batch, cv_error *) -> cv_status {
        cv_record_reject(cv_batch_at(batch, 0), "got %d", static_cast<state *>(self)->partition);
        return CV_OK;
    },
};
CV_EXPORT_PLUGINS(&mover.plugin)
"""


def test_a_cpp_plugin_builds_with_pkg_config(home, tmp_path):
    (tmp_path / "mover.cpp").write_text(CPP_PLUGIN)
    (tmp_path / "home").symlink_to(home)  # No shell could use flags that hold a space.
    build = (
        "c++ -std=c++20 -shared -fPIC mover.cpp -o mover.so $(pkg-config --cflags --libs culvert)"
    )
    run("sh", "-c", build, cwd=tmp_path, env={"PKG_CONFIG_PATH": tmp_path / "home/lib/pkgconfig"})
    assert "got -2" in run(home / "bin/culvert", "plugin", "test", "mover.so", cwd=tmp_path)


def test_the_reference_has_every_exported_function(home):
    reference = (home / "share/doc/culvert/api.md").read_text()
    symbols = run("nm", "--dynamic", "--defined-only", *home.glob("lib/culvert/lib*.so.1"))
    functions = re.findall(r" T (cv_\w+)", symbols)
    assert functions
    assert [name for name in functions if f"{name}(" not in reference] == []
