"""TCLIService, call by call."""

import socket
import time

import pytest
from TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TApplicationException

from harness import Session, SqlError, transports, wait_until
from harness.queries import ENDLESS_ROWS, ENDLESS_WORK, numbers
from harness.session import LOG, checked, rows_of, type_name

FIRST, PRIOR = ttypes.TFetchOrientation.FETCH_FIRST, ttypes.TFetchOrientation.FETCH_PRIOR
FETCH_SIZE = "hive.server2.thrift.resultset.default.fetch.size"


def bare_client(server):
    transport = transports.bare(server.port)
    transport.open()
    return TCLIService.Client(TBinaryProtocol(transport))


def run(client, session, sql):
    operation = checked(client.ExecuteStatement(ttypes.TExecuteStatementReq(session, sql))).operationHandle
    schema = client.GetResultSetMetadata(ttypes.TGetResultSetMetadataReq(operation)).schema
    return schema.columns, client.FetchResults(ttypes.TFetchResultsReq(operation, 0, 100)).results


def test_every_type_travels_as_clients_expect(session):
    cases = [
        ("true", "boolean", True),
        ("-1Y", "tinyint", -1),
        ("-2S", "smallint", -2),
        ("-3", "int", -3),
        ("9007199254740993L", "bigint", 9007199254740993),
        ("CAST(0.1 AS FLOAT)", "float", 0.1),
        ("CAST('NaN' AS FLOAT) IS NULL", "boolean", False),
        ("1e300", "double", 1e300),
        ("CAST(1.5 AS DECIMAL(5,2))", "decimal(5,2)", "1.50"),
        ("'蜂'", "string", "蜂"),
        ("CAST('a' AS CHAR(3))", "char(3)", "a  "),
        ("CAST('a' AS VARCHAR(3))", "varchar(3)", "a"),
        ("unhex('ff00')", "binary", b"\xff\0"),
        ("DATE '2024-01-31'", "date", "2024-01-31"),
        ("TIMESTAMP '2024-01-31 10:00:00.120'", "timestamp", "2024-01-31 10:00:00.12"),
        ("INTERVAL '-1-2' YEAR TO MONTH", "string", "-1-2"),
        ("array(1, NULL)", "array", "[1,null]"),
        ("map(1, 'a')", "map", '{1:"a"}'),
        ("named_struct('f', 1)", "struct", '{"f":1}'),
        ("NULL", "null", None),
    ]
    expressions, types, values = zip(*cases, strict=True)
    result = session.execute(f"SELECT {', '.join(f'if(n = 0, {it}, NULL)' for it in expressions)} FROM {numbers(2)} t")
    assert (tuple(result.types), result.rows) == (types, [values, (None,) * len(cases)])


@pytest.mark.parametrize("version", [*range(10), 99])
def test_each_version_gets_its_own_form(server, version):
    client = bare_client(server)
    opened = client.OpenSession(ttypes.TOpenSessionReq(version))
    assert opened.serverProtocolVersion == min(version, 10)
    columns, results = run(client, opened.sessionHandle, "SELECT 7, CAST(NULL AS DOUBLE), 'x', INTERVAL 1 DAY")
    expected = (7, None, "x", "1 00:00:00.000000000")
    if version >= 5:
        assert (results.rows, rows_of(results)) == ([], [expected])
    else:
        (row,) = results.rows
        assert tuple(next(arm for arm in vars(cell).values() if arm).value for cell in row.colVals) == expected
    assert type_name(columns[3]) == ("interval_day_time" if version >= 7 else "string")


def test_open_session_takes_database_settings_and_variables(server, database):
    client = bare_client(server)
    keys = {"use:database": database, "set:hivevar:v": "5", "set:hiveconf:my.a": "6", "my.b": "7", FETCH_SIZE: "50"}
    opened = client.OpenSession(ttypes.TOpenSessionReq(5, "carol", configuration=keys))
    assert opened.configuration[FETCH_SIZE] == "50"
    sql = "SELECT current_database(), current_user(), ${v}, ${hiveconf:my.a}, ${hiveconf:my.b}"
    assert rows_of(run(client, opened.sessionHandle, sql)[1]) == [(database, "carol", 5, 6, 7)]
    for keys, reason in [({"use:database": "absent"}, "does not exist"), ({"skep.sessions.max": "1"}, "skep.sessions")]:
        assert reason in client.OpenSession(ttypes.TOpenSessionReq(5, configuration=keys)).status.errorMessage


