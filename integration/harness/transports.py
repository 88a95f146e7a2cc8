"""Thrift transports for each way of reaching the SQL port, and plain HTTP requests."""

import base64
import http.client
import ssl
from typing import Any

from pyhive.sasl_compat import PureSASLClient
from thrift.transport.THttpClient import THttpClient
from thrift.transport.TSocket import TSocket
from thrift.transport.TSSLSocket import TSSLSocket
from thrift.transport.TTransport import TBufferedTransport
from thrift_sasl import TSaslClientTransport


def socket(port: int, tls: ssl.SSLContext | None) -> Any:
    if tls:
        return TSSLSocket("127.0.0.1", port, ssl_context=tls, validate_callback=lambda *_: None)
    return TSocket("127.0.0.1", port)


def bare(port: int, tls: ssl.SSLContext | None = None) -> Any:
    return TBufferedTransport(socket(port, tls))


def sasl(port: int, user: str, password: str, tls: ssl.SSLContext | None = None) -> Any:
    def client() -> Any:
        return PureSASLClient("127.0.0.1", username=user, password=password)

    return TSaslClientTransport(client, "PLAIN", socket(port, tls))


def over_http(port: int, headers: dict[str, str], tls: ssl.SSLContext | None = None, query: str = "") -> Any:
    transport = THttpClient(f"{'https' if tls else 'http'}://127.0.0.1:{port}/cliservice{query}", ssl_context=tls)
    transport.setCustomHeaders(headers)
    return transport


def basic(user: str, password: str) -> dict[str, str]:
    return {"Authorization": f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"}


def request(
    port: int,
    method: str,
    path: str,
    headers: dict[str, str] | None = None,
    body: bytes | None = None,
    tls: ssl.SSLContext | None = None,
) -> tuple[int, str]:
    """The status and text of the answer."""
    host = "127.0.0.1"
    connection = http.client.HTTPSConnection(host, port, context=tls) if tls else http.client.HTTPConnection(host, port)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace")
    finally:
        connection.close()
