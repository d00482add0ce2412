"""A newcomer's first runs: Kafka's quick start, and the demo."""

import subprocess

from harness import BUILD, JSON_CONVERTER, ROOT, unique, wait_lines

LINES = ["foo", "bar", "", ' "quoted"\t\\ ', '{"not": "parsed"}']


def quick_start(worker, topic):
    """The settings of Kafka's sample files, with a topic of this run's own."""
    for part in ("key", "value"):
        worker.settings[f"{part}.converter"] = JSON_CONVERTER
        worker.settings[f"{part}.converter.schemas.enable"] = True
    source = {"connector.class": "FileStreamSource", "file": "test.txt", "topic": topic}
    sink = {"connector.class": "FileStreamSink", "file": "test.sink.txt", "topics": topic}
    return worker.start(
        source | {"name": "local-file-source", "tasks.max": 1},
        sink | {"name": f"local-file-sink-{topic}", "tasks.max": 1},
    )


def test_the_quick_start_gives_javas_bytes(new_worker, broker):
    lines = [*LINES, "café ☕ 𝄞"]
    outcomes = []
    for java in (False, True):
        worker, topic = new_worker(java=java), unique("connect-test")
        worker.write("test.txt", "".join(f"{line}\n" for line in lines))
        quick_start(worker, topic)
        assert wait_lines(worker.folder / "test.sink.txt", len(lines)) == lines
        outcomes.append([(r.key, r.value, r.headers) for r in broker.consume(topic, len(lines))])
        worker.stop()
    assert outcomes[0] == outcomes[1]


def test_culvert_and_java_take_over_from_each_other(new_worker, broker, topic):
    culvert, java = new_worker(), new_worker(java=True)
    java.folder, java.log_path = culvert.folder, culvert.folder / "java.log"
    java.settings["offset.storage.file.filename"] = culvert.folder / "offsets"
    written = []
    for worker in (culvert, java, culvert):
        written += [f"{len(written)} {line}" for line in LINES]
        with (culvert.folder / "test.txt").open("a") as file:
            file.writelines(f"{line}\n" for line in written[-len(LINES) :])
        quick_start(worker, topic)
        assert wait_lines(culvert.folder / "test.sink.txt", len(written)) == written
        worker.stop()
    assert len(broker.consume(topic)) == len(written)


def test_the_demo_shows_masked_orders_and_ends():
    demo = subprocess.run(
        [ROOT / "scripts/demo/run", BUILD], capture_output=True, text=True, timeout=120
    )
    assert demo.returncode == 0, demo.stderr
    results = [line for line in demo.stdout.splitlines() if "card=****" in line]
    assert len(results) == 3 and "item=café filter" in results[2]
