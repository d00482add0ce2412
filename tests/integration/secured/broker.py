"""One real broker with a listener for each kind of security."""

import os

from confluent_kafka.admin import (
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from harness import free_port
from harness.waiting import DEADLINE

from .kerberos import BROKER
from .stores import P12_PASSWORD

PASSWORD = 'p=ss;w"rd-secret'
CONNECTION_STRING = (
    "Endpoint=sb://example.servicebus.windows.net/;"
    "SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=aGlkZGVu+/8="
)
PACKAGE = "org.apache.kafka.common.security"
PLAIN = f"{PACKAGE}.plain.PlainLoginModule"
SCRAM = f"{PACKAGE}.scram.ScramLoginModule"
OAUTH = f"{PACKAGE}.oauthbearer.OAuthBearerLoginModule"
KERBEROS = "com.sun.security.auth.module.Krb5LoginModule"

PROTOCOLS = {
    "TLS": "SSL",
    "MUTUAL": "SSL",
    "SASL": "SASL_SSL",
    "OIDC": "SASL_PLAINTEXT",
    "KERBEROS": "SASL_PLAINTEXT",
    "BRIEF": "SASL_PLAINTEXT",
}
# How long a login lasts on the BRIEF listener.
LOGIN_SECONDS = 2


def jaas(module, options=None):
    pairs = [
        f'{key}="{str(value).replace(chr(34), chr(92) + chr(34))}"'
        for key, value in (options or {}).items()
    ]
    return " ".join([module, "required", *pairs]) + ";"


def launch(new_broker, stores, provider, kdc):
    """Returns a Broker whose `ports` has those of PROTOCOLS, and of PLAINTEXT."""
    port = free_port()
    ports = {"PLAINTEXT": port} | {name: free_port() for name in PROTOCOLS}
    addresses = ",".join(f"{name}://127.0.0.1:{number}" for name, number in ports.items())
    protocols = PROTOCOLS | {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
    users = {"user_alice": PASSWORD, "user_$ConnectionString": CONNECTION_STRING}
    sasl, oidc = "listener.name.sasl.", "listener.name.oidc."
    kerberos, brief = "listener.name.kerberos.", "listener.name.brief."
    jwks = f"file:{provider.jwks}"
    settings = {
        "listeners": f"{addresses},CONTROLLER://127.0.0.1:{port + 1}",
        "advertised.listeners": addresses,
        "listener.security.protocol.map": ",".join(f"{a}:{b}" for a, b in protocols.items()),
        "num.network.threads": 1,
        "ssl.keystore.location": stores / "broker.p12",
        "ssl.keystore.password": P12_PASSWORD,
        "ssl.truststore.location": stores / "trust.p12",
        "ssl.truststore.password": P12_PASSWORD,
        "listener.name.mutual.ssl.client.auth": "required",
        sasl + "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        sasl + "plain.sasl.jaas.config": jaas(PLAIN, users).replace("\\", "\\\\"),
        sasl + "scram-sha-256.sasl.jaas.config": jaas(SCRAM),
        sasl + "scram-sha-512.sasl.jaas.config": jaas(SCRAM),
        sasl + "oauthbearer.sasl.jaas.config": jaas(
            OAUTH,
            {"unsecuredLoginStringClaim_sub": "broker", "unsecuredValidatorRequiredScope": "b"},
        ),
        oidc + "sasl.enabled.mechanisms": "OAUTHBEARER",
        oidc + "oauthbearer.sasl.jaas.config": jaas(OAUTH),
        oidc + "oauthbearer.sasl.server.callback.handler.class": (
            f"{PACKAGE}.oauthbearer.OAuthBearerValidatorCallbackHandler"
        ),
        kerberos + "sasl.enabled.mechanisms": "GSSAPI",
        kerberos + "gssapi.sasl.jaas.config": jaas(KERBEROS, kdc.options(BROKER)),
        "sasl.kerberos.service.name": "kafka",
        brief + "sasl.enabled.mechanisms": "SCRAM-SHA-256",
        brief + "scram-sha-256.sasl.jaas.config": jaas(SCRAM),
        brief + "scram-sha-256.connections.max.reauth.ms": LOGIN_SECONDS * 1000,
        "sasl.oauthbearer.jwks.endpoint.url": jwks,
        "sasl.oauthbearer.expected.audience": "kafka",
        "sasl.oauthbearer.expected.issuer": "test",
    }
    allowed = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={jwks}"
    realm = f"-Djava.security.krb5.conf={kdc.config}"
    broker = new_broker(settings, port, {"JAVA_TOOL_OPTIONS": f"{allowed} {realm}"})
    broker.ports = ports
    for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
        info = ScramCredentialInfo(mechanism, 4096)
        user = UserScramCredentialUpsertion("alice", info, PASSWORD.encode(), os.urandom(16))
        broker.admin.alter_user_scram_credentials([user])["alice"].result(DEADLINE)
    return broker
