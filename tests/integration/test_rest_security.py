"""Who may call the REST API: HTTPS, client certificates, passwords and web pages."""

import socket
import ssl
import subprocess

import pytest
import requests

from harness import file_source, free_port, write_properties
from harness.cli import culvert
from harness.cluster import Member
from test_cli_check import WORKER

PACKAGE = "org.apache.kafka.connect.rest.basic.auth.extension"
BASIC_AUTH = {"rest.extension.classes": f"{PACKAGE}.BasicAuthSecurityRestExtension"}
LOGIN = f'KafkaConnect {{\r\n  {PACKAGE}.PropertyFileLoginModule required file="users";\r\n}};\r\n'


def refusal(worker):
    """What a worker that must not start says."""
    assert worker.start(wait=False).wait_exit() != 0
    return worker.log


# HTTPS


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """server.jks and trust.p12 from keytool, and clients' certificates of every standing."""
    folder = tmp_path_factory.mktemp("stores")

    def run(command):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    def certificate(name, issuer=None, purpose="clientAuth"):
        run(
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
            f" -keyout {name}.key -out {name}.pem"
            + (f" -CA {issuer}.pem -CAkey {issuer}.key" if issuer else "")
            + (f" -addext extendedKeyUsage={purpose}" if issuer else "")
        )

    certificate("ca")
    certificate("client", "ca")
    certificate("other-server", "ca", "serverAuth")
    # It bears the trusted issuer's name, so that clients offer what it signed.
    run("cp ca.pem real.pem")
    certificate("ca")
    certificate("forged", "ca")
    keytool = "keytool -J-XX:TieredStopAtLevel=1 -storepass store-secret"
    server = "-keystore server.jks -storetype JKS -alias server"
    run(
        f"{keytool} -genkeypair {server} -keypass key-secret -keyalg EC -dname CN=server"
        " -ext san=ip:127.0.0.1"
    )
    run(f"{keytool} -exportcert {server} -rfc -file server.pem")
    run(f"{keytool} -importcert -keystore trust.p12 -file real.pem -noprompt")
    return folder


def https_settings(stores, prefix, more=None):
    settings = {
        "ssl.keystore.location": stores / "server.jks",
        "ssl.keystore.password": "store-secret",
        "ssl.key.password": "key-secret",
        "ssl.truststore.location": stores / "trust.p12",
        "ssl.truststore.password": "store-secret",
    }
    return {prefix + key: value for key, value in (settings | (more or {})).items()}


def start_https(new_worker, stores, settings):
    """Its health is checked on a plain listener. Returns the port of the secure one."""
    worker, port = new_worker(settings), free_port()
    worker.settings["listeners"] = f"https://127.0.0.1:{port},{worker.url}"
    return worker.start(), port


def https_get(stores, port, client=None, version=None, ciphers=None, path="/"):
    """The status line, or None if the handshake or the connection was refused."""
    context = ssl.create_default_context(cafile=stores / "server.pem")
    if client:
        context.load_cert_chain(stores / f"{client}.pem", stores / f"{client}.key")
    if version:
        context.minimum_version = context.maximum_version = version
    if ciphers:
        context.set_ciphers(ciphers)
    with socket.create_connection(("127.0.0.1", port)) as plain:
        try:
            with context.wrap_socket(plain, server_hostname="127.0.0.1") as secure:
                secure.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
                return secure.recv(12).decode() or None
        except (ssl.SSLError, ConnectionError):
            return None


OK = "HTTP/1.1 200"
TLS_12, TLS_13 = ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3


def test_https_from_the_plain_ssl_settings(new_worker, stores):
    worker, port = start_https(new_worker, stores, https_settings(stores, ""))
    assert https_get(stores, port, version=TLS_12) == OK
    body = {"name": "a", "config": file_source("input", "t", {"name": "a"})}
    url = f"https://127.0.0.1:{port}/connectors"
    created = worker.http.post(
        url, json=body | {"initial_state": "STOPPED"}, verify=str(stores / "server.pem")
    )
    assert created.headers["Location"] == f"{url}/a"
    with pytest.raises(requests.ConnectionError):
        worker.http.get(f"http://127.0.0.1:{port}/")
    assert "-secret" not in worker.log


@pytest.mark.parametrize(("mode", "anonymous"), [("required", None), ("requested", OK)])
def test_client_certificates(new_worker, stores, mode, anonymous):
    settings = https_settings(stores, "listeners.https.", {"ssl.client.auth": mode})
    _, port = start_https(new_worker, stores, settings)
    for version in [TLS_12, TLS_13]:
        assert https_get(stores, port, "client", version) == OK
        assert https_get(stores, port, None, version) == anonymous
        assert https_get(stores, port, "forged", version) is None
        assert https_get(stores, port, "other-server", version) is None


