//! Keeps statements out of each other's way, without the possibility of a deadlock.
//!
//! A lock covers a set of keys, and is asked for all at once. Keys are paths: `database/table` for a name in the
//! catalog, or a folder's real path. A key covers those below it, so two tables that share a folder exclude each other
//! too. Requests are served in order of arrival.
//!
//! The only lock that is asked for while another is held is `Read` or `Publish` under `Write`, and neither of those
//! ever waits for a `Write`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::watch;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Held while a query lists its files, not while it runs.
    Read,
    /// Held from deciding on a change until it is made. It excludes only other writers.
    Write,
    /// Held while a commit moves files.
    Publish,
}

struct Request {
    mode: Mode,
    keys: Vec<PathBuf>,
}

#[derive(Default)]
struct Queue {
    next: u64,
    /// Granted and waiting alike.
    requests: BTreeMap<u64, Request>,
}

#[derive(Default)]
pub struct Locks(Arc<watch::Sender<Queue>>);

pub struct Lock {
    queue: Arc<watch::Sender<Queue>>,
    number: u64,
}

impl Locks {
    /// Takes a place in the queue; [`Lock::granted`] waits for the turn.
    pub fn request(&self, mode: Mode, keys: Vec<PathBuf>) -> Lock {
        let mut number = 0;
        self.0.send_if_modified(|queue| {
            number = queue.next;
            queue.next += 1;
            queue.requests.insert(number, Request { mode, keys });
            false
        });
        Lock { queue: self.0.clone(), number }
    }
}

impl Lock {
    pub async fn granted(&self) {
        let is_turn = |queue: &Queue| {
            let own = &queue.requests[&self.number];
            !queue.requests.range(..self.number).any(|(_, earlier)| earlier.excludes(own))
        };
        _ = self.queue.subscribe().wait_for(is_turn).await;
    }

    pub fn keys(&self) -> Vec<PathBuf> {
        self.queue.borrow().requests[&self.number].keys.clone()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.queue.send_modify(|queue| _ = queue.requests.remove(&self.number));
    }
}

impl Request {
    fn excludes(&self, other: &Self) -> bool {
        use Mode::{Publish, Read, Write};
        matches!((self.mode, other.mode), (Write, Write) | (Read, Publish) | (Publish, Read))
            && overlap(&self.keys, &other.keys)
    }
}

pub fn overlap(some: &[PathBuf], others: &[PathBuf]) -> bool {
    some.iter().any(|a| others.iter().any(|b| a.starts_with(b) || b.starts_with(a)))
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_request_waits_only_for_earlier_ones_that_exclude_it() {
        let locks = Locks::default();
        let request = |mode, key: &str| locks.request(mode, vec![key.into()]);
        let granted = |lock: &Lock| lock.granted().now_or_never().is_some();
        let (reader, writer) = (request(Mode::Read, "shop/sales"), request(Mode::Write, "shop/sales"));
        let publisher = request(Mode::Publish, "shop/sales");
        let late_reader = request(Mode::Read, "shop/sales");
        assert_eq!([&reader, &writer, &publisher, &late_reader].map(granted), [true, true, false, false]);
        assert!(granted(&request(Mode::Write, "shop/sales2")) && !granted(&request(Mode::Write, "shop")));
        drop(reader);
        assert_eq!([&publisher, &late_reader].map(granted), [true, false]);
        drop(publisher);
        assert!(granted(&late_reader));
    }
}
