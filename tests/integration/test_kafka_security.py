"""TLS and SASL to a real broker, and what a user is told when they are set up wrongly."""

import socket
import time
from contextlib import closing

import pytest

from harness import file_sink, file_source, free_port, unique, wait_lines
from secured import broker as secured
from secured.broker import CONNECTION_STRING, OAUTH, PACKAGE, PASSWORD, PLAIN, SCRAM, jaas
from secured.identity import CLIENT_ID, CLIENT_SECRET, IdentityProvider
from secured.kerberos import ALICE, Kdc
from secured.stores import KEY_PASSWORD, P12_PASSWORD, STORE_PASSWORD, make_stores

SECRETS = [PASSWORD, STORE_PASSWORD, KEY_PASSWORD, P12_PASSWORD, CLIENT_SECRET, "wrong-secret"]


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    return make_stores(tmp_path_factory.mktemp("stores"))


@pytest.fixture(scope="module")
def provider(stores):
    with IdentityProvider(stores) as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    with closing(Kdc(tmp_path_factory.mktemp("kdc"))) as server:
        yield server.start()


@pytest.fixture(scope="module")
def kafka(new_module_broker, stores, provider, kdc):
    return secured.launch(new_module_broker, stores, provider, kdc)


class Settings:
    """Builds client settings for the broker's listeners."""

    def __init__(self, kafka, stores, provider):
        self.kafka, self.stores, self.provider = kafka, stores, provider

    def at(self, listener, protocol=None, host="127.0.0.1"):
        return {
            "bootstrap.servers": f"{host}:{self.kafka.ports[listener]}",
            "security.protocol": protocol or secured.PROTOCOLS[listener],
        }

    def store(self, kind, name):
        password = {"jks": STORE_PASSWORD, "p12": P12_PASSWORD, "pem": None}[name[-3:]]
        return {f"ssl.{kind}.location": self.stores / name, f"ssl.{kind}.password": password}

    def tls(self, trust="trust.jks", listener="TLS", **where):
        return self.at(listener, **where) | self.store("truststore", trust)

    def mutual(self, trust, name):
        key = {} if name.endswith("p12") else {"ssl.key.password": KEY_PASSWORD}
        return self.tls(trust, "MUTUAL") | self.store("keystore", name) | key

    def inline(self):
        def flat(name):
            return " ".join((self.stores / name).read_text().split())

        return self.at("MUTUAL") | {
            "ssl.truststore.certificates": flat("ca.pem"),
            "ssl.keystore.certificate.chain": flat("client.pem"),
            "ssl.keystore.key": flat("client.pem"),
            "ssl.key.password": KEY_PASSWORD,
        }

    def login(self, mechanism, module, options):
        login = {"sasl.mechanism": mechanism, "sasl.jaas.config": jaas(module, options)}
        return self.tls(listener="SASL") | login

    def password(self, mechanism, password=PASSWORD):
        module = PLAIN if mechanism == "PLAIN" else SCRAM
        return self.login(mechanism, module, {"username": "alice", "password": password})

    def unsecured(self, scope="|a|b"):
        claims = {"unsecuredLoginStringClaim_sub": "alice", "unsecuredLoginListClaim_scope": scope}
        return self.login("OAUTHBEARER", OAUTH, claims)

    def kerberos(self, options):
        login = jaas(secured.KERBEROS, options)
        service = {"sasl.kerberos.service.name": "kafka"}
        return self.at("KERBEROS") | {"sasl.jaas.config": login} | service

    def oidc(self, secret=CLIENT_SECRET):
        options = {"clientId": CLIENT_ID, "clientSecret": secret, "scope": "read a+b&c"}
        return self.at("OIDC") | {
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.jaas.config": jaas(OAUTH, options | self.store("truststore", "trust.p12")),
            "sasl.login.callback.handler.class": (
                f"{PACKAGE}.oauthbearer.OAuthBearerLoginCallbackHandler"
            ),
            "sasl.oauthbearer.token.endpoint.url": self.provider.url,
        }


@pytest.fixture(scope="module")
def settings(kafka, stores, provider):
    return Settings(kafka, stores, provider)


def prefixed(prefix, settings):
    return {prefix + key: value for key, value in settings.items() if value is not None}


def everywhere(settings):
    return settings | prefixed("producer.", settings) | prefixed("consumer.", settings)


def assert_pipeline(worker, **options):
    """Uses all three clients: an admin creates the topic, a source fills it, a sink reads it."""
    topic, output = unique("secure"), worker.folder / "out.txt"
    creation = prefixed("topic.creation.default.", {"partitions": 1, "replication.factor": 1})
    source = file_source(worker.write("in.txt", "a\nb\n"), topic, creation)
    worker.start(source, file_sink(output, topic), **options)
    assert wait_lines(output, 2) == ["a", "b"]
    worker.stop()
    assert_no_secrets(worker.log)