def test_an_overlay_lasts_for_one_statement(session):
    request = ttypes.TExecuteStatementReq(session.handle, "SELECT '${hiveconf:x}'", {"x": "once"})
    assert session.fetch_all(checked(session.client.ExecuteStatement(request)).operationHandle) == [("once",)]
    assert session.value("SET x") == "x is undefined"


@pytest.mark.parametrize(
    ("sql", "code", "state", "text"),
    [
        ("SELECT FROM", 40000, "42000", "Error while compiling statement: FAILED: ParseException line 1:7"),
        ("SELECT * FROM t", 10001, "42S02", "SemanticException [Error 10001]: Line 1:14 Table not found 't'"),
        ("SET hive.exec.parallel=maybe", 1, "42000", "Error while processing statement: "),
        (f"SELECT assert_true(n < 1) FROM {numbers(3)} t", 2, "08S01", "FAILED: Execution Error, return code 2"),
    ],
)
def test_errors_have_hives_form_and_the_session_goes_on(session, sql, code, state, text):
    with pytest.raises(SqlError) as failure:
        session.rows(sql)
    assert (failure.value.code, failure.value.sql_state) == (code, state)
    assert text in failure.value.message
    assert session.value("SELECT 1") == 1


def test_a_later_failure_is_in_a_successful_poll(session):
    operation = session.submit(f"SELECT count(assert_true(n < 1)) FROM {numbers(3)} t")
    assert session.wait(operation) == "ERROR"
    assert "ASSERT_TRUE" in session.poll(operation).errorMessage.upper()
    assert any(line.startswith("ERROR : FAILED") for line in session.log(operation))


def test_a_compile_error_can_wait_for_the_poll(session):
    session.rows("SET hive.server2.async.exec.async.compile=true")
    operation = session.submit("SELECT * FROM absent")
    assert (session.wait(operation), session.poll(operation).errorCode) == ("ERROR", 10001)
    for attempt in (lambda: session.fetch(operation), lambda: session.rows("SELECT * FROM absent")):
        with pytest.raises(SqlError, match="Table not found"):
            attempt()


def test_pages_are_full_in_order_and_end_with_typed_empty_columns(session):
    operation = session.submit(f"SELECT n, if(n % 3 = 0, NULL, CAST(n AS STRING)) FROM {numbers(20_000)} t ORDER BY n")
    pages = [session.fetch(operation, 9001) for _ in range(4)]
    assert [page.results.startRowOffset for page in pages] == [0, 9001, 18002, 20_000]
    assert [page.hasMoreRows for page in pages] == [True, True, False, False]
    assert [row for it in pages for row in rows_of(it.results)] == [
        (n, str(n) if n % 3 else None) for n in range(20_000)
    ]
    assert (pages[-1].results.columns[0].i32Val.values, pages[-1].results.columns[1].stringVal.values) == ([], [])


def test_fetch_first_replays_a_small_result(session):
    operation = session.submit(f"SELECT n FROM {numbers(5)} t ORDER BY n")
    for orientation, expected in [(FIRST, [0, 1]), (0, [2, 3]), (FIRST, [0, 1]), (0, [2, 3]), (0, [4])]:
        assert session.fetch(operation, 2, orientation=orientation).results.columns[0].i32Val.values == expected
    with pytest.raises(SqlError) as failure:
        session.fetch(operation, orientation=PRIOR)
    assert failure.value.sql_state == "HY106"


def test_pages_are_capped_by_bytes_and_a_large_result_is_not_replayed(session):
    operation = session.submit(f"SELECT concat(n, repeat('x', 100000)) FROM {numbers(200)} t")
    first = rows_of(session.fetch(operation, -1).results)
    assert 10 < len(first) <= 42
    assert len(first) + len(session.fetch_all(operation)) == 200
    with pytest.raises(SqlError, match="cannot be rewound"):
        session.fetch(operation, orientation=FIRST)


def test_an_endless_result_streams_until_it_is_cancelled(session):
    operation = session.submit(ENDLESS_ROWS)
    assert len(rows_of(session.fetch(operation, 100).results)) == 100
    assert session.wait(operation) == "FINISHED"
    session.cancel(operation)
    with pytest.raises(SqlError, match="cancelled"):
        session.fetch(operation)


