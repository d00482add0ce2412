"""Help, the manual page, completion, and mistakes on the command line."""

import re
import subprocess

import pytest

from harness import CULVERT, ROOT, free_port
from harness.cli import HOSTILE, culvert, environment


def commands():
    listed = culvert("help").out.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?) +[A-Z]", listed, re.MULTILINE)


def test_every_command_is_in_the_help_the_manual_page_and_the_guide():
    manual = culvert("help", "--man").out.replace("\\-", "-")
    guide = (ROOT / "docs/cli.md").read_text()
    assert {"check", "try", "dlq replay", "offsets set"} <= set(commands())
    for name in commands():
        described = culvert(*name.split(), "--help").out
        assert described.startswith(f"Usage: culvert {name}")
        assert described == culvert("help", *name.split()).out
        assert name in manual
        assert f"`{name}" in guide or f"culvert {name}" in guide
        for option in re.findall(r"^  (?:-\w, )?(--[a-z-]+)", described, re.MULTILINE):
            assert option in manual


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("", "Name a command"),
        ("chek x", "Did you mean check?"),
        ("dlq", "list or replay"),
        ("list --jsno", "Did you mean --json?"),
        ("list --state broken", "running, paused"),
        ("tap", "needs NAME"),
        ("tap a -n 0", "from 1 to 1000"),
        ("tap a --wait 9 --timeout 9", "longer than --wait"),
        ("pause", "names or --all"),
        ("offsets set a", "changes or --input"),
        ("dlq replay a 7", "such as 0:17"),
        ("dlq replay a 0:9-3", "such as 0:17"),
        ("dlq list a 0:-3", "such as 0:17"),
        ("try a --topic a/b", "not a topic's name"),
        ("list --password=hunter2", "no option --password"),
        (HOSTILE, r"\x1b[2J"),
    ],
)
def test_a_mistake_is_explained(words, said):
    nobody = {"CULVERT_URL": f"127.0.0.1:{free_port()}"}
    outcome = culvert(*words.split(), status=1, env=nobody)
    assert said in outcome.err
    assert "hunter2" not in outcome.err
    assert outcome.out == ""


@pytest.mark.parametrize("words", ["list", "status", "top", "tap a", "dlq list", "dlq replay a"])
def test_a_worker_that_is_not_there(words):
    address = f"127.0.0.1:{free_port()}"
    said = culvert(*words.split(), "--url", f"http://me:hunter2@{address}", status=2).err
    assert f"Could not reach the worker at http://{address}" in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("che", ["check"]),
        ("dlq ", ["list", "replay"]),
        ("dlq replay a --al", ["--allow-compacted"]),
        ("top --sort l", ["lag"]),
    ],
)
def test_completion(typed, offered):
    script = """source <("$0" completion bash)
        COMP_LINE="culvert $1"; COMP_POINT=${#COMP_LINE}
        _culvert culvert "${COMP_LINE##* }"
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    command = ["bash", "-c", script, CULVERT, typed]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(), check=True)
    assert done.stdout.split() == offered
