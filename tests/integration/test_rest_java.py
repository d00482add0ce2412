"""One long scenario, played against Java Connect and Culvert, whose replies must agree."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import unique, wait_lines
from rest_contract import Contract

JSON = {"Content-Type": "application/json"}
SOURCE = "org.apache.kafka.connect.file.FileStreamSourceConnector"
SINK = "org.apache.kafka.connect.file.FileStreamSinkConnector"


class Play:
    """Makes requests of one worker, and keeps what is to be compared."""

    def __init__(self, worker, broker):
        self.worker = worker
        self.tag = unique("rest")
        self.topic = broker.create_topic(f"{self.tag}-topic")
        self.input = worker.write("input", "one\ntwo\n")
        self.output = worker.folder / "output"
        self.source_name, self.sink_name = f"{self.tag}-source", f"{self.tag}-sink"
        self.source, self.sink = f"/connectors/{self.source_name}", f"/connectors/{self.sink_name}"
        self.source_config = {
            "connector.class": "FileStreamSource",
            "file": str(self.input),
            "topic": self.topic,
        }
        self.sink_config = {"connector.class": SINK, "file": str(self.output), "topics": self.topic}
        self.replies, self.differences, self.responses = {}, {}, []

    def plain(self, text):
        """Without what is particular to this worker."""
        text = text.replace(str(self.worker.folder), "FOLDER").replace(self.tag, "TAG")
        return text.replace(f":{self.worker.port}", ":PORT")

    def send(self, request, body=None, **options):
        """`request` is "METHOD path". A body that is a string is sent as it is."""
        if isinstance(body, str):
            options = {"data": body.encode(), "headers": JSON} | options
        else:
            options["json"] = body
        response = self.worker.request(*request.split(" ", 1), **options)
        self.responses.append(response)
        return response

    def label(self, request):
        return f"{len(self.replies) + len(self.differences):03} {self.plain(request)}"

    def same(self, request, body=None, view=lambda reply: reply, **options):
        """Both must give the same code, headers and `view` of the body."""
        response = self.send(request, body, **options)
        is_json = response.text.startswith(("{", "["))
        parsed = json.loads(self.plain(response.text)) if is_json else response.text
        headers = {"Location": self.plain(response.headers.get("Location", ""))}
        if response.ok:
            headers["Content-Type"] = response.headers.get("Content-Type")
            headers["Allow"] = sorted(response.headers.get("Allow", "").split(","))
        reply = {"code": response.status_code, "headers": headers, "body": view(parsed)}
        self.replies[self.label(request)] = reply

    def refused(self, request, body=None, opening="", **options):
        """The same, for an error whose messages share only their `opening` words."""

        def view(error):
            return error | {"message": error["message"][: len(opening)]}

        self.same(request, body, view, **options)

    def differs(self, request, body=None, *, java, culvert, says="", **options):
        """A deliberate difference: each must give its own code, and Culvert's body `says` this."""
        response = self.send(request, body, **options)
        got = (response.status_code, self.worker.java or says in response.text)
        want = (java if self.worker.java else culvert, True)
        self.differences[self.label(request)] = None if got == want else (got, response.text[:300])

    def wait_reply(self, request, accepts, body=None):
        def probe():
            response = self.worker.request(*request.split(" ", 1), json=body)
            return response.ok and accepts(response.json())

        self.worker.wait_for(probe, request)


def without(*names):
    """A view that keeps the members `names`, at any depth, but not their values."""

    def view(reply):
        if isinstance(reply, list):
            return [view(item) for item in reply]
        if isinstance(reply, dict):
            return {key: "..." if key in names else view(value) for key, value in reply.items()}
        return reply

    return view


STATUS = without("version", "trace")


def worker_and_routing(play):
    play.same("GET /", view=without("commit"))
    play.same("GET /health")
    play.same("HEAD /connectors")
    play.same("GET /connectors/")
    play.same("GET /connectors?expand=status")
    for path in ["/connectors", "/connectors/x/config", "/connectors/x/offsets"]:
        play.same(f"OPTIONS {path}", view=lambda text: sorted(re.findall(r"\w+", text)))
    for path in ["/nowhere", "/connectors/x/tasks-config", "/connectors/x/tasks/one/status"]:
        play.same(f"GET {path}")
    play.refused("POST /", opening="HTTP 405 Method Not Allowed")
    play.refused("GET /", headers={"Accept": "text/html"}, opening="HTTP 406 Not Acceptable")
    play.same("GET /connectors", headers={"Accept": "text/html, application/*;q=0.1"})
    for headers in [{"Content-Type": "text/plain"}, {}]:
        play.refused("POST /connectors", "{}", "HTTP 415 Unsupported Media Type", headers=headers)


