//! Errors, with the codes, SQLSTATEs and opening words that Hive's clients look for.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One of Hive's error numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub i32);

impl Code {
    pub const TABLE_NOT_FOUND: Self = Self(10001);
    pub const INVALID_COLUMN: Self = Self(10002);
    pub const INVALID_TABLE_OR_COLUMN: Self = Self(10004);
    pub const PARTITION_NOT_FOUND: Self = Self(10006);
    pub const AMBIGUOUS_COLUMN: Self = Self(10007);
    pub const AMBIGUOUS_TABLE_ALIAS: Self = Self(10008);
    pub const INVALID_TABLE_ALIAS: Self = Self(10009);
    pub const INVALID_FUNCTION: Self = Self(10011);
    pub const WRONG_ARGUMENTS: Self = Self(10014);
    pub const ARGUMENT_COUNT: Self = Self(10015);
    pub const ARGUMENT_TYPE: Self = Self(10016);
    pub const NOT_IN_GROUP_BY: Self = Self(10025);
    pub const DUPLICATE_COLUMN: Self = Self(10036);
    pub const INSERT_MISMATCH: Self = Self(10044);
    pub const DATABASE_NOT_FOUND: Self = Self(10072);
    pub const TOO_MANY_PARTITIONS: Self = Self(20004);
    /// An error without a number of its own.
    pub const GENERIC: Self = Self(40000);
}

/// A place in a statement. As in Hive, lines count from 1 and columns from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Parse,
    Semantic,
    /// Valid in Hive, but not built in Skep.
    Unsupported,
    /// A failure while a job runs or files move.
    Execution,
    /// The catalog refused a change.
    Ddl,
    /// A failure of SET, ADD or another command that is not SQL.
    Command,
    Cancelled,
    TimedOut,
}

/// Displays as the text that follows `FAILED: `.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    pub kind: Kind,
    pub code: Code,
    pub message: String,
    pub position: Option<Position>,
}

impl Error {
    pub fn new(kind: Kind, code: Code, message: impl Into<String>) -> Self {
        Self { kind, code, message: message.into(), position: None }
    }

    pub fn parse(position: Position, message: impl Into<String>) -> Self {
        Self::new(Kind::Parse, Code::GENERIC, message).at(position)
    }

    pub fn semantic(code: Code, message: impl Into<String>) -> Self {
        Self::new(Kind::Semantic, code, message)
    }

    /// A semantic error that has no number of its own.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::semantic(Code::GENERIC, message)
    }

    /// Refuses a feature by name.
    pub fn unsupported(feature: impl fmt::Display) -> Self {
        Self::new(Kind::Unsupported, Code::GENERIC, format!("Not supported by Skep: {feature}"))
    }

    pub fn execution(message: impl Into<String>) -> Self {
        Self::new(Kind::Execution, Code::GENERIC, message)
    }

    pub fn ddl(message: impl Into<String>) -> Self {
        Self::new(Kind::Ddl, Code::GENERIC, message)
    }

    pub fn command(message: impl Into<String>) -> Self {
        Self::new(Kind::Command, Code(1), message)
    }

    pub fn cancelled() -> Self {
        Self::new(Kind::Cancelled, Code::GENERIC, "Query was cancelled")
    }

    /// Places the error, unless it already has a place.
    pub fn at(mut self, position: Position) -> Self {
        self.position.get_or_insert(position);
        self
    }

    /// Says what was being done, such as which file was being read.
    pub fn context(mut self, what: impl fmt::Display) -> Self {
        self.message = format!("{what}: {}", self.message);
        self
    }

    pub fn sql_state(&self) -> &'static str {
        match (self.kind, self.code) {
            (_, Code::TABLE_NOT_FOUND) => "42S02",
            (_, Code::ARGUMENT_COUNT) => "21000",
            (Kind::Execution | Kind::Ddl, _) => "08S01",
            (Kind::Cancelled, _) => "01000",
            (Kind::TimedOut, _) => "HYT00",
            _ => "42000",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let task = |f: &mut fmt::Formatter<'_>, code: i32, class: &str| {
            write!(f, "Execution Error, return code {code} from org.apache.hadoop.hive.ql.{class}. ")
        };
        match self.kind {
            Kind::Parse => f.write_str("ParseException ")?,
            Kind::Semantic | Kind::Unsupported if self.code == Code::GENERIC => f.write_str("SemanticException ")?,
            Kind::Semantic | Kind::Unsupported => write!(f, "SemanticException [Error {}]: ", self.code.0)?,
            Kind::Execution => task(f, if self.code == Code::GENERIC { 2 } else { self.code.0 }, "exec.mr.MapRedTask")?,
            Kind::Ddl => task(f, self.code.0, "ddl.DDLTask")?,
            Kind::Command | Kind::Cancelled | Kind::TimedOut => {}
        }
        if let Some(Position { line, column }) = self.position {
            write!(f, "{} {line}:{column} ", if self.kind == Kind::Parse { "line" } else { "Line" })?;
        }
        f.write_str(&self.message)
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(error: arrow::error::ArrowError) -> Self {
        Self::execution(error.to_string())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::execution(error.to_string())
    }
}
