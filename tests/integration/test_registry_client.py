"""The registry client and what all registry converters share, through AvroConverter."""

import base64
import json
import ssl
import subprocess
import threading
import time
from collections import Counter

import pytest

from harness import free_port
from oracle import Failed, Message, Rejected
from registry.avro import SUBJECTS, copying, envelope, pack, reading, record, writing
from registry.stand_in import error

pytest_plugins = ["oracle", "registry"]

USER = record("User", id="long")
ONE = envelope({"id": 1})
FRAMED_ONE = pack(USER, {"id": 1}, 1)
QUICK = {"retries.wait.ms": 1}
IDS = "io.confluent.kafka.serializers.schema.id."
SECRET = "s3cr:et/pw"


def failure(probe, config, records=(ONE,)):
    with pytest.raises(Failed) as caught:
        probe.run(config, records)
    assert SECRET not in str(caught.value)
    return caught.value


def values(results):
    assert not [each for each in results if isinstance(each, Rejected)]
    return [each.value for each in results]


def basic(user_info):
    return "Basic " + base64.b64encode(user_info.encode()).decode()


def require_login(server, *accepted):
    server.intercept = lambda r: None if r.headers["Authorization"] in accepted else error(401)


# Outages


@pytest.mark.parametrize(
    "answer",
    [
        error(408),
        error(429),
        error(50003),
        (502, b"<html>Bad gateway</html>"),
        (503, b""),
        (404, b"default backend - 404"),
        (200, b"<html>Down for maintenance</html>"),
    ],
)
@pytest.mark.parametrize("config, item", [(writing, ONE), (reading, FRAMED_ONE)], ids=["w", "r"])
def test_an_outage_puts_the_batch_back(probe, stand_in, answer, config, item):
    stand_in.add("topic-value", json.dumps(USER))
    stand_in.intercept = lambda request: answer
    assert failure(probe, config(stand_in.url, QUICK), [item]).status == "RETRY"
    stand_in.intercept = lambda request: None
    assert all(values(probe.send([item])))


def test_a_refused_connection_puts_the_batch_back(probe, stand_in):
    stand_in.stop()
    fault = failure(probe, writing(stand_in.url, QUICK))
    assert fault.status == "RETRY" and stand_in.url in fault.message
    stand_in.start()
    assert values(probe.send([ONE])) == [FRAMED_ONE]


def test_an_outage_while_fetching_a_reference_blames_no_record(probe, stand_in):
    stand_in.add("user", json.dumps(USER))
    references = [{"name": "User", "subject": "user", "version": 1}]
    stand_in.add("topic-value", '["User"]', references=references)
    stand_in.intercept = lambda request: error(500) if "/user/" in request.path else None
    assert failure(probe, reading(stand_in.url, QUICK), [b"\0\0\0\0\2\0\2"]).status == "RETRY"


def test_known_schemas_need_no_registry(probe, stand_in):
    probe.run(writing(stand_in.url), [ONE])
    stand_in.stop()
    assert values(probe.send([ONE, None])) == [FRAMED_ONE, None]


def test_a_silent_registry_times_out(probe, stand_in):
    release = threading.Event()
    stand_in.intercept = lambda request: release.wait() and None
    options = {"schema.registry.http.read.timeout.ms": 50, "max.retries": 0}
    fault = failure(probe, writing(stand_in.url, options))
    release.set()
    assert fault.status == "RETRY" and "no answer for 50 ms" in fault.message


def test_repeats_are_counted(probe, stand_in):
    stand_in.intercept = lambda request: error(503)
    failure(probe, writing(stand_in.url, QUICK | {"max.retries": 5}))
    assert len(stand_in.requests) == 6


def test_retry_after_is_obeyed_up_to_the_longest_pause(probe, stand_in):
    times = []

    def throttle(request):
        times.append(time.monotonic())
        return (*error(429), {"Retry-After": "3600"}) if len(times) == 1 else None

    stand_in.intercept = throttle
    options = QUICK | {"retries.max.wait.ms": 300}
    assert values(probe.run(writing(stand_in.url, options), [ONE])) == [FRAMED_ONE]
    assert times[1] - times[0] >= 0.29