def unknown_connector(play):
    for path in ["", "/config", "/status", "/tasks", "/tasks/0/status", "/topics", "/offsets"]:
        play.same(f"GET /connectors/none{path}")
    for request in [
        "DELETE /connectors/none",
        "DELETE /connectors/none/offsets",
        "PUT /connectors/none/pause",
        "PUT /connectors/none/resume",
        "POST /connectors/none/restart?includeTasks=true",
    ]:
        play.refused(request)
    play.refused("PATCH /connectors/none/config", {})
    play.same("PUT /connectors/none/topics/reset")
    play.differs("PUT /connectors/none/stop", java=500, culvert=404)


def mistakes(play):
    good = play.source_config
    invalid = "Connector configuration is invalid and contains the following 1 error(s):\n"
    for name, change in [("", {}), ("a\nb", {}), ("a", {"tasks.max": "0"}), ("a", {"x": None})]:
        play.refused("POST /connectors", {"name": name, "config": good | change}, invalid)
    play.refused(
        "PUT /connectors/a/config",
        {"connector.class": "Nothing"},
        "Failed to find any class that implements Connector and which name matches Nothing",
    )
    play.refused("PUT /connectors/a/config", {"topic": "t"})
    play.same("PUT /connectors/a/config", good | {"name": "b"})
    play.same("POST /connectors", {"name": "a", "config": good | {"name": "b"}})
    for body, says in [
        ('{"name": "a",', "not valid JSON"),
        ("", "no body"),
        ([], "not a JSON object"),
        ({"name": "a"}, "has no"),
        ({"name": "a"} | good, "unknown member"),
        ({"name": "a", "config": good | {"topic": ["t"]}}, "commas"),
        ({"name": "a", "config": good, "initial_state": "ASLEEP"}, "RUNNING, PAUSED or STOPPED"),
    ]:
        play.differs("POST /connectors", body, java=500, culvert=400, says=says)
    play.differs(
        "PUT /connectors/a/config", {"config": good}, java=500, culvert=400, says="settings alone"
    )
    play.same("GET /connectors")


def creating(play):
    worker, name = play.worker, play.source_name
    body = json.dumps({"name": f" {name} ", "config": play.source_config})
    spelt = ', "a": 1.50, "b": 1e3, "c": true, "d": "1", "d": " \\u00e9 ", "tasks.max": 1}}'
    play.same("POST /connectors", body[:-2] + spelt)
    play.same("POST /connectors", body)
    play.same(f"PUT {play.sink}/config", play.sink_config)
    worker.wait_running(name)
    worker.wait_running(play.sink_name)
    wait_lines(play.output, 2)
    for connector in [play.source, play.sink]:
        play.wait_reply(f"GET {connector}/offsets", lambda reply: is_at_end(reply["offsets"]))
        play.wait_reply(f"GET {connector}/topics", lambda reply: play.topic in str(reply))
        for path in ["", "/config", "/tasks", "/topics", "/offsets", "/tasks/1/status"]:
            play.same(f"GET {connector}{path}")
        play.same(f"GET {connector}/status", view=STATUS)
        play.same(f"GET {connector}/tasks/0/status", view=STATUS)
    play.same("GET /connectors", view=sorted)
    for query in ["expand=status&expand=info", "expand=info", "expand=other"]:
        play.same(f"GET /connectors?{query}", view=STATUS)
    play.differs(f"GET {play.source}/progress", java=404, culvert=200, says='"records":2')
    play.differs("GET /openapi.json", java=404, culvert=200)
    play.same(f"PUT {play.source}/topics/reset")
    play.wait_reply(f"GET {play.source}/topics", lambda reply: play.topic not in str(reply))
    play.same(f"GET {play.source}/topics")


