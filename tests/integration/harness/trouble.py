"""Configurations for the plugins in tests/integration/plugins, which misbehave on demand."""

from .process import BUILD, unique

TROUBLE_PLUGINS = {"plugin.path": BUILD / "test/plugins/trouble"}
QUICK_RESTARTS = {"task.restart.backoff.ms": 50, "task.restart.backoff.max.ms": 400}


def _config(stem, base, settings):
    return {key: str(value) for key, value in ({"name": unique(stem)} | base | settings).items()}


def trouble_source(topic, settings=None):
    return _config("source", {"connector.class": "TroubleSource", "topic": topic}, settings or {})


def trouble_sink(path, topic, settings=None):
    base = {"connector.class": "TroubleSink", "file": path, "topics": topic}
    return _config("sink", base, settings or {})


def numbers(values, task=0):
    """The numbers that one task of a TroubleSource sent, in the order of `values`."""
    pairs = (value.split(b":") for value in values)
    return [int(number) for sender, number in pairs if int(sender) == task]


def task_state(worker, name, task=0):
    tasks = (worker.status(name) or {}).get("tasks", [])
    return tasks[task]["state"] if task < len(tasks) else None