def test_failover_stays_with_the_server_that_works(probe, new_stand_in):
    broken, working = new_stand_in(), new_stand_in()
    broken.intercept = lambda request: error(500)
    urls = f"http://127.0.0.1:{free_port()}, {broken.url}/ ,{working.url}/"
    results = probe.run(writing(urls, {"max.retries": 0}), [ONE, envelope({"n": 2}, "Other")])
    assert values(results) == [FRAMED_ONE, b"\0\0\0\0\2\4"]
    assert len(broken.requests) == 1

    broken.intercept = lambda request: None
    working.stop()
    assert all(values(probe.send([envelope({"n": 3}, "Third")])))
    assert [entry["subject"] for entry in broken.posted] == ["topic-value"]


def test_an_endless_reply_is_cut_off(probe, stand_in):
    stand_in.intercept = lambda request: (200, b" " * (33 << 20))
    fault = failure(probe, writing(stand_in.url))
    assert fault.status == "FATAL" and "larger than" in fault.message


def test_a_registry_that_is_read_only_blames_no_record(probe, stand_in):
    stand_in.intercept = lambda r: error(42205, "read-only mode") if r.method == "POST" else None
    fault = failure(probe, writing(stand_in.url))
    assert fault.status == "CONFIG" and "read-only mode" in fault.message


# Credentials


@pytest.mark.parametrize(
    "options, header",
    [
        (
            {"basic.auth.credentials.source": "USER_INFO", "basic.auth.user.info": f"u:{SECRET}"},
            basic(f"u:{SECRET}"),
        ),
        (
            {
                "schema.registry.basic.auth.credentials.source": "user_info",
                "schema.registry.basic.auth.user.info": f"u:{SECRET}",
            },
            basic(f"u:{SECRET}"),
        ),
        (
            {
                "basic.auth.credentials.source": "SASL_INHERIT",
                "sasl.jaas.config": f'a.Plain required username="u" password="{SECRET}";',
            },
            basic(f"u:{SECRET}"),
        ),
        (
            {"bearer.auth.credentials.source": "STATIC_TOKEN", "bearer.auth.token": SECRET},
            f"Bearer {SECRET}",
        ),
        ({"request.header.Authorization": f"Custom {SECRET}"}, f"Custom {SECRET}"),
    ],
)
def test_credentials(probe, stand_in, options, header):
    require_login(stand_in, header)
    assert values(probe.run(writing(stand_in.url, options), [ONE])) == [FRAMED_ONE]
    require_login(stand_in)
    fault = failure(probe, writing(stand_in.url, options))
    assert fault.status == "CONFIG" and "value.converter.basic.auth" in fault.hint


def test_blank_settings_count_as_unset(probe, stand_in):
    names = ["basic.auth.credentials.source", "basic.auth.user.info", "proxy.host"]
    names += ["bearer.auth.credentials.source", "schema.registry.ssl.truststore.location"]
    assert values(probe.run(writing(stand_in.url, dict.fromkeys(names, "")), [ONE])) == [FRAMED_ONE]


def test_credentials_in_a_url_go_to_that_server_alone(probe, new_stand_in):
    first, second = new_stand_in(), new_stand_in()
    require_login(first, basic("ann:p%40ss"))
    urls = first.url.replace("//", "//ann:p%40ss@") + "," + second.url
    options = {"basic.auth.credentials.source": "URL", "max.retries": 0}
    assert values(probe.run(writing(urls, options), [ONE])) == [FRAMED_ONE]
    first.stop()
    second.intercept = lambda request: error(503)
    fault = failure(probe, writing(urls, options))
    assert first.url in fault.message and "p%40ss" not in str(fault)
    assert [request.headers["Authorization"] for request in second.requests] == [None]


def test_a_redirect_is_not_followed(probe, new_stand_in):
    moved, elsewhere = new_stand_in(), new_stand_in()
    moved.intercept = lambda request: (307, b"", {"Location": elsewhere.url + request.path})
    fault = failure(probe, writing(moved.url.replace("//", "//ann:pw@")))
    assert fault.status == "CONFIG" and "redirects" in fault.message
    assert not elsewhere.requests


def test_a_token_cannot_add_headers(probe, stand_in):
    options = {"bearer.auth.credentials.source": "STATIC_TOKEN", "bearer.auth.token": "a\r\nX: y"}
    assert "line break" in failure(probe, writing(stand_in.url, options)).message
    assert not stand_in.requests


