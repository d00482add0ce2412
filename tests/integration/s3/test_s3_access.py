"""The S3 sink: addresses, and where credentials come from. MinIO checks every signature."""

import base64
import ssl
import subprocess
from urllib.parse import parse_qs

import pytest

from harness.web import WebServer

from .sinks import NO_KEYS, key_of, s3_sink
from .store import KEY, SECRET, Relay, error

PROVIDER = "s3.credentials.provider."
ROLES = "/latest/meta-data/iam/security-credentials/"
ROLE = "arn:aws:iam::123456789012:role/lake"
ENVIRONMENT = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}


@pytest.fixture
def agent():
    server = WebServer().start()
    yield server
    server.stop()


@pytest.fixture
def write(own_worker, broker, topic, bucket):
    """write(env, *layers) has a new worker, whose connector has no keys, write an object."""

    def run(env, *layers):
        broker.produce(topic, ["1"])
        worker = own_worker(env).start(s3_sink(bucket, topic, NO_KEYS, *layers))
        assert bucket.wait(1) == {key_of(topic, 0): b"1\n"}
        return worker

    return run


@pytest.fixture
def failure(own_worker, topic, bucket):
    """failure(env) gives the trace of a connector without keys."""

    def run(env):
        config = s3_sink(bucket, topic, NO_KEYS)
        return own_worker(env).start(config).wait_failed(config["name"])

    return run


def as_json(keys):
    names = "AccessKeyId", "SecretAccessKey", "Token"
    return dict(zip(names, keys, strict=True)) | {"Expiration": "2999-01-01T00:00:00Z"}


def test_the_environment_gives_keys_and_the_endpoint(write, minio, relay):
    names = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"
    env = dict(zip(names, minio.temporary_keys()[1], strict=True))
    write(env | {"AWS_ENDPOINT_URL_S3": relay.url + "/"}, {"store.url": None})
    assert len(relay.writes()) == 1


def test_a_profile_as_an_editor_saves_it(write, tmp_path):
    config, credentials = tmp_path / "config", tmp_path / "credentials"
    config.write_text(f"[profile lake]\naws_access_key_id={KEY}\naws_secret_access_key=old\n")
    text = f"[ lake ] # ours\n\nAWS_SECRET_ACCESS_KEY = {SECRET} ; new\n[default]\nrole_arn=x\n"
    credentials.write_text(text, encoding="utf-8-sig", newline="\r\n")
    files = {"AWS_CONFIG_FILE": config, "AWS_SHARED_CREDENTIALS_FILE": credentials}
    write(files | {"AWS_PROFILE": "lake"})


def test_a_profile_of_another_kind_is_refused(failure, tmp_path):
    (tmp_path / "config").write_text("[default]\ncredential_process = false\n")
    assert "credential_process" in failure({"AWS_CONFIG_FILE": tmp_path / "config"})


def test_a_web_identity_is_exchanged(write, minio, agent, tmp_path):
    agent.answer = lambda request: (200, minio.temporary_keys()[0])
    (tmp_path / "token").write_text("a+b&c=\n")
    env = {"AWS_WEB_IDENTITY_TOKEN_FILE": tmp_path / "token", "AWS_ROLE_ARN": ROLE}
    write(env | {"AWS_ENDPOINT_URL_STS": agent.url})
    [request] = agent.requests
    assert parse_qs(request.body.decode()) == {
        "Action": ["AssumeRoleWithWebIdentity"],
        "Version": ["2011-06-15"],
        "WebIdentityToken": ["a+b&c="],
        "RoleArn": [ROLE],
        "RoleSessionName": ["culvert"],
    }


def test_a_role_is_assumed(write, relay):
    role = {
        PROVIDER + "class": "io.confluent.connect.s3.auth.AwsAssumeRoleCredentialsProvider",
        PROVIDER + "sts.role.arn": ROLE,
        PROVIDER + "sts.role.external.id": "outside",
    }
    write(ENVIRONMENT | {"AWS_ENDPOINT_URL": relay.url}, role, {"store.url": None})
    assert parse_qs(relay.requests[0].body.decode())["ExternalId"] == ["outside"]
    assert "x-amz-security-token" in relay.writes()[0].headers


