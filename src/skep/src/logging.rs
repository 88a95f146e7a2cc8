//! Three logs come from the same events: each statement's own, the server's on standard error, and the audit log.

use std::fs::{self, File, OpenOptions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::Deserialize;
use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::{Targets, dynamic_filter_fn};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry, fmt};

const AUDIT: &str = "audit";
const AUDIT_FILE_BYTES: u64 = 64 << 20;
const OLD_AUDIT_FILES: u32 = 15;

#[derive(Clone, Copy, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

/// Without a format there is no server log.
pub fn start(format: Option<LogFormat>, data_dir: &Path) {
    let file = AuditFile { path: data_dir.join("audit.log"), open: None };
    let audit = fmt::layer().json().flatten_event(true).with_current_span(false).with_span_list(false);
    let audit = audit.with_level(false).with_target(false).with_writer(Mutex::new(file));
    let mut layers =
        vec![driver::log_layer().boxed(), audit.with_filter(Targets::new().with_target(AUDIT, Level::INFO)).boxed()];
    layers.push(crate::web::counting_layer().with_filter(Targets::new().with_target(AUDIT, Level::INFO)).boxed());
    layers.extend(format.map(server_log));
    tracing_subscriber::registry().with(layers).init();
    if format.is_some() {
        std::panic::set_hook(Box::new(|panic| tracing::error!(parent: None, "{panic}")));
    }
}

fn server_log(format: LogFormat) -> Box<dyn Layer<Registry> + Send + Sync> {
    let layer = fmt::layer().with_writer(io::stderr).with_target(false);
    let layer = match format {
        LogFormat::Json => layer.json().flatten_event(true).with_span_list(false).boxed(),
        LogFormat::Text => {
            let fields = fmt::format::debug_fn(|out, field, value| {
                match (field.name(), driver::one_line(&format!("{value:?}"))) {
                    ("message", text) => write!(out, "{text}"),
                    (name, text) => write!(out, "{name}={text}"),
                }
            });
            layer.with_ansi(io::stderr().is_terminal()).fmt_fields(fields.delimited(" ")).boxed()
        }
    };
    // What a statement logs is for its client. Only a panic, logged from this module, is the operator's business too.
    let filter = dynamic_filter_fn(|event, context| match event.target() {
        AUDIT => *event.level() <= Level::WARN,
        target => {
            *event.level() <= Level::INFO
                && (event.is_span() || target == module_path!() || context.lookup_current().is_none())
        }
    });
    layer.with_filter(filter.with_max_level_hint(LevelFilter::INFO)).boxed()
}

/// Opened at the first event, when the driver has made the data folder. A full file becomes `audit.log.1`, and so on.
struct AuditFile {
    path: PathBuf,
    open: Option<(File, u64)>,
}

impl AuditFile {
    fn rotate(&self) -> io::Result<()> {
        let numbered = |number: u32| self.path.with_added_extension(number.to_string());
        for number in (1..OLD_AUDIT_FILES).rev().filter(|&number| numbered(number).exists()) {
            fs::rename(numbered(number), numbered(number + 1))?;
        }
        fs::rename(&self.path, numbered(1))
    }
}

impl Write for AuditFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.open.take_if(|(_, bytes)| *bytes >= AUDIT_FILE_BYTES).is_some() {
            self.rotate()?;
        }
        let (file, bytes) = match &mut self.open {
            Some(open) => open,
            closed => {
                let file = OpenOptions::new().create(true).append(true).mode(0o600).open(&self.path)?;
                let bytes = file.metadata()?.len();
                closed.insert((file, bytes))
            }
        };
        file.write_all(line)?;
        *bytes += line.len() as u64;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
