"""Logins, ownership and TLS: a refusal for each rule of docs/security.md."""

import json
import signal
import socket
import ssl
import time

import jwt
import pytest
from TCLIService import ttypes
from thrift.Thrift import TApplicationException
from thrift.transport.TTransport import TTransportException

from harness import Server, Session, SqlError, skep, transports, wait_until
from harness.queries import ENDLESS_WORK
from harness.secured import DIRECTORY_PASSWORD, DIRECTORY_USER, PASSWORDS, Authority

THRIFT = {"Content-Type": "application/x-thrift"}


def log_in(server, user, password=None, **configuration):
    transport = transports.sasl(server.port, user, password or PASSWORDS[user], server.authority.context())
    return Session(server.port, transport=transport, configuration=configuration)


def post(server, headers):
    """The status of an empty request: 400 if it is let in."""
    return transports.request(server.port, "POST", "/", THRIFT | headers, b"", server.authority.context())[0]


def web(server, user, path, method="GET"):
    headers = transports.basic(user, PASSWORDS[user]) if user else {}
    return transports.request(server.web_port, method, path, headers, tls=server.authority.context())


def audit(server):
    return [json.loads(line) for line in (server.data_dir / "audit.log").read_text().splitlines()]


def test_the_login_names_the_user_whatever_the_client_claims(secured):
    tls = secured.authority.context()
    for user, transport in [
        ("alice", transports.sasl(secured.port, "alice", PASSWORDS["alice"], tls)),
        ("alice", transports.over_http(secured.port, transports.basic("alice", PASSWORDS["alice"]), tls)),
        ("dora", transports.sasl(secured.port, " DORA", DIRECTORY_PASSWORD, tls)),
        ("tom", transports.over_http(secured.port, {"Authorization": f"Bearer {secured.token('tom')}"}, tls)),
    ]:
        with Session(secured.port, user="root", transport=transport) as session:
            assert session.value("SELECT current_user()") == user


def test_no_transport_gets_round_logins_or_tls(secured):
    with pytest.raises(TApplicationException, match="needs a login"):
        Session(secured.port, user="root", transport=transports.bare(secured.port, secured.authority.context()))
    with pytest.raises(TApplicationException, match="needs TLS"):
        Session(secured.port, transport=transports.bare(secured.port))
    with pytest.raises(TTransportException, match="needs TLS"):
        secured.connect(user="alice", password=PASSWORDS["alice"])
    assert post(secured, {}) == 401
    for port in (secured.port, secured.web_port):
        assert "needs TLS" in transports.request(port, "GET", "/", transports.basic("alice", PASSWORDS["alice"]))[1]


def test_wrong_passwords_are_refused_slowly_and_logged(secured):
    started = time.monotonic()
    for password in ("guess-1", "guess-2"):
        with pytest.raises(TTransportException, match="Error validating the login"):
            log_in(secured, "bob", password)
    assert time.monotonic() - started > 0.7
    assert sum(it.get("event") == "login failed" and it.get("user") == "bob" for it in audit(secured)) == 2
    assert "login failed" in secured.log()
    assert "guess-" not in secured.log() + str(audit(secured))
    log_in(secured, "bob").close()


def test_ldap_never_binds_with_an_empty_password_or_another_name(secured):
    assert post(secured, transports.basic(DIRECTORY_USER, DIRECTORY_PASSWORD)) == 400
    for user, password in [(DIRECTORY_USER, ""), ("stranger", ""), ("dora,o=test", DIRECTORY_PASSWORD), ("", "")]:
        assert post(secured, transports.basic(user, password)) == 401


def test_bad_tokens_are_refused(secured):
    claims = jwt.decode(secured.token("root"), options={"verify_signature": False})
    tokens = [
        secured.token("root", exp=1000),
        secured.token("root", exp=None),
        secured.token("root", aud="another"),
        jwt.encode(claims, (secured.files / "jwks.json").read_bytes().hex(), "HS256", {"kid": "first"}),
    ]
    assert [post(secured, {"Authorization": f"Bearer {token}"}) for token in tokens] == [401] * len(tokens)


