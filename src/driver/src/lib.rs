//! Runs statements.
//!
//! A [`Driver`] owns a data folder. Each client has a [`Session`] on it, and each statement that a session executes
//! is an [`Operation`] with a thread of its own, which takes it through these steps:
//!
//! 1. `variables` replaces `${...}`. SET and its kin are not SQL, and end in `commands`.
//! 2. The text is parsed. SHOW and DESCRIBE are answered at once by `show`. A query is analyzed and optimized by
//!    `query`, which lists its files while no commit can move them. The client now learns the result's columns.
//! 3. A query waits for `admission`, then runs on the engine. Its rows stream to the client, or go to a staging folder.
//! 4. Whatever changes anything, be it INSERT or the statements of `ddl`, describes its effect as one `commit::Commit`:
//!    files to move, files for the trash, and changes to the catalog. All of it happens, or none.
//!
//! Everything that is logged on the way, in any crate, reaches the operation's client through [`log_layer`].

mod admission;
mod commands;
mod commit;
mod context;
mod ddl;
mod driver;
mod folder;
mod locks;
mod log;
mod operation;
mod parallel;
mod query;
mod rows;
mod secrets;
mod session;
mod show;
mod statement;
mod variables;

pub use commit::trash::TrashEntry;
pub use driver::{Driver, DriverConfig, OpenError};
pub use log::{log_layer, one_line};
pub use mapreduce::Usage;
pub use operation::{Operation, State};
pub use session::{Role, Session};
