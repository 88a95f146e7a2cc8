//! Makes guessing slow and repeating quick.
//!
//! Attempts for one user from one address take turns, and each failure delays the next. An HTTP client sends its
//! password with every call, so a success is remembered for a minute, as a keyed hash.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use ring::hmac;
use subtle::ConstantTimeEq;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep_until};

pub const FIRST_DELAY: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_secs(4);
const MEMORY: Duration = Duration::from_secs(60);

type Histories = HashMap<(IpAddr, String), Arc<tokio::sync::Mutex<History>>>;

pub struct Throttle {
    key: hmac::Key,
    histories: Mutex<Histories>,
}

struct History {
    /// The time of the last success, or the end of the last delay.
    since: Instant,
    delay: Duration,
    accepted: Option<(hmac::Tag, Instant)>,
}

/// One attempt's turn.
pub struct Attempts(OwnedMutexGuard<History>);

impl Throttle {
    pub fn new() -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, &rand::random::<[u8; 32]>()), histories: Mutex::default() }
    }

    pub async fn turn(&self, address: IpAddr, user: &str) -> Attempts {
        let history = {
            let mut histories = self.histories.lock();
            if histories.len() == histories.capacity() {
                histories.retain(|_, it| it.try_lock().map_or(true, |it| it.since.elapsed() < MEMORY));
            }
            let new = || History { since: Instant::now(), delay: FIRST_DELAY, accepted: None };
            histories.entry((address, super::Ldap::canonical(user))).or_insert_with(|| Arc::new(new().into())).clone()
        };
        let history = history.lock_owned().await;
        // The last caller may have hung up rather than sit out its delay.
        if history.since > Instant::now() {
            sleep_until(history.since).await;
        }
        Attempts(history)
    }

    /// Stands for a password, for as long as its stored hash stays the same.
    pub fn proof(&self, password: &str, stored: Option<&str>) -> hmac::Tag {
        hmac::sign(&self.key, format!("{}\0{password}", stored.unwrap_or_default()).as_bytes())
    }
}

impl Attempts {
    pub fn remembers(&mut self, proof: &hmac::Tag) -> bool {
        self.0
            .accepted
            .take_if(|(known, at)| at.elapsed() > MEMORY || !bool::from(known.as_ref().ct_eq(proof.as_ref())));
        self.0.accepted.is_some()
    }

    pub fn succeed(&mut self, proof: hmac::Tag) {
        self.0.since = Instant::now();
        self.0.delay = FIRST_DELAY;
        self.0.accepted.get_or_insert((proof, Instant::now()));
    }

    pub async fn fail(&mut self) {
        self.0.accepted = None;
        self.0.since = Instant::now() + self.0.delay;
        self.0.delay = LONGEST_DELAY.min(2 * self.0.delay);
        sleep_until(self.0.since).await;
    }
}
