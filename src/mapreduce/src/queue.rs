//! How a phase's work reaches its tasks.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::context::StageContext;
use crate::task::Phase;

/// Items for one task, or for several that each take the next when they are free. Each item comes with its share of
/// the phase's work.
pub struct Queue<T>(Arc<Mutex<VecDeque<(T, f64)>>>);

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Queue<T> {
    pub fn new(items: impl IntoIterator<Item = (T, f64)>) -> Self {
        Self(Arc::new(Mutex::new(items.into_iter().collect())))
    }

    /// One task's items. Asking for the next reports the previous one as done.
    pub fn drain(self, stage: &StageContext, phase: Phase) -> impl Iterator<Item = T> {
        let mut previous = 0.0;
        std::iter::from_fn(move || {
            stage.update(|metrics| phase.of(metrics).progress += previous);
            let (item, share) = self.0.lock().pop_front()?;
            previous = share;
            Some(item)
        })
    }
}
