"""Properties syntax, definitions, validation and converter overrides, beside Java Connect."""

import itertools
import random

import pytest

from harness import (
    JSON_CONVERTER,
    STRING_CONVERTER,
    Record,
    file_sink,
    file_source,
    unique,
    wait_lines,
)

TRANSFORMS = "org.apache.kafka.connect.transforms."
SINK = {"connector.class": "FileStreamSink", "name": "n", "topics": "t"}
SOURCE = {"connector.class": "FileStreamSource", "name": "n", "topic": "t"}
WORKER = {
    "key.converter": JSON_CONVERTER,
    "key.converter.schemas.enable": "false",
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": "false",
    "header.converter": JSON_CONVERTER,
    "header.converter.schemas.enable": "false",
}


def random_properties(seed):
    """ASCII alone, since Java reads other bytes as ISO-8859-1."""
    generator = random.Random(seed)
    tokens = [*"abcdefgh=: \t\f#!\\\\\n\r", "\r\n", "\\\n", "\\\r\n  ", "\\t", "\\n"]
    tokens += ["\\u00e9", "\\u0020", "a\\ud83d\\uDE00"]
    head = f"name=syntax-{seed}\nconnector.class=FileStreamSource\ntopic=t\nfile=absent\n"
    return head + "".join(generator.choices(tokens, k=20_000)) + ["z", "z\\", "z\\\n"][seed]


@pytest.fixture(scope="module")
def workers(new_module_worker):
    """Culvert and Java."""
    both = [new_module_worker(WORKER, java=java) for java in (False, True)]
    for worker in both:
        files = [worker.write(f"{seed}.properties", random_properties(seed)) for seed in range(3)]
        worker.start(*files, wait=False)
    for worker in both:
        worker.wait_for(worker.healthy, "a healthy worker")
    return both


@pytest.mark.parametrize("seed", range(3))
def test_properties_read_as_in_java(workers, seed):
    for worker in workers:
        worker.wait_for(lambda worker=worker: worker.status(f"syntax-{seed}"), "the connector")
    ours, javas = (worker.call("GET", f"/connectors/syntax-{seed}/config") for worker in workers)
    assert len(ours) > 500
    assert ours == javas


def undocumented(definition):
    """The sentences are our own."""
    return definition and {
        key: value for key, value in definition.items() if key != "documentation"
    }


@pytest.mark.parametrize("plugin", ["FileStreamSource", "FileStreamSink"])
def test_definitions_equal_javas(workers, plugin):
    ours, javas = (worker.call("GET", f"/connector-plugins/{plugin}/config") for worker in workers)
    assert all(definition["documentation"] for definition in ours)
    assert [undocumented(each) for each in ours] == [undocumented(each) for each in javas]


def validate(worker, config):
    path = f"/connector-plugins/{config['connector.class']}/config/validate"
    return worker.call("PUT", path, config)


VALID = {
    "sink": SINK | {"topics": " a, b", "errors.log.enable": "TRUE", "errors.retry.timeout": "+05"},
    "source": SOURCE | {"transaction.boundary": "CONNECTOR", "connector.plugin.version": "[4,5)"},
    "chain": SOURCE
    | {
        "transforms": "a,b",
        "transforms.a.type": TRANSFORMS + "RegexRouter",
        "transforms.a.regex": "x",
        "transforms.a.replacement": "y",
        "transforms.b.type": "Filter",
        "transforms.b.predicate": "p",
        "transforms.b.negate": "true",
        "predicates": "p",
        "predicates.p.type": TRANSFORMS + "predicates.HasHeaderKey",
        "predicates.p.name": "h",
    },
}


@pytest.mark.parametrize("config", VALID.values(), ids=VALID)
def test_a_valid_configuration_gets_javas_answer(workers, config):
    ours, javas = (validate(worker, config) for worker in workers)
    for our, java in zip(ours["configs"], javas["configs"], strict=True):
        our["definition"] = undocumented(our["definition"])
        java["definition"] = undocumented(java["definition"])
        if our["definition"]["type"] == "CLASS":  # Each has plugins that the other lacks.
            offered = [each["value"].pop("recommended_values") for each in (our, java)]
            assert our["value"]["value"] in offered[0] and offered[0] == sorted(offered[0])
        assert our == java
    assert ours == javas


INVALID = {
    "missing": {"connector.class": "FileStreamSource"},
    "empty name": SINK | {"name": " "},
    "control character": SINK | {"name": "a\x01b\x7f"},
    "range": SINK | {"tasks.max": "0", "errors.tolerance": "some", "config.action.reload": "x"},
    "types": SINK | {"tasks.max": "x", "errors.log.enable": "1", "errors.retry.timeout": "1s"},
    "plugin's own": SOURCE | {"topic": "", "batch.size": "x", "offsets.storage.topic": ""},
    "null": SINK | {"other": None},
    "no topics": SINK | {"topics": ""},
    "both": SINK | {"topics": "a,a", "topics.regex": "b"},
    "queue listed": SINK | {"topics": "a,b", "errors.deadletterqueue.topic.name": "a"},
    "queue matched": SINK
    | {"topics": "", "topics.regex": "a.*", "errors.deadletterqueue.topic.name": "ab"},
    "classes": SINK | {"key.converter": "Nope", "transforms": "a,b", "transforms.a.type": "Nope"},
    "duplicate": SINK | {"transforms": "a,a", "transforms.a.type": "Filter"},
    "negate": SINK
    | {"transforms": "a", "transforms.a.type": "Filter", "transforms.a.negate": "true"},
    "transform's own": SINK
    | {"transforms": "a", "transforms.a.type": TRANSFORMS + "HoistField$Key"},
}


