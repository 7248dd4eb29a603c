"""A real Gitea on loopback, with one user. ci/install-tools installs the program."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

NOBODY = 65534
USER = "opgate"
SETTINGS = """\
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


class Gitea:
    def __init__(self, program, folder):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.token = ""
        # Gitea refuses to run as root, and another user may not be able to reach the checkout.
        self.command = [shutil.copy(program, folder), "--config", folder / "app.ini"]
        self.options = {"cwd": folder, "env": {"PATH": os.environ["PATH"], "HOME": str(folder)}}
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=self.port))
        if os.geteuid() == 0:
            for path in (folder, folder / "app.ini"):
                os.chown(path, NOBODY, NOBODY)
            self.options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def administer(self, words):
        done = subprocess.run([*self.command, *words.split()], capture_output=True, text=True, **self.options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def new_token(self, scopes):
        words = f"admin user generate-access-token -u {USER} -t {scopes} --scopes {scopes} --raw"
        return self.administer(words).split()[-1]

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def fetch(self, path, body=None):
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as answer:
            return answer.read().decode()

    def api(self, path, body=None):
        """A GET or, with a body, a POST."""
        return json.loads(self.fetch(f"/api/v1{path}", body))

    def remote(self, repository):
        return f"http://{USER}:{self.token}@127.0.0.1:{self.port}/{repository}.git"


@contextlib.contextmanager
def running_gitea(program):
    with tempfile.TemporaryDirectory(prefix="opgate-gitea-") as folder:
        gitea = Gitea(program, Path(folder))
        gitea.administer("migrate")
        gitea.administer(
            f"admin user create --username {USER} --random-password --email {USER}@example.invalid"
            " --must-change-password=false"
        )
        gitea.token = gitea.new_token("write:repository,write:issue,write:user")
        with subprocess.Popen([*gitea.command, "web"], **gitea.options) as server:
            try:
                wait_for(lambda: server.poll() is not None or gitea.is_listening(), "Gitea to start")
                assert server.poll() is None, "Gitea did not start"
                yield gitea
            finally:
                server.kill()
