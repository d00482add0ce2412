"""Key stores as users make them with keytool: an authority, and what it signs."""

import os
import shlex
import subprocess

STORE_PASSWORD = "store-sésame"
KEY_PASSWORD = "key-secret"
# keytool takes only ASCII passwords for this format.
P12_PASSWORD = "pkcs-secret"
ENVIRONMENT = os.environ | {"LC_ALL": "C.UTF-8"}


def make_stores(folder):
    """The broker's certificate is for 127.0.0.1 alone. The stranger's is signed by nobody."""

    def run(command):
        subprocess.run(
            shlex.split(command), cwd=folder, check=True, capture_output=True, env=ENVIRONMENT
        )

    def keytool(arguments):
        run(f"keytool -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -noprompt {arguments}")

    new_pair = f"-genkeypair -keystore all.p12 -storepass {P12_PASSWORD} -keyalg EC"
    keytool(f"{new_pair} -alias ca -dname CN=ca -ext bc:c")
    keytool(f"{new_pair} -alias broker -dname CN=broker -signer ca -ext san=ip:127.0.0.1")
    keytool(f"{new_pair} -alias client -dname CN=client -signer ca")
    keytool(f"{new_pair.replace('all.p12', 'stranger.p12')} -alias other -dname CN=ca")

    source = f"-importkeystore -srckeystore all.p12 -srcstorepass {P12_PASSWORD}"
    for alias in ("broker", "client"):
        keytool(
            f"{source} -srcalias {alias} -destkeystore {alias}.p12 -deststorepass {P12_PASSWORD}"
        )
    jks = f"-deststoretype JKS -deststorepass {STORE_PASSWORD} -destkeypass {KEY_PASSWORD}"
    keytool(f"{source} -srcalias client -destkeystore client.jks {jks}")

    export = f"openssl pkcs12 -passin pass:{P12_PASSWORD}"
    run(f"{export} -in client.p12 -passout pass:{KEY_PASSWORD} -out client.pem")
    run(f"{export} -in client.p12 -nokeys -cacerts -out ca.pem")
    run(f"{export} -in broker.p12 -nodes -out broker.pem")
    trust = "-importcert -alias ca -file ca.pem"
    keytool(f"{trust} -keystore trust.jks -storetype JKS -storepass {STORE_PASSWORD}")
    keytool(f"{trust} -keystore trust.p12 -storepass {P12_PASSWORD}")
    return folder
