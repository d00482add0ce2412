"""What the tests of the bundled connectors share."""

from .process import ROOT, unique
from .waiting import wait_equal

# A killed consumer holds its partitions until its session ends, unless it comes back by name.
QUICK_REJOIN = {"consumer.override.group.instance.id": "only"}


def sample(name, settings):
    """A file of config/ as a dict, under a unique name and with `settings` laid over it."""
    lines = (ROOT / "config" / name).read_text().splitlines()
    config = dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
    return config | {"name": unique(config["name"])} | settings


def dead_letters(topic):
    """A sink's settings for a dead letter queue."""
    return {
        "errors.deadletterqueue.topic.name": topic,
        "errors.deadletterqueue.context.headers.enable": "true",
    }


def committed(broker, name):
    """A sink's offsets, added up."""
    return sum(broker.committed(f"connect-{name}").values())


def wait_committed(worker, broker, name, count):
    worker.wait_for(
        lambda: committed(broker, name) == count,
        lambda: f"offset {count}, got {committed(broker, name)} and {worker.status(name)}",
    )


def wait_trouble(worker, name, text):
    """Waits until the connector's only task tells of an outage with this text."""

    def told():
        reply = worker.get(f"/connectors/{name}/progress").text + str(worker.status(name))
        return text in reply or reply

    wait_equal(told, True)


def refusals(worker, config):
    """The errors of validation, by setting."""
    path = f"/connector-plugins/{config['connector.class']}/config/validate"
    values = [entry["value"] for entry in worker.call("PUT", path, config)["configs"]]
    return {value["name"]: " ".join(value["errors"]) for value in values if value["errors"]}
