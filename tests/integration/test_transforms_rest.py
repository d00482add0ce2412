"""The transforms as a worker's REST API shows and validates them."""

import pytest

from harness import file_sink, file_source
from transform_cases import PACKAGE, chain

OUR_OWN = {"field.syntax.version", "replace.null.with.default", "blacklist", "whitelist"}


def kafkas_own(worker):
    listed = worker.call("GET", "/connector-plugins?connectorsOnly=false")
    return sorted(
        (each["class"], each["type"], each["version"])
        for each in listed
        if each["class"].startswith(PACKAGE)
    )


def definitions(worker, name):
    rows = worker.call("GET", f"/connector-plugins/{name}/config")
    return {row["name"]: row | {"documentation": None} for row in rows}


def test_every_class_has_the_settings_that_it_has_in_java(worker, java_worker):
    classes = kafkas_own(java_worker)
    assert len(classes) == 29
    assert kafkas_own(worker) == classes
    for name, _, _ in classes:
        ours, theirs = definitions(worker, name), definitions(java_worker, name)
        if nulls := theirs.get("replace.null.with.default"):
            assert nulls["default_value"] == "true"
            nulls["default_value"] = "false"
        assert {key: ours.get(key) for key in theirs} == theirs, name
        assert ours.keys() - theirs.keys() <= OUR_OWN, name


@pytest.mark.parametrize(
    ("connector", "name", "settings", "culprits"),
    [
        (file_sink, "InsertField$Value", {"offset.field": "o"}, []),
        (file_source, "InsertField$Value", {"offset.field": "o"}, ["offset.field"]),
        (file_sink, "InsertField$Value", {"static.field": "s"}, ["static.value"]),
        (file_sink, "TimestampConverter$Key", {"target.type": "string"}, ["format"]),
        (file_sink, "culvert.transforms.ApplySchema", {"schema.infer": "true"}, []),
        (file_sink, "culvert.transforms.ApplySchema$Key", {}, ["schema.content"]),
    ],
)
def test_validation_finds_faults_that_span_settings(worker, connector, name, settings, culprits):
    config = connector(worker.folder / "file", "topic", chain((name, settings)))
    path = f"/connector-plugins/{config['connector.class']}/config/validate"
    values = [each["value"] for each in worker.call("PUT", path, config)["configs"]]
    wrong = {value["name"]: value["errors"] for value in values if value and value["errors"]}
    assert list(wrong) == [f"transforms.t0.{culprit}" for culprit in culprits]
    assert all(key in error for key, [error] in wrong.items())