def test_check_finds_certificates_that_are_not_asked_for(stores, tmp_path):
    settings = https_settings(stores, "listeners.https.") | {"ssl.client.auth": "required"}
    path = write_properties(tmp_path / "w", WORKER | settings | {"listeners": "https://:8443"})
    (file,) = culvert("check", "--strict", "--json", path, status=3).json["files"]
    found = [(each["level"], each["key"]) for each in file["findings"]]
    assert found == [("warning", "ssl.client.auth"), ("advice", "listeners")]


def test_workers_ask_one_another_at_the_advertised_listener(new_cluster, stores, topic):
    cluster, secure = new_cluster(https_settings(stores, "listeners.https.")), []
    for _ in range(2):
        member = Member(cluster.broker, cluster.folder / str(len(secure)), cluster.settings)
        secure.append(f"https://127.0.0.1:{free_port()}")
        member.settings["listeners"] = f"{secure[-1]},{member.url}"
        cluster.members.append(member)
        member.start()
    name = member.create(file_source(member.write("in", "a\n"), topic))
    cluster.wait_placed(name)
    for url in secure:
        reply = member.http.get(f"{url}/progress", verify=str(stores / "server.pem")).json()
        assert reply["connectors"][name]["tasks"][0]["records"] is not None


def test_each_kind_of_listener_has_its_own_protocols_and_suites(new_worker, stores):
    admin = free_port()
    suites = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"
    only_13 = {"ssl.enabled.protocols": "TLSv1.3", "ssl.cipher.suites": "TLS_AES_256_GCM_SHA384"}
    settings = (
        https_settings(stores, "listeners.https.", {"ssl.cipher.suites": suites})
        | https_settings(stores, "admin.listeners.https.", only_13)
        | {"admin.listeners": f"https://127.0.0.1:{admin}"}
    )
    _, port = start_https(new_worker, stores, settings)
    assert https_get(stores, port, ciphers="ECDHE-ECDSA-AES256-GCM-SHA384") == OK
    assert https_get(stores, port, ciphers="ECDHE-ECDSA-CHACHA20-POLY1305") == OK
    assert https_get(stores, port, ciphers="ECDHE-ECDSA-AES128-GCM-SHA256") is None
    assert https_get(stores, admin, version=TLS_13, path="/admin/loggers") == OK
    assert https_get(stores, admin, version=TLS_12, path="/admin/loggers") is None


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"ssl.keystore.location": None}, "listeners.https.ssl.keystore.location"),
        ({"ssl.keystore.password": "wrong"}, "listeners.https.ssl.keystore.password"),
        ({"ssl.client.auth": "yes"}, "ssl.client.auth"),
        ({"ssl.client.auth": "required", "ssl.truststore.location": None}, "no trust store"),
        ({"ssl.enabled.protocols": "TLSv1"}, "ssl.enabled.protocols"),
    ],
)
def test_https_that_cannot_work_stops_the_worker(new_worker, stores, change, named):
    worker = new_worker(https_settings(stores, "listeners.https.", change))
    worker.settings["listeners"] = f"https://127.0.0.1:{worker.port}"
    assert named in refusal(worker)


# Passwords


def with_login(worker, login=LOGIN, users="# Staff\r\nalice: pass:wörd\r\nbob=other\r\n"):
    """The files are saved as Notepad would."""
    worker.write("jaas.conf", "\ufeff" + login)
    worker.write("users", "\ufeff" + users)
    worker.http.auth = (b"alice", "pass:wörd".encode())
    return worker


def test_basic_authentication_as_java_sets_it_up(new_worker):
    admin = f"http://127.0.0.1:{free_port()}"
    options = "-Xmx1g -Djava.security.auth.login.config=jaas.conf -Dother=1"
    worker = new_worker(BASIC_AUTH | {"admin.listeners": admin}, env={"KAFKA_OPTS": options})
    with_login(worker).start()
    assert worker.get("/connectors", auth=("bob", "other")).status_code == 200
    assert worker.http.get(f"{admin}/admin/loggers").status_code == 200
    for file in ["users", "jaas.conf"]:
        refused = worker.put("/connectors/a/config", file_source(file, "t", {"name": "a"}))
        assert refused.status_code == 400, file

    worker.http.auth = None
    for auth in [None, ("bob", "othe"), ("bob", "other!"), ("alice", "other"), ("eve", "")]:
        assert worker.get("/connectors", auth=auth).status_code == 401
    for header in ["Basic", "Basic !!!!", "Basic Ym9i", "Bearer Ym9iOm90aGVy"]:
        assert worker.get("/", headers={"Authorization": header}).status_code == 401
    assert worker.http.get(f"{admin}/admin/loggers").status_code == 401
    refused = worker.post("/connectors", {"name": "a", "config": {}})
    assert refused.json() == {"error_code": 401, "message": "User cannot access the resource."}
    assert refused.headers["WWW-Authenticate"].startswith("Basic")