def test_a_fetch_is_cancelled_from_another_connection(server, session):
    operation = session.submit(ENDLESS_WORK)
    session.client.send_FetchResults(ttypes.TFetchResultsReq(operation, 0, 10))
    with server.connect() as other:
        other.cancel(operation)
    assert "cancelled" in session.client.recv_FetchResults().status.errorMessage
    assert session.wait(operation) == "CANCELED"


def test_a_running_statement_is_held_shows_progress_and_times_out(session):
    operation = session.submit(ENDLESS_WORK, timeout=2)
    started = time.monotonic()
    reply = session.poll(operation, progress=True)
    assert time.monotonic() - started > 0.4
    assert (reply.operationState, reply.hasResultSet) == (ttypes.TOperationState.RUNNING_STATE, True)
    progress = reply.progressUpdateResponse
    assert {len(row) for row in [progress.headerNames, *progress.rows]} == {9}
    assert 0 <= progress.progressedPercentage < 1
    assert any("Total jobs" in line for line in session.log(operation))
    assert session.wait(operation) == "TIMEDOUT"


def test_the_log_has_its_own_cursor_and_levels(session):
    operation = session.submit("CREATE TABLE t (n INT)", asynchronous=False)
    assert not operation.hasResultSet
    lines = session.log(operation)
    assert lines[0].startswith("INFO  : Compiling command(queryId=")
    assert session.log(operation) == []
    assert rows_of(session.fetch(operation, 1, LOG, FIRST).results) == [(lines[0],)]
    session.rows("SET hive.server2.logging.operation.level=NONE")
    assert session.execute("SELECT * FROM t").log == []


def test_get_info(session):
    def info(number):
        return session.client.GetInfo(ttypes.TGetInfoReq(session.handle, number))

    assert [info(number).infoValue.stringValue for number in (13, 17, 18)] == ["Hive", "Apache Hive", "4.1.0"]
    assert info(30).infoValue.lenValue == 128
    assert "LATERAL" in info(10006).infoValue.stringValue.split(",")
    assert "Unrecognized" in info(1).status.errorMessage


@pytest.mark.parametrize("transport", ["bare", "sasl", "http"])
def test_an_unknown_call_does_not_harm_the_connection(server, transport):
    transport = {
        "bare": transports.bare(server.port),
        "sasl": transports.sasl(server.port, "tester", "x"),
        "http": transports.over_http(server.port, {}),
    }[transport]
    with Session(server.port, transport=transport) as session:
        with pytest.raises(TApplicationException) as failure:
            session.client.GetLog(ttypes.TGetLogReq(session.submit("SELECT 1")))
        assert failure.value.type == TApplicationException.UNKNOWN_METHOD
        assert session.value(f"SELECT length('{'x' * 300_000}')") == 300_000


def test_kerberos_is_refused_by_name(server, session):
    reply = session.client.GetDelegationToken(ttypes.TGetDelegationTokenReq(session.handle, "a", "b"))
    assert "Kerberos" in reply.status.errorMessage
    assert (
        "Kerberos"
        in transports.request(
            server.port, "POST", "/", {"Content-Type": "application/x-thrift", "Authorization": "Negotiate x"}, b""
        )[1]
    )
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"\1\0\0\0\6GSSAPI\2\0\0\0\0")
        assert b"Kerberos" in connection.makefile("rb").read()


def test_a_handle_needs_its_secret_and_ends_with_its_object(server, session):
    operation = session.submit("SELECT 1")
    secret, operation.operationId.secret = operation.operationId.secret, bytes(16)
    with pytest.raises(SqlError, match=r"^Invalid OperationHandle"):
        session.fetch(operation)
    operation.operationId.secret = secret
    session.close_operation(operation)
    with pytest.raises(SqlError, match=r"^Invalid OperationHandle"):
        session.poll(operation)
    forged = ttypes.TSessionHandle(ttypes.THandleIdentifier(session.handle.sessionId.guid, b""))
    assert "Invalid SessionHandle" in session.client.GetInfo(ttypes.TGetInfoReq(forged, 17)).status.errorMessage


def test_a_dropped_connection_ends_its_session_even_in_the_middle_of_a_call(server, session):
    transport = transports.sasl(server.port, "leaver", "x")
    leaver = Session(server.port, transport=transport)
    leaver.client.send_ExecuteStatement(ttypes.TExecuteStatementReq(leaver.handle, ENDLESS_WORK, runAsync=False))
    transport.close()
    wait_until(lambda: session.client.GetInfo(ttypes.TGetInfoReq(leaver.handle, 17)).status.errorMessage, "its end")
