"""Fixtures that every test can use."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import Server, Session
from harness.secured import Authority, SecuredServer, directory


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--rewrite", action="store_true", help="make expectations match what the server does")


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """The server that tests share. One that needs other flags, or a restart, starts its own."""
    settings = {"skep.transform.enabled": "true"}
    with Server(tmp_path_factory.mktemp("shared"), "--memory-limit", "2GB", settings=settings) as server:
        yield server


@pytest.fixture(scope="session")
def secured(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SecuredServer]:
    """A shared server with TLS and every login method."""
    folder = tmp_path_factory.mktemp("secured")
    authority = Authority(folder / "files" / "tls")
    with directory(folder / "ldap", authority) as port, SecuredServer(folder, authority, port) as server:
        yield server


@pytest.fixture
def database(server: Server, request: pytest.FixtureRequest) -> Iterator[str]:
    """The name of an empty database, made from that of the test."""
    name = re.sub(r"\W+", "_", request.node.name.removeprefix("test_sql["), flags=re.ASCII).strip("_").lower()[:100]
    with server.connect() as session:
        session.rows(f"CREATE DATABASE `{name}`")
    yield name
    with server.connect() as session:
        session.rows(f"DROP DATABASE IF EXISTS `{name}` CASCADE")


@pytest.fixture
def session(server: Server, database: str) -> Iterator[Session]:
    """A new session in the test's database."""
    with server.connect(database) as session:
        yield session


@pytest.fixture
def files(server: Server, database: str) -> Path:
    """An empty folder that SQL may reach."""
    folder = server.files / database
    folder.mkdir(exist_ok=True)
    return folder
