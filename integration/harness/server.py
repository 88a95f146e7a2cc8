"""Runs `skep serve` on free loopback ports."""

import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self, TypeVar

from harness import transports
from harness.session import Session

ROOT = Path(__file__).resolve().parents[2]
TEST_HOME = Path(os.environ.get("SKEP_TEST_HOME") or Path.home() / ".cache" / "skep")

T = TypeVar("T")


def skep_binary() -> Path:
    return Path(os.environ.get("SKEP_BIN") or ROOT / "target" / "debug" / "skep").resolve()


def skep(
    *arguments: str | Path, stdin: str = "", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a command that ends by itself."""
    command, env = [skep_binary(), *arguments], {**os.environ, "TZ": "UTC", **(env or {})}
    return subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, timeout=120)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], T | None], what: str, seconds: float = 60) -> T:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.01)
    return value


class Server:
    """A daemon whose files all lie under `folder`. It can be stopped or killed, and started again on the same data."""

    def __init__(
        self,
        folder: Path,
        *flags: str | Path,
        settings: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
        wrapper: tuple[str, ...] = (),
    ) -> None:
        self.folder = folder.resolve()
        self.data_dir = self.folder / "data"
        self.warehouse = self.data_dir / "warehouse"
        self.files = self.folder / "files"
        self.files.mkdir(parents=True, exist_ok=True)
        self.log_path = self.folder / "server.log"
        self.env = {**os.environ, "TZ": "UTC", **(env or {})}
        self.command = [*wrapper, str(skep_binary()), "serve", "--data-dir", str(self.data_dir)]
        self.command += ["--port", "0", "--web-port", "0", "--allow-path", str(self.files), *map(str, flags)]
        self.command += [f"--hiveconf={name}={value}" for name, value in (settings or {}).items()]

    def start(self) -> Self:
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE, stderr=log, env=self.env, text=True)
        assert self.process.stdout
        with self.process.stdout as output:
            banner = output.readline() + output.readline()
        ports = re.findall(r"://[^/\s]+:(\d+)", banner)
        if len(ports) != 2:
            raise RuntimeError(f"skep exited with {self.process.wait()}: {self.log()}")
        self.port, self.web_port = map(int, ports)
        return self

    def stop(self) -> int:
        """Sends SIGTERM and returns the exit code."""
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def jdbc_url(self) -> str:
        return f"jdbc:hive2://127.0.0.1:{self.port}/default"

    @property
    def web_url(self) -> str:
        return f"http://127.0.0.1:{self.web_port}"

    def log(self) -> str:
        return self.log_path.read_text()

    def metrics(self) -> dict[str, float]:
        lines = transports.request(self.web_port, "GET", "/metrics")[1].splitlines()
        return {name: float(value) for name, value in (it.rsplit(" ", 1) for it in lines if not it.startswith("#"))}

    def connect(self, database: str = "default", user: str = "tester", password: str | None = None) -> Session:
        return Session(self.port, database, user, password)
