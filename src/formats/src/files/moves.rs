//! Lets a running query find the files that it listed after a commit has moved them.
//!
//! Holding every file open would exhaust the descriptors, so commits announce their renames here instead. An
//! announcement is kept for as long as any query that began before the rename was over is still running.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

static MOVES: Mutex<Moves> = Mutex::new(Moves { next_pin: 0, pins: BTreeSet::new(), log: VecDeque::new() });

/// A rename follows its announcement, and a query that starts between the two needs the announcement too.
const RENAME_ALLOWANCE: Duration = Duration::from_secs(1);

struct Moves {
    next_pin: u64,
    pins: BTreeSet<(Instant, u64)>,
    log: VecDeque<Move>,
}

struct Move {
    announced: Instant,
    from: PathBuf,
    to: PathBuf,
}

impl Moves {
    fn forget_unneeded(&mut self) {
        let oldest = self.pins.first().map_or_else(Instant::now, |&(started, _)| started);
        while self.log.front().is_some_and(|it| it.announced + RENAME_ALLOWANCE < oldest) {
            self.log.pop_front();
        }
    }
}

/// While it lives, files listed after its creation stay readable wherever commits move them.
#[derive(Debug)]
pub struct Pin((Instant, u64));

pub fn pin() -> Pin {
    let mut moves = MOVES.lock();
    moves.next_pin += 1;
    let key = (Instant::now(), moves.next_pin);
    moves.pins.insert(key);
    Pin(key)
}

impl Drop for Pin {
    fn drop(&mut self) {
        let mut moves = MOVES.lock();
        moves.pins.remove(&self.0);
        moves.forget_unneeded();
    }
}

/// Announces that a file or folder is about to be renamed.
pub fn relocate(from: &Path, to: &Path) {
    let mut moves = MOVES.lock();
    moves.forget_unneeded();
    moves.log.push_back(Move { announced: Instant::now(), from: from.to_owned(), to: to.to_owned() });
}

/// Whether a running query may still need something that was moved to, or below, `path`.
pub fn is_pinned(path: &Path) -> bool {
    let moves = MOVES.lock();
    let Some(&(oldest, _)) = moves.pins.first() else { return false };
    moves.log.iter().any(|it| it.announced >= oldest && it.to.starts_with(path))
}

/// Every place to which a file that was once at `path` may have gone, in the order of the moves.
pub(super) fn later_places(path: &Path) -> Vec<PathBuf> {
    let mut places = vec![path.to_owned()];
    for Move { from, to, .. } in &MOVES.lock().log {
        let moved = places.iter().filter_map(|place| place.strip_prefix(from).ok());
        let moved: Vec<_> = moved.map(|rest| to.components().chain(rest.components()).collect::<PathBuf>()).collect();
        for place in moved {
            if !places.contains(&place) {
                places.push(place);
            }
        }
    }
    places
}