@pytest.mark.parametrize("inherited", [False, True])
def test_oauth_tokens_are_kept_and_renewed(probe, new_stand_in, inherited):
    server, issuer = new_stand_in(), new_stand_in()
    issuer.intercept = lambda r: (200, {"access_token": f"t{len(issuer.requests)}"})
    options = {
        "bearer.auth.credentials.source": "OAUTHBEARER",
        "bearer.auth.issuer.endpoint.url": issuer.url + "/token",
        "bearer.auth.client.id": "app",
        "bearer.auth.client.secret": SECRET,
        "bearer.auth.scope": "a b",
        "bearer.auth.logical.cluster": "lsrc-1",
    }
    if inherited:
        options = {
            "bearer.auth.credentials.source": "SASL_OAUTHBEARER_INHERIT",
            "sasl.oauthbearer.token.endpoint.url": issuer.url + "/token",
            "sasl.jaas.config": f'a.OAuth required clientId="app" clientSecret="{SECRET}" '
            'scope="a b" extension_logicalCluster="lsrc-1";',
        }
    require_login(server, "Bearer t1")
    assert values(probe.run(writing(server.url, options | QUICK), [ONE])) == [FRAMED_ONE]
    [asked] = issuer.requests
    assert asked.headers["Authorization"] == basic(f"app:{SECRET}")
    assert asked.body == b"grant_type=client_credentials&scope=a%20b"
    assert server.requests[-1].headers["target-sr-cluster"] == "lsrc-1"

    require_login(server, "Bearer t2")
    assert all(values(probe.send([envelope({"n": 2}, "Other")])))

    issuer.intercept = lambda request: error(503)
    assert failure(probe, writing(server.url, options | QUICK)).status == "RETRY"
    issuer.intercept = lambda request: (401, {"error": "invalid_client"})
    fault = failure(probe, writing(server.url, options))
    assert fault.status == "CONFIG" and "invalid_client" in fault.message


def test_a_proxy_is_given_the_whole_url(probe, stand_in):
    target = f"http://127.0.0.1:{free_port()}"
    options = {"proxy.host": "127.0.0.1", "proxy.port": stand_in.port}
    assert values(probe.run(writing(target, options), [ONE])) == [FRAMED_ONE]
    assert stand_in.requests[-1].path.startswith(target + "/subjects/")


# TLS


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """A CA, certificates from it for a client and two servers, and the client's stores."""
    folder = tmp_path_factory.mktemp("stores")

    def run(command):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    run(f"{new} -subj /CN=ca -keyout ca.key -out ca.pem")
    for name, host in [("server", "IP:127.0.0.1"), ("misnamed", "DNS:x.test"), ("client", "DNS:c")]:
        run(
            f"{new} -subj /CN={name} -keyout {name}.key -out {name}.pem -CA ca.pem -CAkey ca.key"
            f" -addext subjectAltName={host} -addext basicConstraints=CA:FALSE"
        )
    run("openssl pkcs12 -export -in client.pem -inkey client.key -out key.p12 -passout pass:secret")
    keytool = "keytool -J-XX:TieredStopAtLevel=1 -noprompt -storepass secret"
    run(f"{keytool} -importcert -file ca.pem -keystore trust.p12")
    run(f"{keytool} -importcert -file ca.pem -keystore trust.jks -storetype JKS")
    run(
        f"{keytool} -importkeystore -srckeystore key.p12 -srcstorepass secret"
        " -destkeystore key.jks -deststoretype JKS"
    )
    both = (folder / "client.key").read_text() + (folder / "client.pem").read_text()
    (folder / "key.pem").write_text(both)
    (folder / "trust.pem").write_text((folder / "ca.pem").read_text())
    return folder


def serving(stores, name="server", mutual=False):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=stores / "ca.pem")
    context.load_cert_chain(stores / f"{name}.pem", stores / f"{name}.key")
    context.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_NONE
    return context


def store(stores, role, kind):
    prefix = f"schema.registry.ssl.{role}store."
    password = {} if kind == "pem" else {prefix + "password": "secret"}
    return {prefix + "location": str(stores / f"{role}.{kind}")} | password


