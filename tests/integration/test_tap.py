"""Sampling the records of a live connector."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import (
    BYTES_CONVERTER,
    JSON_CONVERTER,
    STRING_CONVERTER,
    Record,
    file_sink,
    file_source,
    wait_lines,
    wait_until,
)
from harness.tap import tap
from harness.trouble import TROUBLE_PLUGINS, numbers, trouble_source
from rest_contract import Contract

SECRET = 'pa"ss\\wörd-123'
TRANSFORMS = "org.apache.kafka.connect.transforms"
PLAIN_JSON = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    provider = "org.apache.kafka.common.config.provider.EnvVarConfigProvider"
    settings = {"config.providers": "env", "config.providers.env.class": provider}
    return new_module_worker(TROUBLE_PLUGINS | settings, env={"HIDDEN": SECRET}).start()


@pytest.fixture
def run(run, worker):
    """Also waits until the connector runs."""

    def start(config, tasks=1):
        name = run(config)
        worker.wait_running(name, tasks)
        return name

    return start


def tapped(worker, *arguments, **options):
    response = tap(worker, *arguments, **options)
    assert response.ok, response.text
    assert not Contract(worker.call("GET", "/openapi.json")).faults(response)
    return response.json()


def transform(alias, kind, **settings):
    options = {key.replace("_", "."): value for key, value in settings.items()}
    options["type"] = f"{TRANSFORMS}.{kind}"
    return {f"transforms.{alias}.{key}": value for key, value in options.items()}


def values(record):
    """By stage, the value's format and data."""
    shown = {view["stage"]: view["value"] for view in record["stages"]}
    return {stage: value and (value["format"], value["data"]) for stage, value in shown.items()}


def test_a_sinks_records_are_followed_to_their_fates(worker, run, broker, topic, tmp_path):
    settings = PLAIN_JSON | {"errors.tolerance": "all", "transforms": "gone,tag"}
    settings |= transform("gone", "Filter", predicate="tombstone")
    settings |= transform("tag", "InsertField$Value", static_field="by", static_value="me")
    settings["predicates"] = "tombstone"
    settings["predicates.tombstone.type"] = f"{TRANSFORMS}.predicates.RecordIsTombstone"
    name = run(file_sink(tmp_path / "out", topic, settings))
    good = Record('{"id": 9007199254740993}', "k", [("h", b"\xff\x00"), ("n", None)], 1234)
    sent = [good, Record(None, "gone"), "{broken", "7", '{"id": 2}']
    reply = tapped(worker, name, {"count": 4}, lambda: broker.produce(topic, sent))

    assert (reply["limit"], reply["unanswered"]) == ("count", [])
    assert [(r["origin"]["offset"], r["fate"], r["at"]) for r in reply["records"]] == [
        (0, "passed", None),
        (1, "dropped", "transforms.gone"),
        (2, "rejected", "decoded"),
        (3, "rejected", "transforms.tag"),
    ]
    first, tombstone, broken, _ = reply["records"]
    assert values(first) == {
        "read": ("text", '{"id": 9007199254740993}'),
        "decoded": ("json", '{"id":9007199254740993}'),
        "transforms.gone": ("json", '{"id":9007199254740993}'),
        "transforms.tag": ("json", '{"id":9007199254740993,"by":"me"}'),
    }
    read = first["stages"][0]
    assert (read["topic"], read["timestamp"], read["key"]["data"]) == (topic, 1234, "k")
    binary = {"format": "base64", "data": "/wA=", "size": 2, "truncated": False}
    assert read["headers"] == [{"name": "h", "value": binary}, {"name": "n", "value": None}]
    assert values(tombstone) == {"read": None, "decoded": None}
    assert values(broken) == {"read": ("text", "{broken")}
    assert "offset 2 with JsonConverter" in broken["error"]
    assert len(wait_lines(tmp_path / "out", 2)) == 2


def test_a_sources_stages_end_with_the_bytes_that_kafka_gets(worker, run, broker, topic, tmp_path):
    path = tmp_path / "in"
    path.touch()
    settings = (
        PLAIN_JSON | {"transforms": "wrap"} | transform("wrap", "HoistField$Value", field="l")
    )
    name = run(file_source(path, topic, settings))
    reply = tapped(worker, name, {"count": 1, "schemas": True}, lambda: path.write_text("é\n"))
    (record,) = reply["records"]
    assert record["origin"] is None
    assert values(record) == {
        "read": ("json", '"é"'),
        "transforms.wrap": ("json", '{"l":"é"}'),
        "encoded": ("text", broker.values(topic, 1)[0].decode()),
    }
    assert json.loads(record["stages"][1]["value"]["schema"])["fields"][0]["field"] == "l"

    request = {"count": 1, "stages": ["decoded", "encoded"], "value_bytes": 7}
    reply = tapped(worker, name, request, lambda: path.open("a").write("éééé\n"))
    (record,) = reply["records"]
    assert values(record) == {"decoded": ("json", '"ééé'), "encoded": ("text", '{"l":"')}
    assert [(v["value"]["size"], v["value"]["truncated"]) for v in record["stages"]] == [
        (10, True),
        (16, True),
    ]


@pytest.mark.parametrize(
    "converter",
    [PLAIN_JSON, {"value.converter": STRING_CONVERTER, "value.converter.encoding": "UTF-16"}],
)
def test_a_secret_that_a_transform_inserts_is_not_shown(worker, run, topic, tmp_path, converter):
    path = tmp_path / "in"
    path.touch()
    settings = converter | {"transforms": "wrap,add,head"}
    settings |= transform("wrap", "HoistField$Value", field="l")
    settings |= transform(
        "add", "InsertField$Value", static_field="s", static_value="${env:HIDDEN}"
    )
    settings |= transform("head", "InsertHeader", header="h", value_literal="x-${env:HIDDEN}")
    name = run(file_source(path, topic, settings))
    reply = tapped(worker, name, {"count": 1}, lambda: path.write_text("a\n"))
    (record,) = reply["records"]
    assert values(record)["transforms.head"] == ("json", '{"l":"a","s":"${env:HIDDEN}"}')
    assert values(record)["encoded"] == ("hidden", "")
    assert "rd-123" not in json.dumps(reply)


