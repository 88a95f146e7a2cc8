//! `/metrics`, in Prometheus's text format.

use std::fmt::{Display, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::extract::State;
use rustix::time::{ClockId, clock_gettime};
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;

use super::Site;

const OUTCOMES: [&str; 4] = ["finished", "failed", "cancelled", "timed out"];
const ACTIVE_STATES: [&str; 3] = ["compiling", "queued", "running"];

static STATEMENTS: [AtomicU64; OUTCOMES.len()] = [const { AtomicU64::new(0) }; _];
static FAILED_LOGINS: AtomicU64 = AtomicU64::new(0);

/// Counts the audit log's events, so that the two cannot disagree.
pub fn counting_layer<S: Subscriber>() -> impl Layer<S> {
    Counter
}

struct Counter;

impl<S: Subscriber> Layer<S> for Counter {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut Counter);
    }
}

impl Visit for Counter {
    fn record_str(&mut self, field: &Field, value: &str) {
        let counter = match (field.name(), value) {
            ("outcome", _) => {
                OUTCOMES.iter().position(|outcome| *outcome == value).map(|position| &STATEMENTS[position])
            }
            ("event", "login failed") => Some(&FAILED_LOGINS),
            _ => None,
        };
        counter.map(|counter| counter.fetch_add(1, Ordering::Relaxed));
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    /// By Prometheus's convention, a counter's name ends in `_total`.
    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, impl Display)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
        samples.into_iter().for_each(|(labels, value)| _ = writeln!(self.0, "{name}{labels} {value}"));
    }

    fn single(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help, [(String::new(), value)]);
    }
}

pub async fn render(State(site): State<Arc<Site>>) -> String {
    let (mut out, usage, operations) = (Exposition::default(), site.driver.usage(), site.driver.operations());
    let ended = OUTCOMES
        .iter()
        .zip(&STATEMENTS)
        .map(|(it, count)| (format!("{{outcome={it:?}}}"), count.load(Ordering::Relaxed)));
    out.family("skep_statements_total", "Statements that have ended.", ended);
    let count = |state| operations.iter().filter(|operation| operation.state().name() == state).count();
    out.family(
        "skep_statements",
        "Statements under way.",
        ACTIVE_STATES.map(|it| (format!("{{state={it:?}}}"), count(it))),
    );
    out.single(
        "skep_operations",
        "Operations that clients hold open.",
        operations.iter().filter(|it| !it.is_closed()).count(),
    );
    out.single("skep_sessions", "Open sessions.", site.driver.sessions().len());
    out.single("skep_connections", "Open connections to both ports.", site.gate.open_connections());
    out.single("skep_failed_logins_total", "Refused passwords and tokens.", FAILED_LOGINS.load(Ordering::Relaxed));
    out.single("skep_memory_limit_bytes", "Memory for queries and the cache.", usage.limit);
    out.single("skep_memory_reserved_bytes", "Memory that running queries hold.", usage.reserved);
    out.single("skep_cache_bytes", "Memory that the column cache holds.", usage.cached);
    out.single("skep_cache_hits_total", "Columns of a block that were found in the cache.", usage.cache_hits);
    out.single("skep_cache_misses_total", "Columns of a block that had to be decoded.", usage.cache_misses);
    process(&mut out, &site);
    out.0
}

fn process(out: &mut Exposition, site: &Site) {
    let cpu = clock_gettime(ClockId::ProcessCPUTime);
    out.single("process_cpu_seconds_total", "User and system time.", cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9);
    out.single("process_start_time_seconds", "When the server started, since the epoch.", site.started.as_second());
    if let Ok(descriptors) = std::fs::read_dir("/proc/self/fd") {
        out.single("process_open_fds", "Open file descriptors.", descriptors.count());
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let resident =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse::<u64>().ok());
    if let Some(kibibytes) = resident {
        out.single("process_resident_memory_bytes", "Resident memory.", kibibytes << 10);
    }
}
