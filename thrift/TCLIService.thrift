// The HiveServer2 protocol, as far as clients use it.
//
// Only call names, field ids and field types travel on the wire, so calls with equal messages share one struct here.
// integration/test_idl.py holds this file against a real client's definitions. After a change, run thrift/generate.

/// On the wire a version is its number minus one. V6 brought column sets.
enum ProtocolVersion { V1, V2, V3, V4, V5, V6, V7, V8, V9, V10, V11 }

enum StatusCode { SUCCESS, SUCCESS_WITH_INFO, STILL_EXECUTING, ERROR, INVALID_HANDLE }

enum OperationState { INITIALIZED, RUNNING, FINISHED, CANCELED, CLOSED, ERROR, UNKNOWN, PENDING, TIMED_OUT }

enum OperationType {
  EXECUTE_STATEMENT, GET_TYPE_INFO, GET_CATALOGS, GET_SCHEMAS, GET_TABLES, GET_TABLE_TYPES, GET_COLUMNS,
  GET_FUNCTIONS, UNKNOWN
}

enum TypeId {
  BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, STRING, TIMESTAMP, BINARY, ARRAY, MAP, STRUCT, UNION,
  USER_DEFINED, DECIMAL, VOID, DATE, VARCHAR, CHAR, INTERVAL_YEAR_MONTH, INTERVAL_DAY_TIME, TIMESTAMP_LOCAL_TZ
}

enum Orientation { NEXT, PRIOR, RELATIVE, ABSOLUTE, FIRST, LAST }

enum JobStatus { IN_PROGRESS, COMPLETE, NOT_AVAILABLE }

/// ODBC's numbers for the questions that Hive answers.
enum InfoType {
  SERVER_NAME = 13, DBMS_NAME = 17, DBMS_VERSION = 18, MAX_COLUMN_NAME_LENGTH = 30, MAX_SCHEMA_NAME_LENGTH = 32,
  MAX_TABLE_NAME_LENGTH = 35, KEYWORDS = 10006
}

// Handles and status

struct Status {
  1: required StatusCode code
  2: optional list<string> info_messages
  3: optional string sql_state
  4: optional i32 error_code
  5: optional string error_message
}

/// Both halves are 16 bytes, which Java clients read as UUIDs.
struct HandleId {
  1: required binary guid
  2: required binary secret
}

struct SessionHandle {
  1: required HandleId id
}

struct OperationHandle {
  1: required HandleId id
  2: required OperationType operation_type
  3: required bool has_result_set
  4: optional double modified_rows
}

// The schema of a result

union Qualifier {
  1: i32 number
  2: string text
}

/// `precision` and `scale` of a decimal; `characterMaximumLength` of a char or varchar.
struct Qualifiers {
  1: required map<string, Qualifier> by_name
}

struct PrimitiveType {
  1: required TypeId id
  2: optional Qualifiers qualifiers
}

/// Servers describe even arrays, maps and structs as primitives, and clients read no other arm.
union TypeEntry {
  1: PrimitiveType primitive
}

struct TypeDescription {
  1: required list<TypeEntry> entries
}

struct ColumnDescription {
  1: required string name
  2: required TypeDescription description
  3: required i32 position
  4: optional string comment
}

struct Schema {
  1: required list<ColumnDescription> columns
}

// Rows, up to V5. A cell without a value is NULL.

struct BoolCell { 1: optional bool value }
struct ByteCell { 1: optional i8 value }
struct ShortCell { 1: optional i16 value }
struct IntCell { 1: optional i32 value }
struct LongCell { 1: optional i64 value }
struct DoubleCell { 1: optional double value }
struct StringCell { 1: optional string value }

union Cell {
  1: BoolCell boolean
  2: ByteCell tiny
  3: ShortCell small
  4: IntCell integer
  5: LongCell big
  6: DoubleCell real
  7: StringCell text
}

struct Row {
  1: required list<Cell> cells
}

// Columns, from V6. A NULL keeps its place in `values` and sets its bit in `nulls`, lowest bit first.

struct BoolColumn { 1: required list<bool> values, 2: required binary nulls }
struct ByteColumn { 1: required list<i8> values, 2: required binary nulls }
struct ShortColumn { 1: required list<i16> values, 2: required binary nulls }
struct IntColumn { 1: required list<i32> values, 2: required binary nulls }
struct LongColumn { 1: required list<i64> values, 2: required binary nulls }
struct DoubleColumn { 1: required list<double> values, 2: required binary nulls }
struct StringColumn { 1: required list<string> values, 2: required binary nulls }
struct BinaryColumn { 1: required list<binary> values, 2: required binary nulls }

union Column {
  1: BoolColumn boolean
  2: ByteColumn tiny
  3: ShortColumn small
  4: IntColumn integer
  5: LongColumn big
  6: DoubleColumn real
  7: StringColumn text
  8: BinaryColumn bytes
}