def test_a_setting_can_name_the_jaas_file(new_worker):
    worker = with_login(new_worker(BASIC_AUTH | {"rest.jaas.file": "jaas.conf"})).start()
    assert worker.get("/health", auth=("alice", "guess")).status_code == 401


@pytest.mark.parametrize(
    ("settings", "files", "named"),
    [
        ({"rest.jaas.file": None}, {}, "KAFKA_OPTS"),
        ({"rest.jaas.file": "absent.conf"}, {}, "absent.conf"),
        ({"rest.extension.classes": None}, {}, "authentication is off"),
        ({"rest.extension.classes": "com.example.Rbac"}, {}, "com.example.Rbac"),
        ({}, {"login": LOGIN.replace("KafkaConnect", "KafkaClient")}, "no KafkaConnect section"),
        ({}, {"login": LOGIN.replace("PropertyFile", "Ldap")}, "LdapLoginModule"),
        ({}, {"login": LOGIN.replace("users", "absent")}, "absent"),
        ({}, {"users": "# Nobody yet.\n"}, "lists no users"),
    ],
)
def test_authentication_fails_closed(new_worker, settings, files, named):
    settings = BASIC_AUTH | {"rest.jaas.file": "jaas.conf"} | settings
    assert named in refusal(with_login(new_worker(settings, env={"KAFKA_OPTS": ""}), **files))


# Web pages


def test_a_page_of_another_origin_cannot_change_anything(worker):
    def set_level(headers):
        return worker.put("/admin/loggers/page", {"level": "OFF"}, headers=headers)

    foreign = {"Origin": "http://evil.test"}
    assert "access.control.allow.origin" in set_level(foreign).json()["message"]
    assert worker.post("/connectors/a/restart", headers=foreign).status_code == 403
    preflight = worker.request(
        "OPTIONS", "/connectors", headers=foreign | {"Access-Control-Request-Method": "POST"}
    )
    assert "Access-Control-Allow-Origin" not in preflight.headers

    host = {"Host": f"evil.test:{worker.port}"}
    rebound = set_level(host | {"Origin": f"http://evil.test:{worker.port}"})
    assert "rest.allowed.hosts" in rebound.json()["message"]
    assert worker.get("/connectors", headers=host | {"Accept-Language": "en"}).status_code == 403
    assert worker.get("/admin/loggers/page").status_code == 404

    assert set_level({"Origin": worker.url}).status_code == 200
    assert set_level({"Host": "connect.example.com"}).status_code == 200


def test_listed_origins_are_let_in(new_worker):
    settings = {
        "access.control.allow.origin": "https://ui.example.com",
        "access.control.allow.methods": "GET,PUT",
        "rest.jaas.file": "jaas.conf",
    }
    origin = {"Origin": "https://ui.example.com"}
    worker = with_login(new_worker(BASIC_AUTH | settings)).start()
    response = worker.put("/admin/loggers/a", {"level": "INFO"}, headers=origin)
    assert response.status_code == 200
    assert response.headers["Access-Control-Allow-Origin"] == origin["Origin"]
    assert response.headers["Vary"] == "Origin"
    assert worker.post("/connectors/a/restart", headers=origin).status_code == 403

    worker.http.auth = None  # A preflight carries no password.
    asking = origin | {"Access-Control-Request-Method": "PUT"}
    preflight = worker.request("OPTIONS", "/admin/loggers/a", headers=asking)
    assert preflight.status_code == 200
    assert preflight.headers["Access-Control-Allow-Methods"] == "GET,PUT"
    assert "Content-Type" in preflight.headers["Access-Control-Allow-Headers"]
    assert worker.put("/admin/loggers/a", {"level": "INFO"}, headers=asking).status_code == 401


def test_listed_hosts_are_let_in(new_worker):
    worker = new_worker({"rest.allowed.hosts": "connect.example.com"}).start()
    for host, code in [("connect.example.com", 200), ("other.example.com", 403)]:
        assert worker.get("/", headers={"Host": host, "Accept-Language": "en"}).status_code == code
