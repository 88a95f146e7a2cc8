"""Past each limit of the wire comes a quick refusal that names it, and the server goes on."""

import socket
import struct

import pytest
from thrift.Thrift import TApplicationException
from thrift.transport.TTransport import TTransportException

from harness import Server, Session, transports, wait_until

CALL = b"\x80\1\0\1" + struct.pack(">I", 11) + b"OpenSession" + struct.pack(">I", 0)


def answer_to(port, data):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (CALL + b"\x0b\0\1\x7f\xff\xff\xff", b"larger than the limit"),
        (CALL + b"\x0c\0\1" * 100, b"nested more than"),
        (CALL + b"\x63\0\1", b"not a Thrift type"),
        (CALL + b"\x0c\0\1\0\0", b"missing required field"),
        # A map of two billion entries, hidden from the scanner as two other fields' bytes.
        (CALL + b"\x0c\0\1\x0a\0\4\x0b\x0b\x7f\xff\xff\xff\0\0\0\0", b"exceeds"),
        (b"\1\x7f\xff\xff\xff", b"larger than the limit"),
        (b"\1\0\0\0\5PLAIN\2\0\0\0\1x", b"Malformed"),
        (b"POST / HTTP/1.1\r\nContent-Type: application/x-thrift\r\nContent-Length: 99999999\r\n\r\n", b"larger than"),
    ],
    ids=["size", "nesting", "type", "field", "count", "login size", "login form", "http size"],
)
def test_bad_messages(server, session, data, reason):
    assert reason in answer_to(server.port, data)
    assert session.value("SELECT 1") == 1


@pytest.mark.parametrize("framed", [False, True])
def test_a_real_client_is_told_that_its_message_is_too_large(server, framed):
    session = server.connect() if framed else Session(server.port, transport=transports.bare(server.port))
    with pytest.raises(TApplicationException, match="larger than the limit"):
        session.rows("SELECT 1" + " " * (65 << 20))


def test_connections_and_the_time_before_login(tmp_path):
    with Server(tmp_path, env={"SKEP_MAX_CONNECTIONS": "2", "SKEP_LOGIN_TIMEOUT_SECONDS": "1"}) as server:
        first, second = server.connect(), server.connect()
        with pytest.raises(TTransportException, match="limit of 2 connections"):
            server.connect()
        second.close()
        wait_until(lambda: transports.request(server.web_port, "GET", "/healthz")[0] == 200, "a free connection")
        for opening in (b"", b"\1\0", b"POST / HT"):
            with socket.create_connection(("127.0.0.1", server.port), timeout=10) as silent:
                silent.sendall(opening)
                assert silent.recv(1) == b""
        assert first.value("SELECT 1") == 1