@pytest.mark.parametrize("kind", ["jks", "p12", "pem"])
def test_mutual_tls(probe, new_stand_in, stores, kind):
    server = new_stand_in(serving(stores, mutual=True))
    trust = store(stores, "trust", kind) | {"max.retries": 0}
    failure(probe, writing(server.url, trust))
    results = probe.run(writing(server.url, trust | store(stores, "key", kind)), [ONE])
    assert values(results) == [FRAMED_ONE]


def test_an_unknown_issuer_is_refused(probe, new_stand_in, stores):
    server = new_stand_in(serving(stores))
    fault = failure(probe, writing(server.url))
    assert fault.status == "CONFIG" and "not trusted" in fault.message
    assert not server.requests


@pytest.mark.parametrize("off", ["", "none"])
def test_the_host_name_is_checked_unless_that_is_turned_off(probe, new_stand_in, stores, off):
    server, trust = new_stand_in(serving(stores, "misnamed")), store(stores, "trust", "pem")
    assert failure(probe, writing(server.url, trust)).status == "CONFIG"
    trust["schema.registry.ssl.endpoint.identification.algorithm"] = off
    assert values(probe.run(writing(server.url, trust), [ONE])) == [FRAMED_ONE]


# Caches


def test_unknown_ids_are_asked_for_once_in_a_batch(probe, stand_in):
    flood = [pack(USER, {"id": 1}, 1 + n % 50) for n in range(5000)]
    results = probe.run(reading(stand_in.url), flood)
    assert all("Schema not found" in each.message for each in results)
    assert "id 50" in results[-1].message
    asked = Counter(request.path for request in stand_in.requests)
    assert len(asked) == 1 + 50 and set(asked.values()) == {1}

    stand_in.add("topic-value", json.dumps(USER))
    assert values(probe.send([FRAMED_ONE])) == [b'{"id":1}']


def test_plans_are_kept_within_the_caches_size(probe, stand_in):
    records = [envelope({"id": 1}, f"R{n}") for n in range(5)]
    first = values(probe.run(writing(stand_in.url, {"schemas.cache.config": 2}), records * 2))
    assert len(stand_in.posted) == 5
    assert values(probe.send(records[3:])) == first[3:5]
    assert len(stand_in.posted) == 5
    assert values(probe.send(records[:1])) == first[:1]
    assert len(stand_in.posted) == 6


@pytest.mark.parametrize("ttl, want", [(-1, b'{"id":1}'), (0, b'{"id":1,"n":7}')])
def test_the_latest_schema_is_asked_for_again_after_its_time(probe, stand_in, ttl, want):
    stand_in.add("topic-value", json.dumps(USER))
    options = {"use.latest.version": True, "latest.cache.ttl.sec": ttl}
    probe.run(reading(stand_in.url, options), [FRAMED_ONE])
    stand_in.add("topic-value", json.dumps(record("User", id="long", n=("int", 7))))
    assert values(probe.send([FRAMED_ONE])) == [want]


# Subjects, ids and the choice of schema


def test_each_topic_has_its_own_or_its_associated_subject(probe, stand_in):
    stand_in.associations["b"] = ":.sales:all/orders"
    probe.run(writing(stand_in.url), [Message(ONE, topic=topic) for topic in "abab"])
    assert [entry["subject"] for entry in stand_in.posted] == ["a-value", ":.sales:all/orders"]
    options = {"subject.name.strategy.fallback.type": "NONE"}
    assert "associates no subject" in failure(probe, writing(stand_in.url, options)).message


def test_the_topic_strategy_asks_for_no_association(probe, stand_in):
    options = {"value.subject.name.strategy": SUBJECTS + "TopicNameStrategy"}
    probe.run(writing(stand_in.url, options | {"normalize.schemas": True}), [ONE])
    assert [r.path for r in stand_in.requests] == ["/subjects/topic-value/versions?normalize=true"]


def test_references_share_their_parents_context(probe, stand_in):
    stand_in.associations["topic"] = ":.sales:orders"
    stand_in.add(":.sales:user", json.dumps(USER))
    references = [{"name": "User", "subject": "user", "version": 1}]
    stand_in.add(":.sales:orders", '["User"]', references=references)
    assert values(probe.run(reading(stand_in.url), [b"\0\0\0\0\2\0\2"])) == [b'{"id":1}']