def is_at_end(offsets):
    return [entry["offset"] for entry in offsets] in ([{"position": 8}], [{"kafka_offset": 2}])


def changing(play):
    play.same(f"PATCH {play.source}/config", {"a": None, "batch.size": 7})
    play.refused(f"PATCH {play.source}/config", {"batch.size": "many"})
    play.same(f"GET {play.source}/config")
    play.same(f"PUT {play.source}/config", play.source_config)
    for query in ["", "?includeTasks=maybe", "?includeTasks=true", "?onlyFailed=true"]:
        play.worker.wait_running(play.source_name)
        play.same(f"POST {play.source}/restart{query}", view=STATUS)
    play.same(f"POST {play.source}/tasks/0/restart")
    for action, state, tasks in [
        ("pause", "PAUSED", 1),
        ("resume", "RUNNING", 1),
        ("stop", "STOPPED", 0),
    ]:
        play.same(f"PUT {play.source}/{action}")
        play.worker.wait_state(play.source_name, state, tasks)
        play.same(f"GET {play.source}/status", view=STATUS)
        play.same(f"GET {play.source}")
        play.same(f"GET {play.source}/tasks")


def offsets(play):
    def one(partition, offset):
        return {"offsets": [{"partition": partition, "offset": offset}]}

    file = {"filename": str(play.input)}
    path = f"{play.source}/offsets"
    for offset in [{"position": 4}, None, {"position": 4}]:
        play.same(f"PATCH {path}", one(file, offset))
        play.same(f"GET {path}")
    play.refused(f"PATCH {path}", {"offsets": []}, "Partitions / offsets need to be provided")
    play.differs(f"PATCH {path}", one(file, {"position": "x"}), java=500, culvert=400)
    play.differs(f"PATCH {path}", one("file", {}), java=500, culvert=400, says="must be objects")
    play.same(f"DELETE {path}")
    play.same(f"GET {path}")

    partition = {"kafka_topic": play.topic, "kafka_partition": 0}
    path = f"{play.sink}/offsets"
    play.refused(f"DELETE {path}", opening="Connectors must be in the STOPPED state")
    play.same(f"PUT {play.sink}/stop")
    play.worker.wait_state(play.sink_name, "STOPPED", 0)
    # The stopped consumer may linger in its group.
    play.wait_reply(f"PATCH {path}", bool, one(partition, {"kafka_offset": 0}))
    play.same(f"PATCH {path}", one(partition, {"kafka_offset": "1"}))
    play.same(f"GET {path}")
    play.refused(f"PATCH {path}", one({"kafka_topic": play.topic}, {"kafka_offset": 1}))
    play.refused(f"PATCH {path}", one(partition, {"kafka_offset": "first"}))
    play.same(f"DELETE {path}")
    play.same(f"GET {path}")


def deleting_and_initial_states(play):
    for connector in [play.source, play.sink]:
        play.same(f"DELETE {connector}")
        play.same(f"GET {connector}")
    for name, state in [("a b+é&c", "stopped"), ("paused", "PAUSED")]:
        body = {"name": name, "config": play.source_config, "initial_state": state}
        play.same("POST /connectors", body)
        play.worker.wait_state(name, state.upper(), 0)
        play.same(f"GET /connectors/{name}/status", view=STATUS)
        play.same(f"DELETE /connectors/{name}")
    play.same("GET /connectors")


def failing(play):
    config = play.sink_config | {"file": str(play.worker.folder / "no/such/folder")}
    play.same(f"PUT {play.sink}/config", config)
    play.worker.wait_failed(play.sink_name)
    play.same(f"GET {play.sink}/status", view=STATUS)
    play.same("GET /health")
    play.same(f"POST {play.sink}/restart?includeTasks=true&onlyFailed=true", view=STATUS)
    play.same(f"DELETE {play.sink}")