def test_a_removed_user_is_out_at_once(secured):
    skep("user", "add", "guest", "--config", secured.config, stdin="first\n").check_returncode()
    assert post(secured, transports.basic("guest", "first")) == 400
    assert "guest" in skep("user", "list", "--config", secured.config).stdout.split()
    assert "first" not in (secured.files / "passwords").read_text()
    assert (secured.files / "passwords").stat().st_mode & 0o077 == 0
    skep("user", "remove", "guest", "--config", secured.config).check_returncode()
    assert post(secured, transports.basic("guest", "first")) == 401


def test_proxy_users_need_the_allow_list(secured):
    with log_in(secured, "portal", **{"hive.server2.proxy.user": "alice"}) as session:
        assert session.value("SELECT current_user()") == "alice"
    headers, tls = transports.basic("portal", PASSWORDS["portal"]), secured.authority.context()
    with Session(secured.port, transport=transports.over_http(secured.port, headers, tls, "?doAs=bob")) as session:
        assert session.value("SELECT current_user()") == "bob"
    for user, other in [("alice", "bob"), ("portal", "root")]:
        with pytest.raises(Exception, match="Failed to validate proxy privilege"):
            log_in(secured, user, **{"hive.server2.proxy.user": other})


def test_only_the_owner_or_an_administrator_sees_or_kills_a_query(secured):
    with log_in(secured, "alice") as alice, log_in(secured, "bob") as bob, log_in(secured, "root") as root:
        operation = alice.submit(ENDLESS_WORK)
        with pytest.raises(SqlError, match="Invalid OperationHandle"):
            bob.cancel(operation)
        assert "Invalid SessionHandle" in bob.client.GetInfo(ttypes.TGetInfoReq(alice.handle, 17)).status.errorMessage
        query = json.loads(web(secured, "alice", "/api/queries")[1])["queries"][0]["id"]
        assert [query in web(secured, user, "/api/queries")[1] for user in ("bob", "root")] == [False, True]
        assert "alice" not in web(secured, "bob", "/api/sessions")[1]
        assert [web(secured, user, f"/api/query/{query}")[0] for user in (None, "bob", "root")] == [401, 404, 200]
        assert web(secured, "bob", f"/api/query/{query}/kill", "POST")[0] == 404
        with pytest.raises(SqlError):
            bob.rows(f"KILL QUERY '{query}'")
        assert alice.poll(operation).operationState == ttypes.TOperationState.RUNNING_STATE
        root.rows(f"KILL QUERY '{query}'")
        assert alice.wait(operation) == "CANCELED"


def test_only_health_checks_need_no_login(secured):
    assert [web(secured, None, it)[0] for it in ("/healthz", "/readyz", "/metrics", "/")] == [200, 200, 401, 401]


def test_a_read_only_user_changes_nothing(secured):
    with log_in(secured, "alice") as alice, log_in(secured, "reader") as reader:
        alice.rows("CREATE TABLE kept AS SELECT 1 AS n")
        for sql in (
            "DROP TABLE kept",
            "INSERT INTO kept VALUES (2)",
            f"INSERT OVERWRITE DIRECTORY '{secured.files}/o' SELECT 1",
        ):
            with pytest.raises(SqlError, match="read-only"):
                reader.rows(sql)
        assert reader.rows("SELECT n FROM kept") == [(1,)]


@pytest.mark.parametrize("name", ["skep.toml", "passwords", "jwks.json", "tls/server.key", "../data/audit.log"])
def test_sql_cannot_reach_the_servers_own_files(secured, name):
    with log_in(secured, "root") as root:
        root.rows("CREATE TEMPORARY TABLE loot (line STRING)")
        with pytest.raises(SqlError, match="belongs to the server"):
            root.rows(f"LOAD DATA LOCAL INPATH '{secured.files}/{name}' INTO TABLE loot")