def test_a_schema_is_chosen_by_metadata_or_guid(probe, stand_in):
    tags = {"properties": {"major": "1"}}
    first = stand_in.add("topic-value", json.dumps(USER), metadata=tags)
    stand_in.add("topic-value", json.dumps(record("User", id="string")))
    lookup = {"auto.register.schemas": False}
    config = writing(stand_in.url, lookup | {"use.latest.with.metadata": "major=1"})
    assert values(probe.run(config, [ONE])) == [FRAMED_ONE]
    [framed] = values(
        probe.run(writing(stand_in.url, lookup | {"use.schema.guid": first["guid"]}), [ONE])
    )
    assert framed == bytes.fromhex("01" + first["guid"].replace("-", "") + "02")
    assert values(probe.run(reading(stand_in.url), [framed])) == [b'{"id":1}']


def test_a_configured_id_that_is_unknown_blames_no_record(probe, stand_in):
    options = {"auto.register.schemas": False, "use.schema.id": 9}
    fault = failure(probe, writing(stand_in.url, options))
    assert fault.status == "CONFIG" and "value.converter.use.schema.id" in fault.hint


def test_the_id_may_come_from_the_settings(probe, stand_in):
    stand_in.add("topic-value", json.dumps(USER))
    options = {"value.schema.id.deserializer": IDS + "ConfigSchemaIdDeserializer"}
    results = probe.run(reading(stand_in.url, options | {"use.schema.id": 1}), [b"\2"])
    assert values(results) == [b'{"id":1}']


def test_a_stale_id_header_is_not_passed_on(probe, stand_in):
    guid = stand_in.add("topic-value", json.dumps(USER))["guid"]
    header = ("__value_schema_id", bytes.fromhex("01" + guid.replace("-", "")))
    message = Message(b"\2", headers=[("a", b"b"), header])
    [prefixed] = probe.run(copying(stand_in.url), [message])
    assert (prefixed.value, prefixed.headers) == (b"\0\0\0\0\2\2", [("a", b"b")])

    options = {"value.schema.id.serializer": IDS + "HeaderSchemaIdSerializer"}
    [again] = probe.run(copying(stand_in.url, options), [message])
    assert [name for name, _ in again.headers] == ["a", "__value_schema_id"]
    assert again.headers[1][1].hex() == "01" + stand_in.posted[-1]["guid"].replace("-", "")


def test_rules_are_not_skipped_unasked(probe, stand_in):
    rules = {"domainRules": [{"name": "pii", "type": "ENCRYPT", "mode": "WRITEREAD"}]}
    stand_in.add("topic-value", json.dumps(USER), ruleSet=rules)
    latest = {"auto.register.schemas": False, "use.latest.version": True}
    assert "ruleSet" in failure(probe, writing(stand_in.url, latest)).message
    assert "ruleSet" in failure(probe, reading(stand_in.url), [FRAMED_ONE]).message
    skipping = latest | {"rule.executors._default_.disabled": True}
    assert values(probe.run(writing(stand_in.url, skipping), [ONE])) == [FRAMED_ONE]


@pytest.mark.parametrize(
    "options, named",
    [
        ({"schema.registry.url": ""}, "value.converter.schema.registry.url"),
        ({"schema.registry.url": "registry:8081"}, "http://"),
        ({"schema.registry.url": "file:///schemas"}, "http://"),
        ({"schema.registry.url": "mock://scope"}, "http://"),
        ({"schema.registry.url": f"http://u:{SECRET}@127.0.0.1"}, "malformed"),
        ({"schema.content": '"int"'}, "only one of"),
        ({"basic.auth.credentials.source": "USER_INFO"}, "basic.auth.user.info"),
        ({"basic.auth.credentials.source": "SASL_INHERIT"}, "sasl.jaas.config"),
        ({"bearer.auth.credentials.source": "CUSTOM"}, "bearer.auth.credentials.source"),
        ({"value.subject.name.strategy": "com.acme.Mine"}, "value.subject.name.strategy"),
        ({"context.name.strategy": "com.acme.Mine"}, "context.name.strategy"),
        ({"use.schema.guid": "123"}, "use.schema.guid"),
        ({"schema.registry.ssl.truststore.location": "/none.jks"}, "ssl.truststore.location"),
    ],
)
def test_bad_settings_are_named(probe, stand_in, options, named):
    fault = failure(probe, writing(stand_in.url, options))
    assert fault.status == "CONFIG" and named in fault.message
    assert not stand_in.requests
