"""A PyHive connection that returns values as they came over the wire."""

from dataclasses import dataclass
from typing import Any, Self

from pyhive import hive
from TCLIService import ttypes

ROWS, LOG = 0, 1


class SqlError(Exception):
    def __init__(self, status: Any) -> None:
        super().__init__(status.errorMessage)
        self.message: str = status.errorMessage
        self.code: int = status.errorCode
        self.sql_state: str | None = status.sqlState


@dataclass
class Result:
    columns: list[str]
    types: list[str]
    rows: list[tuple[Any, ...]]
    log: list[str]


def checked(reply: Any) -> Any:
    if reply.status.statusCode != ttypes.TStatusCode.SUCCESS_STATUS:
        raise SqlError(reply.status)
    return reply


def rows_of(row_set: Any) -> list[tuple[Any, ...]]:
    columns = []
    for column in row_set.columns:
        arm = next(arm for arm in vars(column).values() if arm is not None)
        nulls = arm.nulls.ljust(len(arm.values) // 8 + 1, b"\0")
        columns.append([None if nulls[i // 8] >> i % 8 & 1 else value for i, value in enumerate(arm.values)])
    return list(zip(*columns, strict=True))


def type_name(column: Any) -> str:
    entry = column.typeDesc.types[0].primitiveEntry
    name: str = ttypes.TTypeId._VALUES_TO_NAMES[entry.type].removesuffix("_TYPE").lower()
    if not entry.typeQualifiers:
        return name
    return f"{name}({','.join(str(value.i32Value) for _, value in sorted(entry.typeQualifiers.qualifiers.items()))})"


class Session:
    """Numbers and booleans arrive as such, binary as bytes, NULL as None, and all else as Hive's text."""

    def __init__(
        self,
        port: int,
        database: str = "default",
        user: str = "tester",
        password: str | None = None,
        *,
        transport: Any = None,
        configuration: dict[str, str] | None = None,
    ) -> None:
        address = {"host": "127.0.0.1", "port": port, "password": password, "auth": "CUSTOM" if password else "NONE"}
        address = {"thrift_transport": transport} if transport else address
        self.connection = hive.connect(username=user, database=database, configuration=configuration, **address)
        self.client = self.connection.client
        self.handle = self.connection.sessionHandle

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """Runs any statement and returns its rows, if it has any."""
        operation = self.submit(sql, asynchronous=False)
        try:
            return self.fetch_all(operation) if operation.hasResultSet else []
        finally:
            self.close_operation(operation)

    def value(self, sql: str) -> Any:
        ((value,),) = self.rows(sql)
        return value

    def execute(self, sql: str) -> Result:
        """Runs a statement and returns everything that is known about it."""
        operation = self.submit(sql, asynchronous=False)
        try:
            columns = self.schema(operation) if operation.hasResultSet else []
            rows = self.fetch_all(operation) if operation.hasResultSet else []
            names, types = [column.columnName for column in columns], [type_name(column) for column in columns]
            return Result(names, types, rows, self.log(operation))
        finally:
            self.close_operation(operation)

    def submit(self, sql: str, asynchronous: bool = True, timeout: int = 0) -> Any:
        """Returns the operation's handle."""
        request = ttypes.TExecuteStatementReq(self.handle, sql, runAsync=asynchronous, queryTimeout=timeout)
        return checked(self.client.ExecuteStatement(request)).operationHandle

    def poll(self, operation: Any, progress: bool = False) -> Any:
        return checked(self.client.GetOperationStatus(ttypes.TGetOperationStatusReq(operation, progress)))

    def wait(self, operation: Any) -> str:
        """Returns the state in which the operation ends: FINISHED, CANCELED, ERROR or TIMEDOUT."""
        while (state := self.poll(operation).operationState) == ttypes.TOperationState.RUNNING_STATE:
            pass
        return str(ttypes.TOperationState._VALUES_TO_NAMES[state]).removesuffix("_STATE")

    def schema(self, operation: Any) -> Any:
        return checked(self.client.GetResultSetMetadata(ttypes.TGetResultSetMetadataReq(operation))).schema.columns

    def fetch(self, operation: Any, rows: int = 10_000, source: int = ROWS, orientation: int = 0) -> Any:
        return checked(self.client.FetchResults(ttypes.TFetchResultsReq(operation, orientation, rows, source)))

    def fetch_all(self, operation: Any, source: int = ROWS) -> list[tuple[Any, ...]]:
        rows = []
        while batch := rows_of(self.fetch(operation, source=source).results):
            rows += batch
        return rows

    def log(self, operation: Any) -> list[str]:
        """The lines since the last call."""
        return [line for (line,) in self.fetch_all(operation, LOG)]

    def cancel(self, operation: Any) -> None:
        checked(self.client.CancelOperation(ttypes.TCancelOperationReq(operation)))

    def close_operation(self, operation: Any) -> None:
        checked(self.client.CloseOperation(ttypes.TCloseOperationReq(operation)))