def assert_no_secrets(text):
    assert not [secret for secret in SECRETS if secret in text]


WORKING = {
    "tls": lambda s: s.tls(),
    "tls trusting only the broker": lambda s: s.tls("broker.p12"),
    "tls to any host name": lambda s: (
        s.tls(host="localhost") | {"ssl.endpoint.identification.algorithm": ""}
    ),
    "mutual jks": lambda s: s.mutual("trust.jks", "client.jks"),
    "mutual pkcs12": lambda s: s.mutual("trust.p12", "client.p12"),
    "mutual pem": lambda s: s.mutual("ca.pem", "client.pem"),
    "mutual inline pem": lambda s: s.inline(),
    "plain": lambda s: s.password("PLAIN"),
    "scram 256": lambda s: s.password("SCRAM-SHA-256"),
    "scram 512": lambda s: s.password("SCRAM-SHA-512"),
    "unsecured token": lambda s: s.unsecured(),
}


@pytest.mark.parametrize("case", WORKING)
def test_records_flow(case, settings, new_worker):
    assert_pipeline(new_worker(everywhere(WORKING[case](settings))))


def test_oidc_client_credentials(settings, provider, new_worker):
    assert_pipeline(new_worker(everywhere(settings.oidc())))
    assert provider.forms[-1] == {"grant_type": ["client_credentials"], "scope": ["read a+b&c"]}


def assert_cluster_pipeline(cluster, **options):
    """The connection to the group's coordinator logs in by code of its own."""
    worker, topic = cluster.add(**options), cluster.broker.create_topic()
    worker.create(file_source(worker.write("in.txt", "a\nb\n"), topic))
    worker.create(file_sink(worker.folder / "out.txt", topic))
    assert wait_lines(worker.folder / "out.txt", 2) == ["a", "b"]
    assert_no_secrets(worker.log)
    return worker


@pytest.mark.parametrize("case", [*WORKING, "oidc"])
def test_a_cluster_forms(case, settings, kafka, new_cluster):
    chosen = settings.oidc() if case == "oidc" else WORKING[case](settings)
    assert_cluster_pipeline(new_cluster(everywhere(chosen), kafka))


def test_a_cluster_forms_with_kerberos(settings, kafka, kdc, new_cluster):
    cluster = new_cluster(everywhere(settings.kerberos(kdc.options(ALICE))), kafka)
    assert_cluster_pipeline(cluster, env=kdc.env)


def test_membership_outlasts_a_login(settings, kafka, new_cluster):
    brief = settings.password("SCRAM-SHA-256") | settings.at("BRIEF")
    brief = {key: value for key, value in brief.items() if not key.startswith("ssl.")}
    worker = assert_cluster_pipeline(new_cluster(everywhere(brief), kafka))
    logins_expired = time.monotonic() + 2 * secured.LOGIN_SECONDS
    worker.wait_for(lambda: worker.healthy() and time.monotonic() > logins_expired)
    worker.wait_running(worker.create(file_sink(None, kafka.create_topic())))
    assert "lost touch" not in worker.log


def test_event_hubs_worker_file(kafka, stores, new_worker):
    """The settings of Azure's tutorial, which has no trust store and is for distributed mode."""
    worker = new_worker(env={"SSL_CERT_FILE": stores / "ca.pem"})
    login = f'{PLAIN} required username="$ConnectionString" password="{CONNECTION_STRING}";'
    security = f"security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.jaas.config={login}"
    json_converter = "org.apache.kafka.connect.json.JsonConverter"
    lines = [
        f"bootstrap.servers=127.0.0.1:{kafka.ports['SASL']}",
        "group.id=connect-cluster-group",
        *(
            f"{kind}.storage.topic=connect-cluster-{kind}s"
            for kind in ("config", "offset", "status")
        ),
        *(f"{kind}.storage.replication.factor=1" for kind in ("config", "offset", "status")),
        "rest.advertised.host.name=connect",
        "offset.flush.interval.ms=10000",
        "connections.max.idle.ms=180000",
        "metadata.max.age.ms=180000",
        *(f"{part}.converter={json_converter}" for part in ("key", "value")),
        *(f"internal.{part}.converter={json_converter}" for part in ("key", "value")),
        *(f"internal.{part}.converter.schemas.enable=false" for part in ("key", "value")),
        *(role + line for role in ("", "producer.", "consumer.") for line in security.split("\n")),
        f"plugin.path={worker.folder}/libs",
        f"offset.storage.file.filename={worker.folder}/offsets",
        f"listeners={worker.url}",
    ]
    assert_pipeline(worker, worker_file=worker.write("azure.properties", "\n".join(lines)))
    assert "aGlkZGVu" not in worker.log


