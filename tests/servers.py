"""Real Wingward, PostgreSQL, Redis and S3 processes on loopback, for tests and benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
import psycopg

ROOT = Path(__file__).parent.parent
PATIENCE_S = 240  # covers a first Numba compile on a busy machine


class Missing(Exception):
    """A program that is needed is not installed."""


class NotAllowed(Exception):
    """This user may not do what is needed."""


def program(*names):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join([os.environ["PATH"], *map(str, debian)])
    if found := next(filter(None, (shutil.which(name, path=path) for name in names)), None):
        return found
    raise Missing(f"{names[0]} is not installed")


def until(condition, seconds=PATIENCE_S):
    """Waits for `condition()` to be true, and gives its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


def kill_with_children(process):
    with suppress(psutil.NoSuchProcess):
        process.suspend()  # so that it replaces no worker
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.kill()
    process.wait()


class Listener:
    """A program that serves a port, and that a test may kill and start again."""

    def __init__(self, command, port):
        self.command, self.port = command, port

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        until(lambda: is_listening(self.port) or self.process.poll() is not None)
        if self.process.poll() is not None:
            raise Missing(f"{self.command[0]} does not start: it may be too old")
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Redis(Listener):
    """It saves nothing, so it starts empty each time."""

    def __init__(self):
        port, server = free_port(), program("redis-server", "valkey-server")
        super().__init__([server, "--bind", "127.0.0.1", "--port", str(port), "--save", ""], port)
        self.url = f"redis://127.0.0.1:{port}"


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.address = f"postgresql://wingward@127.0.0.1:{self.port}"

    def __call__(self):
        """Makes an empty database, and gives its URL."""
        name = f"db{uuid.uuid4().hex}"
        with psycopg.connect(f"{self.address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.address}/{name}"

    def run(self, name, *arguments):
        command = [program(name), *arguments, "-D", "data"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self.run("pg_ctl", "start", "--log=log", "-o", f"-p {self.port} -k {self.folder} -h 127.0.0.1")

    def kill(self):
        """With no checkpoint, as in a crash."""
        self.run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def postgres():
    """Gives a `Postgres`. Call it for an empty database's URL."""
    program("initdb")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        if server.user:
            shutil.chown(folder, server.user)
        server.run("initdb", "--username=wingward", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.kill()


@contextmanager
def redis():
    """Gives its URL."""
    with Redis() as server:
        yield server.url


@contextmanager
def small_disk(folder, size_mb):
    """Mounts a file system in memory at this new folder."""
    folder.mkdir(parents=True)
    mount = [program("mount"), "-t", "tmpfs", "-o", f"size={size_mb}m,mode=700", "tmpfs", folder]
    if (mounted := subprocess.run(mount, capture_output=True, text=True)).returncode:
        raise NotAllowed(f"No small disk can be mounted here: {mounted.stderr.strip()}")
    try:
        yield folder
    finally:
        subprocess.run([program("umount"), "--lazy", folder], check=True)


@contextmanager
def s3():
    """Gives the environment with which a client reaches its one bucket, `wingward`."""
    port, secret = free_port(), uuid.uuid4().hex
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wingward").mkdir()
        options = [f"--addr=127.0.0.1:{port}", f"--auth-key=wingward,{secret}", "--quiet", "--config="]
        with Listener([program("rclone"), "serve", "s3", folder, *options], port):
            address = {"AWS_ENDPOINT": f"http://127.0.0.1:{port}", "AWS_ALLOW_HTTP": "true"}
            yield address | {"AWS_ACCESS_KEY_ID": "wingward", "AWS_SECRET_ACCESS_KEY": secret}


class Client(httpx2.Client):
    """`get`, `post` and the rest give responses; `ok` gives the JSON of one that must succeed."""

    def ok(self, method, path, json=None, **options):
        response = self.request(method, path, json=json, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text[:500]}"
        return response.json() if response.content else None


class Server:
    """Runs these commands, or else `serve`, with `worker` beside it when there is a broker. Keywords are settings."""

    def __init__(self, folder, *commands, **settings):
        self.commands = commands or ["serve"] + ["worker"] * ("broker_url" in settings)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir, self.log = Path(folder) / "data", Path(folder) / f"{self.port}.log"
        settings = {"data_dir": self.data_dir, "port": self.port, "ingest_workers": 1, **settings}
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("WINGWARD_")}
        self.env |= {f"WINGWARD_{name.upper()}": str(value) for name, value in settings.items()}
        self.processes, self.password, self.token = [], None, None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """Starts it, or starts it again on the same data."""
        self.processes += map(self.launch, self.commands)
        if any(command.startswith(("serve", "demo")) for command in self.commands):
            until(self.is_up)
        if printed := re.findall(r"admin\b.*?(\w{4}-\w{4}-\w{4}-\w{4})", self.log.read_text()):
            self.password = printed[-1]
            if self.token is None:
                owner = self.signed_in("admin", self.password)
                self.token = owner.ok("POST", "tokens", {"name": "tests", "role": "admin"})["token"]
        return self

    def launch(self, command):
        arguments = [sys.executable, "-m", "app", *command.split(), "--data-dir", str(self.data_dir)]
        with self.log.open("a") as log:
            return psutil.Popen(arguments, cwd=ROOT, env=self.env, stdout=log, stderr=log)

    def restart(self, command):
        """Kills the processes of one command, and runs it again."""
        number = self.commands.index(command)
        kill_with_children(self.processes[number])
        self.processes[number] = self.launch(command)
        until(self.is_up)

    def is_up(self):
        assert all(process.poll() is None for process in self.processes), self.log.read_text()
        with suppress(httpx2.TransportError):
            return is_listening(self.port) and self.client().get(f"{self.url}/healthz").is_success
        return False

    def wingward(self, *arguments):
        """Runs a command against this installation."""
        command = [sys.executable, "-m", "app", *map(str, arguments)]
        return subprocess.run(command, cwd=ROOT, env=self.env, capture_output=True, text=True)

    def workers(self):
        children = [child for process in self.processes for child in process.children()]
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

    def kill(self):
        """As a power cut would."""
        for process in self.processes:
            kill_with_children(process)
        self.processes = []

    def client(self, token=None, below=""):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        base_url = f"{self.url}/api/v1/{below}"
        return Client(base_url=base_url, headers=headers, timeout=PATIENCE_S, trust_env=False, verify=False)

    @property
    def owner(self):
        return self.client(self.token)

    def signed_in(self, username, password, below=""):
        client = self.client(below=below)
        session = client.ok("POST", f"{self.url}/api/v1/session", {"username": username, "password": password})
        client.headers["X-CSRF-Token"] = session["csrf_token"]
        return client

    def new_site(self, **fields):
        place = {"latitude": 53.45, "longitude": 6.81, "ground_m": 12, "timezone": "Europe/Amsterdam"}
        return Site(self, self.owner.ok("POST", "sites", {"name": f"Site {uuid.uuid4().hex[:8]}"} | place | fields))


class Site:
    """A site on a running server. Its clients take paths below `/api/v1/sites/{id}/`."""

    def __init__(self, server, fields):
        self.server, self.fields, self.id = server, fields, fields["id"]
        self.url = f"{server.url}/sites/{self.id}"
        self.admin = server.client(server.token, f"sites/{self.id}/")

    def token(self, role, sensor_id=None):
        """A client with a new token of this role."""
        made = self.admin.ok("POST", "tokens", {"name": role, "role": role, "sensor_id": sensor_id})
        return self.server.client(made["token"], f"sites/{self.id}/")

    def account(self, *roles):
        """The username and password of a new person with these roles."""
        made = self.admin.ok("PUT", "members", {"username": f"{roles[0]}-{uuid.uuid4().hex[:6]}", "roles": roles})
        return made["username"], made["password"]

    def person(self, *roles):
        """A client signed in as a new person with these roles."""
        return self.server.signed_in(*self.account(*roles), below=f"sites/{self.id}/")

    def finished(self, job_id, state="done"):
        """Waits for a job to end in this state."""
        job = until(lambda: (job := self.admin.ok("GET", f"jobs/{job_id}"))["finished_at"] and job)
        assert job["state"] == state, f"{job}\n{self.server.log.read_text()[-3000:]}"
        return job

    def settle(self):
        """Waits until no job is open."""
        until(lambda: all(job["finished_at"] for job in self.admin.ok("GET", "jobs?limit=1000")["items"]))
