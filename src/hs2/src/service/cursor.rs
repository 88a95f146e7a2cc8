//! A client's place in a result.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use common::{BATCH_ROWS, Field};
use driver::Operation;
use tokio::time::{Instant, timeout_at};

use super::Failure;
use crate::limits;
use crate::rows::{Page, WireBatch};

/// Some clients read only one page, so pages are filled. But rows do not wait longer than this for company.
const FILL_TIME: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Cursor {
    /// Taken from the statement, and not yet sent.
    ahead: VecDeque<WireBatch>,
    /// Everything sent, while that is little enough to keep for a rewind.
    behind: Vec<WireBatch>,
    sent_rows: u64,
    sent_bytes: usize,
    /// The statement has no more to give.
    drained: bool,
}

impl Cursor {
    pub fn over(rows: WireBatch) -> Self {
        Self { ahead: Some(rows).filter(|it| it.rows() > 0).into_iter().collect(), drained: true, ..Self::default() }
    }

    pub fn has_started(&self) -> bool {
        self.sent_rows > 0
    }

    pub fn rewind(&mut self) -> Result<(), Failure> {
        if self.sent_bytes > limits::REPLAY_BYTES {
            let limit = limits::REPLAY_BYTES >> 20;
            return Err(Failure::new(format!(
                "A result cannot be rewound after {limit} MiB of it; run the query again"
            )));
        }
        self.behind.drain(..).rev().for_each(|batch| self.ahead.push_front(batch));
        (self.sent_rows, self.sent_bytes) = (0, 0);
        Ok(())
    }

    /// An empty page means the end to every client, so this waits for at least one row.
    pub async fn next_page(
        &mut self,
        statement: Option<&Arc<Operation>>,
        fields: &[Field],
        max_rows: usize,
    ) -> Result<Page, Failure> {
        if let Some(operation) = statement {
            self.read_ahead(operation, fields, max_rows).await?;
        }
        let (mut batches, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < max_rows
            && bytes < limits::REPLY_BYTES
            && let Some(batch) = self.ahead.pop_front()
        {
            let (head, rest) = batch.split(max_rows - rows, limits::REPLY_BYTES - bytes);
            (rows, bytes) = (rows + head.rows(), bytes + head.bytes());
            batches.push(head);
            if let Some(rest) = rest {
                self.ahead.push_front(rest);
                break;
            }
        }
        let first_row = self.sent_rows;
        self.note_sent(&batches, rows, bytes);
        if batches.is_empty() {
            batches.push(WireBatch::empty(fields));
        }
        Ok(Page { batches, first_row, has_more: !self.drained || !self.ahead.is_empty() })
    }

    async fn read_ahead(&mut self, operation: &Operation, fields: &[Field], max_rows: usize) -> Result<(), Failure> {
        let deadline = Instant::now() + FILL_TIME;
        let mut rows: usize = self.ahead.iter().map(WireBatch::rows).sum();
        let mut bytes: usize = self.ahead.iter().map(WireBatch::bytes).sum();
        while !self.drained && rows < max_rows && bytes < limits::REPLY_BYTES {
            let next = operation.fetch((max_rows - rows).min(BATCH_ROWS));
            let next = if rows == 0 { Ok(next.await) } else { timeout_at(deadline, next).await };
            let Ok(next) = next else { break };
            match next? {
                Some(batch) => {
                    let batch = WireBatch::new(&batch, fields, &operation.zone);
                    (rows, bytes) = (rows + batch.rows(), bytes + batch.bytes());
                    self.ahead.push_back(batch);
                }
                None => self.drained = true,
            }
        }
        Ok(())
    }

    fn note_sent(&mut self, batches: &[WireBatch], rows: usize, bytes: usize) {
        self.sent_rows += rows as u64;
        self.sent_bytes += bytes;
        if self.sent_bytes > limits::REPLAY_BYTES {
            self.behind = Vec::new();
        } else {
            self.behind.extend_from_slice(batches);
        }
    }
}
