//! The commands that are not SQL: SET, RESET, and ADD, LIST and DELETE of resources.

use std::collections::BTreeMap;
use std::sync::Arc;

use common::catalog::location_of;
use common::settings::session::TRANSFORM;
use common::settings::{self, functions::TIME_ZONE};
use common::{Error, Result};

use crate::context::Context;
use crate::rows::Rows;
use crate::secrets::shown;
use crate::variables::Variables;

/// The most settings and variables that a session may hold.
const MAX_VARIABLES: usize = 10_000;

pub enum Command<'a> {
    Set(&'a str),
    Reset(&'a str),
    Add(&'a str),
    List(&'a str),
    Delete(&'a str),
    Unsupported(&'static str),
}

impl<'a> Command<'a> {
    /// `None` for SQL.
    pub fn recognize(text: &'a str) -> Option<Self> {
        let text = skip_comments(text);
        let (word, rest) = first_word(text.strip_suffix(';').unwrap_or(text));
        Some(match (word.to_ascii_lowercase().as_str(), first_word(rest).0.to_ascii_lowercase().as_str()) {
            ("set", "role" | "autocommit") if !rest.contains('=') => return None,
            ("set", _) => Self::Set(rest),
            ("reset", _) => Self::Reset(rest),
            ("add", _) => Self::Add(rest),
            ("list", _) => Self::List(rest),
            ("delete", "file" | "files" | "jar" | "jars" | "archive" | "archives") => Self::Delete(rest),
            ("dfs", _) => Self::Unsupported("dfs commands"),
            ("compile", _) => Self::Unsupported("COMPILE, which makes a Java function"),
            _ => return None,
        })
    }

    pub fn run(self, context: &Context) -> Result<Option<Rows>> {
        match self {
            Self::Set(argument) => match argument.split_once('=') {
                Some((name, value)) => {
                    warn_if_misspelt(name.trim());
                    context.session.set(name.trim(), value.trim())?;
                }
                None => return Ok(Some(Rows::column("set", show(&context.state.variables, argument)))),
            },
            Self::Reset(names) => reset(context, names),
            Self::Add(argument) => add_files(context, files(argument)?)?,
            Self::Delete(argument) => {
                let paths: Vec<_> =
                    files(argument)?.map(|path| context.env.paths.resolve(path)).collect::<Result<_>>()?;
                context.session.state.lock().resources.retain(|path| !paths.is_empty() && !paths.contains(path));
            }
            Self::List(argument) => {
                let resources = context.state.resources.iter().filter(|_| files(argument).is_ok());
                return Ok(Some(Rows::column("resource", resources.map(|path| location_of(path)))));
            }
            Self::Unsupported(feature) => return Err(Error::unsupported(feature)),
        }
        Ok(None)
    }
}

/// `SET name=value`
pub fn assign(variables: &mut Variables, name: &str, value: &str) -> Result<()> {
    if name.is_empty() {
        return Err(Error::command("SET needs a name before the ="));
    }
    if variables.get(name).is_none() && variables.iter().count() >= MAX_VARIABLES {
        return Err(Error::command(format!("A session holds at most {MAX_VARIABLES} settings and variables")));
    }
    let name = match name.split_once(':') {
        Some(("env", _)) => return Err(Error::command("env:* variables can not be set")),
        Some(("hivevar" | "system", _)) => {
            Arc::make_mut(&mut variables.named).insert(name.to_owned(), value.to_owned());
            return Ok(());
        }
        Some(("hiveconf" | "metaconf", name)) => name,
        _ => name,
    };
    if settings::lookup(name).is_some_and(|known| known.server_only) {
        // Scripts may repeat what the server already has.
        return match variables.settings.text(name) {
            Some(current) if current.eq_ignore_ascii_case(value) => Ok(()),
            _ => Err(Error::command(format!("Cannot modify {name} at runtime. It is set when the server starts"))),
        };
    }
    if name == TIME_ZONE.definition.name {
        zone(value)?;
    }
    Arc::make_mut(&mut variables.settings).set(name, value)
}

pub fn zone(name: &str) -> Result<jiff::tz::TimeZone> {
    if name.is_empty() || name.eq_ignore_ascii_case("local") {
        return Ok(jiff::tz::TimeZone::system());
    }
    common::text::parse_zone(name).ok_or_else(|| Error::command(format!("hive.local.time.zone: unknown zone {name}")))
}

/// Most unknown names are real settings of Hive, YARN or Tez, so only one that is a slip away from ours is suspect.
fn warn_if_misspelt(name: &str) {
    let name = name.strip_prefix("hiveconf:").unwrap_or(name);
    if settings::lookup(name).is_some() || name.contains(':') {
        return;
    }
    let lower_case = name.to_ascii_lowercase();
    let known = settings::definitions().flat_map(|it| it.aliases.iter().chain([&it.name]));
    let similar = known.filter(|known| known.len().abs_diff(name.len()) <= 2);
    match similar.map(|known| (strsim::osa_distance(&known.to_ascii_lowercase(), &lower_case), known)).min() {
        Some((0..=2, known)) => tracing::warn!("{name} is not a setting, so it has no effect; did you mean {known}?"),
        _ if name.starts_with("skep.") => tracing::warn!("{name} is not a setting, so it has no effect"),
        _ => {}
    }
}

fn show(variables: &Variables, argument: &str) -> Vec<String> {
    let line = |(name, value): (&str, &str)| format!("{name}={}", shown(name, value));
    let defaults = match argument {
        "" => None,
        "-v" => Some(settings::definitions().map(|it| (it.name, it.default))),
        name => return vec![variables.get(name).map_or_else(|| format!("{name} is undefined"), |it| line((name, it)))],
    };
    let set = variables.iter().filter(|(name, _)| !name.starts_with("system:"));
    let mut sorted = BTreeMap::new();
    sorted.extend(defaults.into_iter().flatten().map(|(name, value)| (name as &str, value as &str)));
    sorted.extend(set);
    sorted.into_iter().map(line).collect()
}

fn reset(context: &Context, names: &str) {
    let mut state = context.session.state.lock();
    let defaults = state.defaults.clone();
    if names.is_empty() {
        state.variables.settings = defaults;
        return;
    }
    let settings = Arc::make_mut(&mut state.variables.settings);
    for name in names.split_whitespace().filter(|&word| word != "-d") {
        settings.unset(name);
        let main_name = settings::lookup(name).map_or(name, |known| known.name);
        if let Some((name, value)) = defaults.iter().find(|(name, _)| *name == main_name) {
            settings.set(name, value).expect("the server started with this value");
        }
    }
}

/// The paths after FILE or FILES.
fn files(argument: &str) -> Result<impl Iterator<Item = &str>> {
    let (kind, paths) = first_word(argument);
    match kind.to_ascii_lowercase().as_str() {
        "file" | "files" => Ok(paths.split_whitespace().map(|path| path.trim_matches(['\'', '"']))),
        "jar" | "jars" => Err(Error::unsupported("JAR files: Skep runs no Java, so it has no Java UDFs or SerDes")),
        "archive" | "archives" => Err(Error::unsupported("ARCHIVE resources; unpack it and use ADD FILE")),
        _ => Err(Error::command("Usage: ADD FILE path..., LIST FILES or DELETE FILE path...")),
    }
}

fn add_files<'a>(context: &Context, paths: impl Iterator<Item = &'a str>) -> Result<()> {
    for written in paths {
        let path = context.env.paths.resolve(written)?;
        if !path.exists() {
            return Err(Error::command(format!("{written} does not exist")));
        }
        let resources = &mut context.session.state.lock().resources;
        resources.retain(|known| known.file_name() != path.file_name());
        resources.push(path);
        tracing::info!("Added resources: [{}]", crate::one_line(written));
    }
    if !context.env.settings.get(&TRANSFORM) {
        tracing::warn!("Scripts cannot run until the server is started with skep.transform.enabled=true");
    }
    Ok(())
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}

fn skip_comments(text: &str) -> &str {
    let mut text = text.trim_start_matches('\u{feff}').trim();
    loop {
        let end = match text.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => return text,
        };
        text = text.split_once(end).map_or("", |(_, rest)| rest.trim_start());
    }
}