REFUSED = {
    "untrusted": (lambda s: s.tls("stranger.p12"), "is not trusted", "ssl.truststore.location"),
    "no trust store": (lambda s: s.at("TLS"), "is not trusted", "ssl.truststore.location"),
    "host name": (lambda s: s.tls(host="localhost"), "another host name", "identification"),
    "no client key": (lambda s: s.tls(listener="MUTUAL"), "client certificate", "ssl.keystore"),
    "untrusted client": (
        lambda s: s.mutual("trust.jks", "stranger.p12"),
        "client certificate",
        "ssl.keystore.location",
    ),
    "plain": (lambda s: s.password("PLAIN", "wrong-secret"), "refused the login", "sasl.jaas"),
    "scram": (
        lambda s: s.password("SCRAM-SHA-512", "wrong-secret"),
        "refused the login",
        "sasl.jaas.config",
    ),
    "scope": (lambda s: s.unsecured("|a"), "refused the login", "sasl.jaas.config"),
    "client secret": (lambda s: s.oidc("wrong-secret"), "OAuth token", "client id and secret"),
    "mechanism": (
        lambda s: s.password("PLAIN") | s.at("OIDC"),
        "does not offer this SASL mechanism",
        "OAUTHBEARER",
    ),
    "sasl to tls": (
        lambda s: s.password("PLAIN") | s.at("TLS", "SASL_SSL"),
        "not use SASL",
        "security.protocol",
    ),
    "store password": (
        lambda s: s.tls() | {"ssl.truststore.password": "wrong-secret"},
        "ssl.truststore.password is wrong",
        "keytool",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_stops_the_worker_with_the_cure(case, settings, new_worker):
    make, problem, cure = REFUSED[case]
    worker = new_worker(make(settings)).start(wait=False)
    assert worker.wait_exit() != 0
    last = worker.log[worker.log.rindex(problem) :]
    assert cure in last
    assert_no_secrets(worker.log)


# A broker that is starting behind a proxy looks the same, so the worker goes on trying.
SUSPECTED = {
    "plaintext to tls": (lambda s: s.at("TLS", "PLAINTEXT"), "TLS on this port"),
    "tls to plaintext": (lambda s: s.at("PLAINTEXT", "SSL"), "not speak TLS"),
    "plaintext to sasl": (lambda s: s.at("OIDC", "PLAINTEXT"), "expect a SASL login"),
    "tls to sasl": (lambda s: s.tls(listener="SASL", protocol="SSL"), "expect a SASL login"),
}


@pytest.mark.parametrize("case", SUSPECTED)
def test_the_wrong_protocol_for_a_port_is_named(case, settings, new_worker):
    make, suspicion = SUSPECTED[case]
    worker = new_worker(make(settings)).start(wait=False)
    worker.wait_log(suspicion)
    assert "security.protocol" in worker.log


def test_tasks_that_lack_the_security_settings_are_told_so(settings, new_worker):
    worker = new_worker(settings.password("PLAIN"))
    source = file_source(worker.write("in.txt", "a\n"), unique())
    sink = file_sink(worker.folder / "out.txt", unique())
    worker.start(source, sink)
    for connector, prefix in ((source, "producer."), (sink, "consumer.")):
        trace = worker.wait_failed(connector["name"])
        assert "Tasks do not inherit" in trace and f'"{prefix}"' in trace


def test_rest_cannot_send_the_credentials_elsewhere(settings, kafka, new_worker):
    worker = new_worker(everywhere(settings.password("PLAIN"))).start()
    path = worker.write("in.txt", "a\n")
    with socket.create_server(("127.0.0.1", free_port())) as elsewhere:
        address = f"127.0.0.1:{elsewhere.getsockname()[1]}"
        moved = {"bootstrap.servers": address, "security.protocol": "SASL_PLAINTEXT"}
        name = worker.create(file_source(path, unique(), prefixed("producer.override.", moved)))
        assert "The worker's credentials are not used" in worker.wait_failed(name)
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()

    topic = unique()
    own = {"producer.override.sasl.mechanism": "SCRAM-SHA-256"}
    own["producer.override.sasl.jaas.config"] = settings.password("SCRAM")["sasl.jaas.config"]
    worker.create(file_source(path, kafka.create_topic(topic), own))
    assert kafka.values(topic, 1) == [b"a"]

    keytab = {"useKeyTab": "true", "keyTab": "k", "principal": "p"}
    for key, value, reason in [
        ("sasl.kerberos.kinit.cmd", "true", "cannot be set over REST"),
        ("sasl.jaas.config", jaas("Krb5LoginModule", keytab), "cannot be set over REST"),
        ("sasl.oauthbearer.token.endpoint.url", f"http://{address}", "cannot be set over REST"),
        ("ssl.keystore.location", str(settings.stores / "trust.jks"), "worker's own key stores"),
    ]:
        config = file_source(path, topic, {f"producer.override.{key}": value})
        reply = worker.post("/connectors", {"name": config["name"], "config": config})
        assert reply.status_code == 400 and reason in reply.text
    assert_no_secrets(worker.log)