struct RowSet {
  1: required i64 first_row
  2: required list<Row> rows
  3: optional list<Column> columns
}

// Messages that several calls share

struct SessionRequest {
  1: required SessionHandle session
}

struct OperationRequest {
  1: required OperationHandle operation
}

struct StatusReply {
  1: required Status status
}

struct OperationReply {
  1: required Status status
  2: optional OperationHandle operation
}

// Sessions

struct OpenSessionRequest {
  1: required ProtocolVersion version
  2: optional string user
  3: optional string password
  4: optional map<string, string> configuration
}

struct OpenSessionReply {
  1: required Status status
  2: required ProtocolVersion version
  3: optional SessionHandle session
  4: optional map<string, string> configuration
}

struct InfoRequest {
  1: required SessionHandle session
  2: required InfoType info_type
}

union InfoValue {
  1: string text
  2: i16 small
  3: i32 bitmask
  4: i32 flag
  5: i32 binary_value
  6: i64 length
}

struct InfoReply {
  1: required Status status
  2: required InfoValue value
}

struct ClientInfoRequest {
  1: required SessionHandle session
  2: optional map<string, string> configuration
}

// Statements

struct ExecuteRequest {
  1: required SessionHandle session
  2: required string statement
  3: optional map<string, string> settings
  4: optional bool asynchronous
  5: optional i64 timeout_seconds
}

struct PollRequest {
  1: required OperationHandle operation
  2: optional bool with_progress
}

struct Progress {
  1: required list<string> headers
  2: required list<list<string>> rows
  3: required double share_done
  4: required JobStatus status
  5: required string footer
  6: required i64 started_millis
}

/// `status` is that of the poll. The statement's own failure is in fields 3 to 5.
struct PollReply {
  1: required Status status
  2: optional OperationState state
  3: optional string sql_state
  4: optional i32 error_code
  5: optional string error_message
  7: optional i64 started_millis
  8: optional i64 completed_millis
  9: optional bool has_result_set
  10: optional Progress progress
  11: optional i64 modified_rows
}

struct SchemaReply {
  1: required Status status
  2: optional Schema schema
}

struct FetchRequest {
  1: required OperationHandle operation
  2: required Orientation orientation
  3: required i64 max_rows
  /// 0 for rows, 1 for the log.
  4: optional i16 source
}

struct FetchReply {
  1: required Status status
  2: optional bool has_more_rows
  3: optional RowSet results
}

struct QueryIdReply {
  1: required string query_id
}

// The catalog

struct SchemasRequest {
  1: required SessionHandle session
  2: optional string catalog
  3: optional string schema
}

struct TablesRequest {
  1: required SessionHandle session
  2: optional string catalog
  3: optional string schema
  4: optional string table
  5: optional list<string> table_types
}

struct ColumnsRequest {
  1: required SessionHandle session
  2: optional string catalog
  3: optional string schema
  4: optional string table
  5: optional string column
}

/// Names functions by pattern, or one table exactly.
struct ObjectRequest {
  1: required SessionHandle session
  2: optional string catalog
  3: optional string schema
  4: optional string name
}

struct CrossReferenceRequest {
  1: required SessionHandle session
  2: optional string parent_catalog
  3: optional string parent_schema
  4: optional string parent_table
  5: optional string child_catalog
  6: optional string child_schema
  7: optional string child_table
}

service TCLIService {
  OpenSessionReply OpenSession(1: OpenSessionRequest request)
  StatusReply CloseSession(1: SessionRequest request)
  InfoReply GetInfo(1: InfoRequest request)
  StatusReply SetClientInfo(1: ClientInfoRequest request)

  OperationReply ExecuteStatement(1: ExecuteRequest request)
  PollReply GetOperationStatus(1: PollRequest request)
  SchemaReply GetResultSetMetadata(1: OperationRequest request)
  FetchReply FetchResults(1: FetchRequest request)
  QueryIdReply GetQueryId(1: OperationRequest request)
  StatusReply CancelOperation(1: OperationRequest request)
  StatusReply CloseOperation(1: OperationRequest request)

  OperationReply GetTypeInfo(1: SessionRequest request)
  OperationReply GetCatalogs(1: SessionRequest request)
  OperationReply GetSchemas(1: SchemasRequest request)
  OperationReply GetTables(1: TablesRequest request)
  OperationReply GetTableTypes(1: SessionRequest request)
  OperationReply GetColumns(1: ColumnsRequest request)
  OperationReply GetFunctions(1: ObjectRequest request)
  OperationReply GetPrimaryKeys(1: ObjectRequest request)
  OperationReply GetCrossReference(1: CrossReferenceRequest request)

  // Always refused, since delegation tokens belong to Kerberos.
  StatusReply GetDelegationToken(1: SessionRequest request)
  StatusReply CancelDelegationToken(1: SessionRequest request)
  StatusReply RenewDelegationToken(1: SessionRequest request)
}
