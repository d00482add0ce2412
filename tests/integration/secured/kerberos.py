"""A real Kerberos KDC, with a keytab for the broker and one for alice."""

import os
import socket
import subprocess

from harness import Process, free_port
from harness.process import ROOT

REALM = "CULVERT.TEST"
BROKER, ALICE = f"kafka/127.0.0.1@{REALM}", f"alice@{REALM}"


class Kdc(Process):
    """Its clients need `env`."""

    def __init__(self, folder):
        super().__init__(folder / "kdc.log")
        self.folder, self.port = folder, free_port()
        self.config = folder / "krb5.conf"
        self.config.write_text(f"""
[libdefaults]
default_realm = {REALM}
dns_canonicalize_hostname = false
qualify_shortname = ""
udp_preference_limit = 1
[realms]
{REALM} = {{
  kdc = 127.0.0.1:{self.port}
  kdc_listen = 127.0.0.1:{self.port}
  kdc_tcp_listen = 127.0.0.1:{self.port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
""")
        self.env = {
            "KRB5_CONFIG": str(self.config),
            "KRB5_KDC_PROFILE": str(self.config),
            "KRB5CCNAME": f"FILE:{folder}/tickets",
            "PATH": f"{ROOT}/.deps/c/sbin:{ROOT}/.deps/c/bin:{os.environ['PATH']}:/usr/sbin",
        }

    def keytab(self, principal):
        return self.folder / f"{principal[:5]}.keytab"

    def run(self, *command):
        subprocess.run(command, env=os.environ | self.env, check=True, capture_output=True)

    def start(self):
        self.run("kdb5_util", "create", "-s", "-P", "master")
        for principal in (BROKER, ALICE):
            self.run("kadmin.local", "addprinc", "-randkey", principal)
            self.run("kadmin.local", "ktadd", "-k", self.keytab(principal), principal)
        self.spawn(["krb5kdc", "-n"], self.env)
        self.wait_for(self._listening, "the KDC")
        return self

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def options(self, principal):
        """Those of Java's Krb5LoginModule."""
        keytab = self.keytab(principal)
        return {"useKeyTab": "true", "storeKey": "true", "keyTab": keytab, "principal": principal}
