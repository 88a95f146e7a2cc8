"""What the tests and the benchmarks share: the real binary as a server, and a session on it."""

from harness.server import ROOT, TEST_HOME, Server, free_port, skep, skep_binary, wait_until
from harness.session import Result, Session, SqlError

__all__ = [
    "ROOT",
    "TEST_HOME",
    "Result",
    "Server",
    "Session",
    "SqlError",
    "free_port",
    "skep",
    "skep_binary",
    "wait_until",
]
