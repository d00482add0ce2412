"""A newcomer's clone, set up and built from nothing by the README's commands."""

import re

import pytest

from harness import ROOT, Process, free_port, unique, wait_lines
from installed import run

# These run this suite again, or change the machine.
LEFT_OUT = re.compile(r"^(make (test|check|bench)|sudo|docker)\b.*", re.M)
BUILD_DEADLINE = 1800


@pytest.mark.long
def test_the_readme_works_in_a_clone(broker, topic, tmp_path):
    """Only what tests must not share is changed: the broker, the port, topics and names."""
    clone, port = tmp_path / "culvert", free_port()
    run("git", "clone", "--quiet", f"file://{ROOT}", clone)
    for path in (clone / "config").iterdir():
        text = path.read_text().replace("localhost:9092", broker.address)
        text = re.sub(r'(topics?(?:=|": "))lines', rf"\g<1>{topic}", text)
        path.write_text(text.replace('"file-sink"', f'"{unique()}"'))
    with (clone / "config/worker.properties").open("a") as file:
        file.write(f"listeners=http://127.0.0.1:{port}\n")
    blocks = re.findall(r"```sh\n(.*?)```", (clone / "README.md").read_text(), re.S)
    commands = LEFT_OUT.sub("", "".join(blocks)).replace(":8083", f":{port}")

    shell, done = Process(tmp_path / "shell.log"), tmp_path / "done"
    shell.spawn(["bash", "-exc", commands + 'touch "$0"; wait', done], cwd=clone)
    try:
        shell.wait_for(done.exists, "the last command", BUILD_DEADLINE)
        assert "card=****" in shell.log
        assert wait_lines(clone / "lines.copy.txt", 1) == ["hello"]
    finally:
        shell.close()
