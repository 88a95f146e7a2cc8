//! A time zone, ready for a column of conversions.

use common::text::{to_instant, to_wall_clock};
use jiff::Timestamp;
use jiff::tz::TimeZone;

pub struct Clock {
    pub zone: TimeZone,
    /// Nanoseconds ahead of UTC, if that never changes. Most servers run in such a zone.
    fixed: Option<i128>,
}

impl Clock {
    pub fn new(zone: TimeZone) -> Self {
        let never_changes = zone.following(Timestamp::MIN).next().is_none();
        Self { fixed: never_changes.then(|| to_wall_clock(0, &zone)), zone }
    }

    pub fn is_fixed(&self) -> bool {
        self.fixed.is_some()
    }

    #[inline]
    pub fn wall_clock(&self, instant: i128) -> i128 {
        self.fixed.map_or_else(|| to_wall_clock(instant, &self.zone), |offset| instant + offset)
    }

    #[inline]
    pub fn instant(&self, wall_clock: i128) -> i128 {
        self.fixed.map_or_else(|| to_instant(wall_clock, &self.zone), |offset| wall_clock - offset)
    }
}