def test_a_secret_in_a_topic_is_not_shown_even_in_part(worker, run, broker, topic, tmp_path):
    settings = {"value.converter": BYTES_CONVERTER, "password": "${env:HIDDEN}"}
    settings |= {"transforms": "wrap"} | transform("wrap", "HoistField$Value", field="b")
    name = run(file_sink(tmp_path / "out", topic, settings))
    sent = [
        b"\0" + SECRET.encode() + b"\0",
        json.dumps(SECRET, ensure_ascii=False),
        "." * 36 + SECRET,
    ]
    reply = tapped(
        worker, name, {"count": 3, "value_bytes": 40}, lambda: broker.produce(topic, sent)
    )
    binary, escaped, cut = map(values, reply["records"])
    hidden = base64.b64encode(b"\0${env:HIDDEN}\0").decode()
    assert binary["read"] == binary["decoded"] == ("base64", hidden)
    assert binary["transforms.wrap"] == ("json", f'{{"b":"{hidden}"}}')
    assert escaped["read"] == ("text", '"${env:HIDDEN}"')
    assert cut["read"] == ("text", "." * 36 + "${en")


def test_a_tap_ends_at_its_bytes_and_changes_nothing(worker, run, broker, topic, tmp_path):
    path = tmp_path / "in"
    path.touch()
    name = run(file_source(path, topic))
    lines = [f"{number:020000}" for number in range(200)]
    reply = tapped(worker, name, {"count": 1000}, lambda: path.write_text("\n".join([*lines, ""])))
    assert reply["limit"] == "bytes" and 100 < len(reply["records"]) < 130
    assert len(json.dumps(reply, separators=",:")) <= 4 << 20
    assert all(list(values(record)) == ["read", "encoded"] for record in reply["records"])
    assert broker.values(topic, 200) == [line.encode() for line in lines]


def test_a_tap_catches_the_record_that_fails_a_restarted_task(worker, broker, topic, tmp_path):
    broker.produce(topic, ["{broken", "{}"])
    name = worker.create(file_sink(tmp_path / "out", topic, PLAIN_JSON))
    worker.wait_failed(name)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(
            worker.post, f"/connectors/{name}/tap", {"count": 1, "timeout_ms": 60_000}
        )
        while not reply.done():
            worker.call("POST", f"/connectors/{name}/tasks/0/restart")
            worker.wait_failed(name)
    (record,) = reply.result().json()["records"]
    assert (record["fate"], values(record)) == ("rejected", {"read": ("text", "{broken")})
    worker.remove(name)


def test_taps_on_chosen_tasks_run_side_by_side(worker, run, topic):
    endless = {"count": 10**9, "per.poll": 2, "pause.ms": 20, "tasks.max": 2}
    name = run(trouble_source(topic, endless), tasks=2)

    def sample(task):
        request = {"task": task, "count": 5, "stages": ["encoded"], "timeout_ms": 60_000}
        records = worker.call("POST", f"/connectors/{name}/tap", request)["records"]
        return numbers([values(record)["encoded"][1].encode() for record in records], task)

    with ThreadPoolExecutor() as pool:
        for seen in pool.map(sample, [0, 1, 1]):
            assert seen == list(range(seen[0], seen[0] + 5))


def test_bad_requests_are_told_what_to_change(worker, run, topic, tmp_path):
    name = run(file_sink(tmp_path / "out", topic))
    path = f"/connectors/{name}/tap"
    assert worker.call("POST", path, {"timeout_ms": 1, "task": None}) == {
        "records": [],
        "limit": "time",
        "unanswered": [],
    }
    for body, code, words in [
        ({"count": 0}, 400, "from 1 to 1000"),
        ({"timeout_ms": "5"}, 400, "from 1 to 60000"),
        ({"schemas": 1}, 400, "true or false"),
        ({"stage": "read"}, 400, '"stages"'),
        ({"stages": "read"}, 400, "an array"),
        ({"stages": ["encoded"]}, 400, "read, decoded."),
        ({"stages": [1]}, 400, "read, decoded."),
        ({"stages": []}, 400, "read, decoded."),
        ({"task": 1}, 404, f"{name}-1"),
    ]:
        response = worker.post(path, body)
        assert response.status_code == code and words in response.json()["message"], body
    assert worker.post("/connectors/nobody/tap").status_code == 404
    assert worker.get(path).status_code == 405
    assert worker.post(path, {}, headers={"Origin": "http://other.example"}).status_code == 403
    worker.call("PUT", f"/connectors/{name}/stop")
    assert worker.post(path).status_code == 409


def test_taps_are_limited_and_do_not_hold_up_a_stop(new_worker, topic):
    config = trouble_source(topic, {"count": 0})
    worker = new_worker(TROUBLE_PLUGINS).start(config)
    worker.wait_running(config["name"])
    path = f"/connectors/{config['name']}/tap"
    with ThreadPoolExecutor(17) as pool:
        taps = [pool.submit(worker.post, path, {"timeout_ms": 60_000}) for _ in range(17)]
        wait_until(lambda: any(each.done() for each in taps), "a refusal")
        assert worker.stop() == 143
    assert sorted(each.result().status_code for each in taps) == [200] * 16 + [429]