def plugins(play):
    def kafkas_own(listing):
        return [
            (plugin["type"], plugin["class"], sorted(plugin))
            for plugin in listing
            if re.match(r"org\.apache\.kafka\.connect\.(?!mirror)", plugin["class"])
        ]

    def chosen(definitions):
        names = {"file", "topic", "batch.size", "regex", "name", "tasks.max", "errors.tolerance"}
        view = without("documentation", "importance", "order_in_group", "width", "dependents")
        return [view(each) for each in definitions if each["name"] in names]

    def faults(result):
        values = [config["value"] for config in result["configs"] if config["value"]]
        wrong = {value["name"]: without("errors")(value) for value in values if value["errors"]}
        return without("groups", "configs")(result), wrong

    play.same("GET /connector-plugins", view=kafkas_own)
    play.same("GET /connector-plugins?connectorsOnly=false", view=kafkas_own)
    for plugin in [SOURCE, "FileStreamSink", "RegexRouter"]:
        play.same(f"GET /connector-plugins/{plugin}/config?version=latest", view=chosen)
    play.refused("GET /connector-plugins/Nothing/config")
    play.refused("GET /connector-plugins/FileStreamSink/config?version=99")
    validate = "PUT /connector-plugins/FileStreamSourceConnector/config/validate"
    good = play.source_config | {"name": "a"}
    for config in [good, good | {"tasks.max": "x", "batch.size": "y"}, {"connector.class": SOURCE}]:
        play.same(validate, config, faults)
    play.same(validate, play.sink_config)
    play.differs(validate, {"topic": "t"}, java=500, culvert=400)


def loggers(play):
    play.same("GET /admin/loggers/", view=lambda levels: without("level")(levels["root"]))
    play.same("PUT /admin/loggers/some.name", {"level": "debug"})
    play.same("PUT /admin/loggers/some?scope=cluster", {"level": "ERROR"})
    play.same("GET /admin/loggers/some.name", view=without("last_modified"))
    play.same("GET /admin/loggers/other")
    play.same("PUT /admin/loggers/some", {})
    play.refused("PUT /admin/loggers/some", {"level": "loud"}, "invalid log level 'loud'.")


def what_java_gets_wrong(play):
    """Last, since these leave Java in a bad state."""
    body = {"name": "a/b", "config": play.source_config, "initial_state": "STOPPED"}
    play.same("POST /connectors", body | {"name": "c"})
    play.differs("PATCH /connectors/c/config", {"name": "d"}, java=200, culvert=400)
    play.differs("POST /connectors", body, java=201, culvert=201)
    play.differs("DELETE /connectors/a%2Fb", java=400, culvert=204)
    play.differs("POST /connectors", body | {"name": ".."}, java=201, culvert=400)
    play.differs("POST /connectors/none/restart", java=500, culvert=404)


ACTS = [
    worker_and_routing,
    unknown_connector,
    mistakes,
    creating,
    changing,
    offsets,
    deleting_and_initial_states,
    failing,
    plugins,
    loggers,
    what_java_gets_wrong,
]


@pytest.fixture(scope="module")
def plays(java_worker, worker, broker):
    def perform(play):
        for act in ACTS:
            act(play)
        return play

    with ThreadPoolExecutor() as pool:
        return list(pool.map(perform, [Play(java_worker, broker), Play(worker, broker)]))


def test_replies_equal_javas(plays):
    java, culvert = plays
    unequal = [
        f"{label}\n  java:    {reply}\n  culvert: {culvert.replies[label]}"
        for label, reply in java.replies.items()
        if reply != culvert.replies[label]
    ]
    assert not unequal, "\n".join(unequal)


def test_deliberate_differences_hold_on_both_sides(plays):
    for play in plays:
        assert not {label: fault for label, fault in play.differences.items() if fault}


def test_replies_follow_the_openapi_document(plays):
    culvert = plays[1]
    contract = Contract(culvert.worker.call("GET", "/openapi.json"))
    responses = [r for r in culvert.responses if r.request.method not in ("HEAD", "OPTIONS")]
    assert not [(r.request.method, r.url, f) for r in responses for f in contract.faults(r)]
    documented = {
        (operation, code)
        for operation, details in contract.operations.items()
        for code in details["responses"]
        if code.startswith("2") and not details.get("x-internal")
        if "(Culvert only)" not in details["summary"]
    }
    assert documented <= {(contract.find(r), str(r.status_code)) for r in responses if r.ok}


def test_javas_replies_follow_it_too(plays):
    contract = Contract(plays[1].worker.call("GET", "/openapi.json"))
    responses = [r for r in plays[0].responses if r.ok and contract.find(r)]
    assert not [(r.request.method, r.url, f) for r in responses for f in contract.faults(r)]
