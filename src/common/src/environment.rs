use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{PathGuard, Settings};

/// What a statement can see of its session, fixed when the statement starts.
#[derive(Clone, Debug)]
pub struct Environment {
    pub settings: Arc<Settings>,
    /// From `hive.local.time.zone`.
    pub zone: TimeZone,
    pub started: Timestamp,
    pub user: String,
    pub database: String,
    pub paths: Arc<PathGuard>,
}

impl Default for Environment {
    /// Default settings, UTC, and no reachable files.
    fn default() -> Self {
        Self {
            settings: Arc::default(),
            zone: TimeZone::UTC,
            started: Timestamp::now(),
            user: "anonymous".into(),
            database: "default".into(),
            paths: Arc::default(),
        }
    }
}
