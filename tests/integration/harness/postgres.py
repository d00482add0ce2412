"""A real PostgreSQL server on loopback, with logical decoding."""

import getpass
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from .process import Process, free_port, unique

# It refuses to run as root.
ACCOUNT = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}


def program(name):
    """Debian keeps the server's programs off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return found[-1] if found else name


class Postgres(Process):
    """The superuser `app` needs no password; any other role does. `settings` are the server's."""

    user = "app"

    def __init__(self, settings=None):
        # Not under pytest's folder, which only its owner can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="culvert-postgres-"))
        super().__init__(self.folder / "postgres.log")
        shutil.chown(self.folder, ACCOUNT.get("user") or getpass.getuser())
        self.data = self.folder / "data"
        self.port = free_port()
        self.settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "wal_level": "logical",
            "fsync": "off",
            "max_replication_slots": 64,
            "max_wal_senders": 64,
        } | (settings or {})
        options = ["--no-sync", "-U", self.user, "-A", "trust", "-E", "UTF8", "--locale=C"]
        command = [program("initdb"), "-D", self.data, *options]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **ACCOUNT)
        rules = [f"host all {self.user} all trust", "host all all all scram-sha-256"]
        (self.data / "pg_hba.conf").write_text("\n".join(rules) + "\n")

    def start(self):
        options = [f"--{key}={value}" for key, value in self.settings.items()]
        self.spawn([program("postgres"), "-D", self.data, *options], **ACCOUNT)
        self.wait_for(self._answers, "PostgreSQL")
        return self

    def _answers(self):
        try:
            return self.sql("SELECT 1")
        except psycopg.OperationalError:
            return False

    def stop(self, how=signal.SIGINT):
        """A fast shutdown. With SIGQUIT it is a crash, from which the next start recovers."""
        return super().stop(how)

    def restart(self, how=signal.SIGINT):
        self.stop(how)
        return self.start()

    def close(self):
        if self.running:
            self.stop(signal.SIGQUIT)
        if self in Process.recent:
            Process.recent.remove(self)
        shutil.rmtree(self.folder)

    def connect(self, database="postgres", autocommit=True):
        """A psycopg connection, for a transaction that stays open or for COPY."""
        return psycopg.connect(
            host="127.0.0.1", port=self.port, user=self.user, dbname=database, autocommit=autocommit
        )

    def sql(self, text, parameters=None, database="postgres"):
        """Runs statements in a connection of their own, and returns the first one's rows."""
        with self.connect(database) as connection:
            cursor = connection.execute(text, parameters)
            return cursor.fetchall() if cursor.description else None

    def create_database(self):
        name = unique("db").replace("-", "_")
        self.sql(f"CREATE DATABASE {name}")
        return name

    def jdbc_url(self, database="postgres"):
        return f"jdbc:postgresql://127.0.0.1:{self.port}/{database}"