def errors(answer):
    values = [entry["value"] for entry in answer["configs"]]
    return {value["name"]: (value["value"], value["errors"]) for value in values if value["errors"]}


@pytest.mark.parametrize("config", INVALID.values(), ids=INVALID)
def test_errors_start_with_javas_words(workers, config):
    answers = [validate(worker, config) for worker in workers]
    ours, javas = map(errors, answers)
    assert ours.keys() == javas.keys() and javas
    for key, (value, messages) in javas.items():
        cut = [our[: len(java)] for our, java in zip(ours[key][1], messages, strict=True)]
        assert (ours[key][0], cut) == (value, messages)
    assert answers[0]["error_count"] == answers[1]["error_count"]


FAULTY_KEYS = {
    "regex": SINK | {"topics": "", "topics.regex": "("},
    "converter option": SINK | {"value.converter": "Json", "value.converter.schemas.enable": "x"},
    "connector version": SINK | {"connector.plugin.version": "9"},
    "converter version": SINK | {"key.converter": "Json", "key.converter.plugin.version": "[9,)"},
    "another kind": SINK | {"key.converter": TRANSFORMS + "Filter"},
    "boundary": SOURCE | {"transaction.boundary": "x", "exactly.once.support": "y"},
}


@pytest.mark.parametrize("config", FAULTY_KEYS.values(), ids=FAULTY_KEYS)
def test_errors_in_our_own_words_are_under_javas_keys(workers, config):
    ours, javas = (errors(validate(worker, config)) for worker in workers)
    assert ours.keys() == javas.keys() and javas


def test_client_passwords_are_hidden_as_in_java(workers):
    overrides = {"ssl.key.password": "hunter2", "max.poll.records": "5"}
    config = SINK | {f"consumer.override.{key}": value for key, value in overrides.items()}
    ours, javas = (
        {each["value"]["name"]: each["value"]["value"] for each in validate(one, config)["configs"]}
        for one in workers
    )
    assert ours == javas and ours["consumer.override.ssl.key.password"] == "[hidden]"


PARTS = ["key", "value", "header"]
# What each converter override makes of the text x, where the worker's converters write "x".
OVERRIDES = {
    "class": ({"": STRING_CONVERTER}, b"x"),
    "class without the worker's options": (
        {"": JSON_CONVERTER},
        b'{"schema":{"type":"string","optional":false},"payload":"x"}',
    ),
    "class and option": ({"": "String", ".converter.encoding": "UTF-16BE"}, b"\0x"),
    "option alone": ({".schemas.enable": "true"}, b'"x"'),
}


def test_each_converter_override_gives_javas_bytes(workers, broker):
    """Key, value and header all hold one letter for x. One part is overridden at a time."""
    spread = {
        "transforms": "wrap,header,key,unwrap,unwrapKey",
        "transforms.wrap.type": TRANSFORMS + "HoistField$Value",
        "transforms.wrap.field": "f",
        "transforms.header.type": TRANSFORMS + "HeaderFrom$Value",
        "transforms.header.fields": "f",
        "transforms.header.headers": "h",
        "transforms.header.operation": "copy",
        "transforms.key.type": TRANSFORMS + "ValueToKey",
        "transforms.key.fields": "f",
        "transforms.unwrap.type": TRANSFORMS + "ExtractField$Value",
        "transforms.unwrap.field": "f",
        "transforms.unwrapKey.type": TRANSFORMS + "ExtractField$Key",
        "transforms.unwrapKey.field": "f",
    }
    cases = list(itertools.product(PARTS, OVERRIDES.values()))
    for worker in workers:
        topic, expected = broker.create_topic(), set()
        for number, (part, (keys, written)) in enumerate(cases):
            text = chr(ord("A") + number).encode()
            override = {f"{part}.converter{suffix}": value for suffix, value in keys.items()}
            lines = worker.write(unique(), text + b"\n")
            worker.create(file_source(lines, topic, spread | override))
            forms = [written if each == part else b'"x"' for each in PARTS]
            expected.add(tuple(form.replace(b"x", text) for form in forms))
        records = broker.consume(topic, len(cases))
        assert {(each.key, each.value, dict(each.headers)["h"]) for each in records} == expected


def test_a_sinks_converter_overrides_read_as_javas(workers, broker, topic):
    broker.produce(topic, [Record('{"n":1}', key="not JSON", headers=[("h", b"not JSON")])])
    overrides = {"key.converter": "String", "header.converter": "ByteArray"}
    for worker in workers:
        output = worker.folder / unique()
        worker.create(file_sink(output, topic, overrides))
        assert wait_lines(output, 1) == ["{n=1}"]