def test_secrets_and_the_environment_stay_hidden_and_no_line_is_forged(tmp_path):
    settings, env = {"fs.s3a.secret.key": "server-secret"}, {"HIDDEN": "from-the-environment"}
    with Server(tmp_path, settings=settings, env=env) as server, server.connect(user="eve") as session:
        session.rows("SET my.password=session-secret")
        result = session.execute("SELECT '${env:HIDDEN} ${hiveconf:fs.s3a.secret.key}\nINFO  : forged'")
        seen = f"{session.rows('SET -v')} {result} {audit(server)} {server.log()}"
        assert not any(secret in seen for secret in ("server-secret", "session-secret", "from-the-environment"))
        assert not any("\n" in line or line.startswith("INFO  : forged") for line in result.log)
        (entry,) = [it for it in audit(server) if "forged" in it["sql"]]
        assert (entry["user"], entry["outcome"], entry["address"].split(":")[0]) == ("eve", "finished", "127.0.0.1")
        with pytest.raises(TTransportException, match="control characters"):
            server.connect(user="eve\nforged")


def test_a_web_page_cannot_run_sql_on_loopback(server):
    for headers, status in [
        (THRIFT, 400),
        ({"Content-Type": "text/plain"}, 415),
        (THRIFT | {"Origin": "http://site.invalid"}, 403),
        (THRIFT | {"Origin": "null"}, 403),
        (THRIFT | {"Host": "site.invalid", "Origin": "http://site.invalid"}, 403),
    ]:
        assert transports.request(server.port, "POST", "/", headers, b"")[0] == status
    assert transports.request(server.port, "OPTIONS", "/")[0] == 405
    assert transports.request(server.web_port, "GET", "/api/queries", {"Host": "site.invalid"})[0] == 403
    assert transports.request(server.web_port, "POST", "/api/query/x/kill", {"Origin": "http://site.invalid"})[0] == 403


def test_listening_beyond_loopback_needs_both_logins_and_tls(tmp_path):
    for _ in ("without logins", "with logins but without TLS"):
        refused = skep("serve", "--data-dir", tmp_path, "--host", "0.0.0.0", "--port", "0", "--web-port", "0")
        assert (refused.returncode, "--allow-insecure" in refused.stderr) == (1, True)
        skep("user", "add", "alice", "--data-dir", tmp_path, stdin="x").check_returncode()


def test_hives_own_security_settings_are_refused_rather_than_ignored(tmp_path):
    refused = skep("serve", "--data-dir", tmp_path, "--port", "0", "--hiveconf", "hive.server2.authentication=KERBEROS")
    assert "Not supported by Skep: Kerberos" in refused.stderr


def test_client_certificates_and_reloading(tmp_path):
    authority = Authority(tmp_path / "tls")
    certificate, key = authority.issue("server")
    env = {
        "SKEP_TLS__CERTIFICATE": str(certificate),
        "SKEP_TLS__KEY": str(key),
        "SKEP_TLS__CLIENT_CA": str(authority.pem),
    }
    known = authority.context()
    known.load_cert_chain(*authority.issue("client"))

    def serial():
        with (
            socket.create_connection(("127.0.0.1", server.port)) as plain,
            known.wrap_socket(plain, server_hostname="localhost") as tls,
        ):
            return tls.getpeercert()["serialNumber"]

    with Server(tmp_path, env=env) as server:
        with pytest.raises((TTransportException, ssl.SSLError, OSError)):
            Session(server.port, transport=transports.bare(server.port, authority.context()))
        session, first = Session(server.port, transport=transports.bare(server.port, known)), serial()
        key.write_text("damaged")
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "Keeping the old" in server.log(), "the failed reload")
        assert serial() == first
        authority.issue("server")
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: serial() != first, "the new certificate")
        assert session.value("SELECT 1") == 1
