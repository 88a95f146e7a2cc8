//! Decides when a query may start: first come, first served, within a limit for the server and one for each user.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use common::settings::session::{MAX_QUEUED, MAX_RUNNING, MAX_USER_RUNNING};
use common::{Error, Result, Settings};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Admission {
    running: Arc<Semaphore>,
    queue: Semaphore,
    queue_size: usize,
    users: Mutex<HashMap<String, Weak<Semaphore>>>,
    user_limit: usize,
}

/// The right to run, until it is dropped.
pub struct Ticket {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Admission {
    pub fn new(settings: &Settings) -> Self {
        let limit = |value: i64, least: i64| value.clamp(least, 1 << 20) as usize;
        let queue_size = limit(settings.get(&MAX_QUEUED), 0);
        Self {
            running: Arc::new(Semaphore::new(limit(settings.get(&MAX_RUNNING), 1))),
            queue: Semaphore::new(queue_size),
            queue_size,
            users: Mutex::default(),
            user_limit: limit(settings.get(&MAX_USER_RUNNING), 1),
        }
    }

    pub fn try_enter(&self, user: &str) -> Option<Ticket> {
        let own = self.share_of(user).try_acquire_owned().ok()?;
        Some(Ticket { _permits: [own, self.running.clone().try_acquire_owned().ok()?] })
    }

    /// A user waits for their own share first, so that one user's backlog holds up nobody else.
    pub async fn wait(&self, user: &str) -> Result<Ticket> {
        let _place = self.queue.try_acquire().map_err(|_| {
            let size = self.queue_size;
            Error::command(format!("The server is busy: {size} queries are waiting (skep.queries.max.queued)"))
        })?;
        let own = self.share_of(user).acquire_owned().await.expect("never closed");
        Ok(Ticket { _permits: [own, self.running.clone().acquire_owned().await.expect("never closed")] })
    }

    fn share_of(&self, user: &str) -> Arc<Semaphore> {
        let mut users = self.users.lock();
        users.get(user).and_then(Weak::upgrade).unwrap_or_else(|| {
            let share = Arc::new(Semaphore::new(self.user_limit));
            users.retain(|_, share| share.strong_count() > 0);
            users.insert(user.to_owned(), Arc::downgrade(&share));
            share
        })
    }
}
