//! The commands for moving in from Hive: `check` the scripts, `import` the catalog, `diff` the answers.

mod check;
mod definitions;
mod diff;
mod import;
mod source;

pub use check::check;
pub use diff::diff;
use hs2::client::ServerError;
pub use import::import;

/// Tells a statement's failure, after which a command goes on, from a lost connection, which ends it.
fn attempt<T>(outcome: anyhow::Result<T>) -> anyhow::Result<Result<T, String>> {
    match outcome.map_err(anyhow::Error::downcast::<ServerError>) {
        Ok(value) => Ok(Ok(value)),
        Err(Ok(ServerError { message, .. })) => {
            let cause = message.split_once("FAILED: ").map_or(message.as_str(), |(_, cause)| cause);
            Ok(Err(driver::one_line(cause.split_once("DDLTask. ").map_or(cause, |(_, cause)| cause))))
        }
        Err(Err(other)) => Err(other),
    }
}
