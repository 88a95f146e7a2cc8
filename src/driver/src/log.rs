//! The operation log: every event inside a statement's span becomes a line that only that statement's client reads.

use std::collections::VecDeque;
use std::fmt::{self, Write};
use std::sync::Arc;

use common::Settings;
use common::settings::session::{LOG_ENABLED, LOG_LEVEL};
use parking_lot::Mutex;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Span, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{Layer, Registry};

/// A log that grows past this loses its oldest lines.
const MAX_BYTES: usize = 1 << 20;
const MAX_LINE_CHARS: usize = 16_000;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    None,
    Execution,
    Performance,
    Verbose,
}

pub struct OperationLog {
    pub detail: Detail,
    lines: Mutex<Lines>,
}

#[derive(Default)]
struct Lines {
    kept: VecDeque<String>,
    bytes: usize,
    dropped: usize,
}

impl OperationLog {
    pub fn new(settings: &Settings) -> Self {
        let detail = match settings.get(&LOG_LEVEL).as_str() {
            _ if !settings.get(&LOG_ENABLED) => Detail::None,
            "NONE" => Detail::None,
            "PERFORMANCE" => Detail::Performance,
            "VERBOSE" => Detail::Verbose,
            _ => Detail::Execution,
        };
        Self { detail, lines: Mutex::default() }
    }

    /// A span whose events, on whichever thread, end up in this log.
    pub fn span(self: &Arc<Self>, query_id: &str) -> Span {
        let span = tracing::info_span!(parent: None, "statement", query_id);
        span.with_subscriber(|(id, dispatch)| {
            if let Some(span) = dispatch.downcast_ref::<Registry>().and_then(|registry| registry.span(id)) {
                span.extensions_mut().insert(self.clone());
            }
        });
        span
    }

    pub fn read(&self, cursor: &mut usize, max_lines: usize) -> Vec<String> {
        let lines = self.lines.lock();
        let skip = cursor.saturating_sub(lines.dropped);
        let read: Vec<_> = lines.kept.iter().skip(skip).take(max_lines).cloned().collect();
        *cursor = lines.dropped + skip + read.len();
        read
    }

    fn push(&self, event: &Event<'_>) {
        let (level, source) = (event.metadata().level().as_str(), event.metadata().target());
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "message" {
                _ = write!(message, "{value:?}");
            }
        });
        let message = one_line(&message);
        let line = match self.detail {
            Detail::None => return,
            Detail::Verbose => format!("{} {level} {source}: {message}", jiff::Zoned::now().strftime("%y/%m/%d %T")),
            _ => format!("{level:5} : {message}"),
        };
        let mut lines = self.lines.lock();
        lines.bytes += line.len();
        lines.kept.push_back(line);
        while lines.bytes > MAX_BYTES {
            lines.bytes -= lines.kept.pop_front().map_or(0, |line| line.len());
            lines.dropped += 1;
        }
    }
}

/// Routes events to the operation in whose span they occur. It must sit on a `Registry`, and the filters of other
/// layers must be their own (`with_filter`), or they would silence it too.
pub fn log_layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    LogLayer.with_filter(LevelFilter::INFO)
}

struct LogLayer;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LogLayer {
    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let mut spans = context.event_scope(event).into_iter().flatten();
        if let Some(log) = spans.find_map(|span| span.extensions().get::<Arc<OperationLog>>().cloned()) {
            log.push(event);
        }
    }
}

/// Makes a user's text fit one line of a log, where it can neither forge another line nor steer a terminal.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len().min(MAX_LINE_CHARS));
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == MAX_LINE_CHARS => return line + "...",
            '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
            _ if character.is_control() => line.extend(character.escape_unicode()),
            _ => line.push(character),
        }
    }
    line
}
