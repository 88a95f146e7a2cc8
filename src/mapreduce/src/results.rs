//! Rows on their way to the client. The buffer is small: a task that finds it full waits, without holding a thread.

use std::collections::VecDeque;

use common::Batch;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::memory::Reservation;
use crate::store::{compacted, footprint};

const BUFFER_BYTES: usize = 4 << 20;

pub struct Results {
    queue: Mutex<(VecDeque<(Batch, usize)>, Reservation)>,
    state: watch::Sender<State>,
}

#[derive(Clone, Copy, Default)]
struct State {
    bytes: usize,
    has_been_full: bool,
    ended: bool,
}

impl Results {
    pub fn new(memory: Reservation) -> Self {
        Self { queue: Mutex::new((VecDeque::new(), memory)), state: watch::Sender::default() }
    }

    /// Returns the batch's size.
    pub async fn send(&self, batch: &Batch) -> usize {
        self.until(|state| state.bytes < BUFFER_BYTES).await;
        let batch = compacted(batch);
        let bytes = footprint(&batch).max(batch.rows);
        self.change(|queue| {
            queue.push_back((batch, bytes));
            bytes as isize
        });
        bytes
    }

    /// `None` once the job has ended, in whatever way, and all rows have been taken.
    pub async fn receive(&self) -> Option<Batch> {
        loop {
            let state = self.until(|state| state.bytes > 0 || state.ended).await;
            let mut taken = None;
            self.change(|queue| {
                taken = queue.pop_front();
                taken.as_ref().map_or(0, |(_, bytes)| -(*bytes as isize))
            });
            if taken.is_some() || state.ended {
                return taken.map(|(batch, _)| batch);
            }
        }
    }

    pub fn end(&self) {
        self.state.send_modify(|state| state.ended = true);
    }

    pub async fn ended(&self) {
        self.until(|state| state.ended).await;
    }

    /// Waits until the job has ended or has had to wait for the client.
    pub async fn ready(&self) {
        self.until(|state| state.ended || state.has_been_full).await;
    }

    /// Applies a change to the queue that says by how many bytes it grew.
    fn change(&self, change: impl FnOnce(&mut VecDeque<(Batch, usize)>) -> isize) {
        let (queue, memory) = &mut *self.queue.lock();
        memory.resize(memory.bytes().saturating_add_signed(change(queue)));
        self.state.send_modify(|state| {
            state.bytes = memory.bytes();
            state.has_been_full |= state.bytes >= BUFFER_BYTES;
        });
    }

    async fn until(&self, condition: impl FnMut(&State) -> bool) -> State {
        *self.state.subscribe().wait_for(condition).await.expect("the sender is in self")
    }
}