def test_a_containers_keys_are_renewed(write, minio, relay, agent, tmp_path):
    issued = [minio.temporary_keys()[1] for _ in range(2)]
    replies = [(200, as_json(issued[0])), (503, b""), (200, as_json(issued[1]))]
    agent.answer = lambda request: replies.pop(0)

    def expire_the_first(request):
        old = request.method == "PUT" and request.headers["x-amz-security-token"] == issued[0][2]
        return old and error(400, "ExpiredToken")

    relay.intercept = expire_the_first
    (tmp_path / "token").write_text("pod-token\n")
    env = {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": agent.url + "/v1/credentials",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": tmp_path / "token",
    }
    worker = write(env, {"store.url": relay.url})
    assert [request.headers["Authorization"] for request in agent.requests] == ["pod-token"] * 3
    assert not any(secret in worker.log for keys in issued for secret in keys[1:])


def test_an_instance_gives_its_roles_keys(write, minio, agent):
    """The only test that turns the metadata source on, with a mock as its endpoint."""
    paths = {ROLES: b"lake\n", ROLES + "lake": as_json(minio.temporary_keys()[1])}

    def answer(request):
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            return 200, b"session"
        known = request.headers["X-aws-ec2-metadata-token"] == "session"
        return (200, paths[request.path]) if known else (401, b"")

    agent.answer = answer
    write({"AWS_EC2_METADATA_SERVICE_ENDPOINT": agent.url, "AWS_EC2_METADATA_DISABLED": "false"})
    assert [request.path for request in agent.requests] == ["/latest/api/token", *paths]


def test_a_disabled_metadata_service_is_not_asked(failure, agent):
    trace = failure({"AWS_EC2_METADATA_SERVICE_ENDPOINT": agent.url})
    assert "no AWS credentials" in trace and "aws.access.key.id" in trace
    assert agent.requests == []


def test_the_workers_keys_go_only_where_its_file_says(own_worker, relay, broker, topic, bucket):
    worker = own_worker(ENVIRONMENT, {"store.url": bucket.minio.url}).start()
    for setting in "store.url", "s3.proxy.url":
        config = s3_sink(bucket, topic, NO_KEYS, {setting: relay.url})
        reply = worker.post("/connectors", {"name": config["name"], "config": config})
        assert reply.status_code == 400 and f"put this {setting}" in reply.text
    broker.produce(topic, ["1"])
    worker.create(s3_sink(bucket, topic, NO_KEYS))
    assert list(bucket.wait(1)) == [key_of(topic, 0)] and relay.requests == []


def test_a_bucket_as_a_host_name_through_a_proxy(sink, relay, broker, topic, bucket):
    broker.produce(topic, ["1"])
    host = f"store.localhost:{bucket.minio.port}"
    proxy = {"s3.proxy.url": relay.url, "s3.proxy.user": "me", "s3.proxy.password": "p@ss:"}
    sink(proxy, {"store.url": f"http://{host}", "s3.path.style.access.enabled": False})
    assert list(bucket.wait(1)) == [key_of(topic, 0)]
    headers = relay.writes()[0].headers
    assert headers["Host"] == f"{bucket.name}.{host}"
    assert headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"me:p@ss:").decode()


def test_https_needs_a_trusted_certificate(sink, worker, broker, topic, bucket, tmp_path):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=store"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    relay = Relay(bucket.minio, tls).start()
    try:
        broker.produce(topic, ["1"])
        address = {"store.url": relay.url.removeprefix("https://")}
        assert "not trusted" in worker.wait_failed(sink(address))
        sink(address, {"s3.ssl.truststore.location": tmp_path / "certificate"})
        assert list(bucket.wait(1)) == [key_of(topic, 0)]
    finally:
        relay.stop()


def test_a_name_cannot_leave_the_bucket(sink, worker, broker, topic):
    broker.produce(topic, ["1"])
    assert "topics.dir" in worker.wait_failed(sink({"topics.dir": "../other"}))


def test_mistakes_show_before_any_record(sink, worker, relay):
    relay.intercept = lambda request: (
        *error(301, "PermanentRedirect"),
        {"x-amz-bucket-region": "eu-north-1"},
    )
    cases = [
        ({"s3.bucket.name": "absent"}, "correct s3.bucket.name"),
        ({"aws.access.key.id": "nobody"}, "Check aws.access.key.id"),
        ({"aws.secret.access.key": "mistyped"}, "Check aws.secret.access.key"),
        ({"store.url": relay.url}, "s3.region=eu-north-1"),
    ]
    for settings, words in cases:
        assert words in worker.wait_failed(sink(settings))
    assert "mistyped" not in worker.log and SECRET not in worker.log
