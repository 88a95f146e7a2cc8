//! The table of settings, and one session's values for them.
//!
//! Every setting that Skep acts on is a typed constant in one of this module's tables. Any other name is accepted and
//! kept, because scripts carry settings for YARN, Tez and their own tools.

pub mod execution;
pub mod functions;
pub mod language;
pub mod optimizer;
pub mod server;
pub mod session;
pub mod storage;

use std::collections::{BTreeMap, HashMap};
use std::marker::PhantomData;
use std::sync::LazyLock;
use std::time::Duration;

use crate::{Error, Result};

#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    /// Older names for the same setting.
    pub aliases: &'static [&'static str],
    pub default: &'static str,
    /// The only values allowed, in any letter case; empty if any value of the type will do.
    pub choices: &'static [&'static str],
    pub help: &'static str,
    /// Fixed when the server starts: no session can change it.
    pub server_only: bool,
    /// Its type, in words.
    pub expected: &'static str,
    parses: fn(&str) -> bool,
}

#[derive(Debug)]
pub struct Setting<T> {
    pub definition: Definition,
    value: PhantomData<T>,
}

/// A type that a setting can have.
pub trait SettingValue: Sized {
    const EXPECTED: &'static str;
    fn parse(text: &str) -> Option<Self>;
}

impl SettingValue for bool {
    const EXPECTED: &'static str = "true or false";
    fn parse(text: &str) -> Option<Self> {
        text.to_ascii_lowercase().parse().ok()
    }
}

impl SettingValue for i64 {
    const EXPECTED: &'static str = "a whole number";
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl SettingValue for f64 {
    const EXPECTED: &'static str = "a number";
    fn parse(text: &str) -> Option<Self> {
        text.trim_end_matches(['f', 'F']).parse().ok()
    }
}

impl SettingValue for String {
    const EXPECTED: &'static str = "text";
    fn parse(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }
}

impl SettingValue for bytesize::ByteSize {
    const EXPECTED: &'static str = "a size such as 256MB";
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

/// A number with one of Hive's units, such as `500ms`, `30s`, `5m`, `4h` or `7d`; seconds if it has none. Like zero, a
/// negative number means no time at all, which switches a timeout off.
impl SettingValue for Duration {
    const EXPECTED: &'static str = "a time such as 30s, 5m, 4h or 7d";
    fn parse(text: &str) -> Option<Self> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let millis = match unit.to_ascii_lowercase().as_str() {
            "ms" | "msec" | "msecs" => 1,
            "" | "s" | "sec" | "secs" | "second" | "seconds" => 1000,
            "m" | "min" | "mins" | "minute" | "minutes" => 60_000,
            "h" | "hour" | "hours" => 3_600_000,
            "d" | "day" | "days" => 86_400_000,
            _ => return None,
        };
        let number = number.trim().parse::<i64>().ok()?.max(0).unsigned_abs();
        Some(Self::from_millis(number.checked_mul(millis)?))
    }
}

/// Declares settings and lists them in `ALL`:
/// `/// Help. NAME: type = "key" | "older key", "default", one of ["a", "b"], server_only true;`
macro_rules! settings {
    ($($(#[doc = $help:literal])+ $constant:ident: $ty:ty = $name:literal $(| $alias:literal)*, $default:literal
        $(, one of [$($choice:literal),+])? $(, server_only $fixed:literal)?;)*) => {
        $(
            $(#[doc = $help])+
            pub static $constant: super::Setting<$ty> = super::Setting {
                definition: super::Definition {
                    name: $name,
                    aliases: &[$($alias),*],
                    default: $default,
                    choices: &[$($($choice),+)?],
                    help: concat!($($help),+),
                    server_only: false $(|| $fixed)?,
                    expected: <$ty as super::SettingValue>::EXPECTED,
                    parses: |text| <$ty as super::SettingValue>::parse(text).is_some(),
                },
                value: std::marker::PhantomData,
            };
        )*
        pub static ALL: &[&super::Definition] = &[$(&$constant.definition),*];
    };
}
use settings;

/// Every known setting, under the title of its table.
pub fn tables() -> [(&'static str, &'static [&'static Definition]); 7] {
    [
        ("Language", language::ALL),
        ("Functions", functions::ALL),
        ("Optimizer", optimizer::ALL),
        ("Jobs", execution::ALL),
        ("Storage", storage::ALL),
        ("Sessions", session::ALL),
        ("Server", server::ALL),
    ]
}

pub fn definitions() -> impl Iterator<Item = &'static Definition> {
    tables().into_iter().flat_map(|(_, table)| table.iter().copied())
}

/// Finds a setting by its name or an older one.
pub fn lookup(name: &str) -> Option<&'static Definition> {
    static BY_NAME: LazyLock<HashMap<&str, &Definition>> = LazyLock::new(|| {
        definitions().flat_map(|it| it.aliases.iter().chain([&it.name]).map(move |name| (*name, it))).collect()
    });
    BY_NAME.get(name).copied()
}

/// Whether a setting, variable or property holds a password or a key, to judge by its name.
pub fn is_secret(name: &str) -> bool {
    let letters = name.to_ascii_lowercase().replace(['.', '_', '-'], "");
    let words = ["password", "passwd", "secret", "token", "credential"];
    let endings = ["pwd", "accesskey", "accountkey", "apikey", "privatekey", "encryptionkey"];
    words.iter().any(|word| letters.contains(word)) || endings.iter().any(|ending| letters.ends_with(ending))
}

/// The values that have been set, known to Skep or not.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    values: BTreeMap<String, String>,
}

impl Settings {
    pub fn get<T: SettingValue>(&self, setting: &Setting<T>) -> T {
        self.explicit(setting).or_else(|| T::parse(setting.definition.default)).expect("defaults parse")
    }

    /// The value, if somebody set it.
    pub fn explicit<T: SettingValue>(&self, setting: &Setting<T>) -> Option<T> {
        T::parse(self.values.get(setting.definition.name)?)
    }

    /// The text of any setting, or its default.
    pub fn text(&self, name: &str) -> Option<&str> {
        let known = lookup(name);
        self.values.get(known.map_or(name, |it| it.name)).map(String::as_str).or(known.map(|it| it.default))
    }

    /// Checks and stores a value. Whether the caller may change a `server_only` setting is the caller's to check.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let Some(known) = lookup(name) else {
            self.values.insert(name.to_owned(), value.to_owned());
            return Ok(());
        };
        let refuse = |expected: &str| Error::command(format!("'SET {name}={value}' FAILED: {name} expects {expected}"));
        let value = match known.choices {
            [] if (known.parses)(value) => value,
            [] => return Err(refuse(known.expected)),
            choices => choices
                .iter()
                .find(|choice| choice.eq_ignore_ascii_case(value))
                .ok_or_else(|| refuse(&format!("one of {}", choices.join(", "))))?,
        };
        self.values.insert(known.name.to_owned(), value.to_owned());
        Ok(())
    }

    pub fn unset(&mut self, name: &str) {
        self.values.remove(lookup(name).map_or(name, |it| it.name));
    }

    /// What has been set, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn defaults_are_valid_and_names_are_unique() {
        for it in definitions() {
            assert!((it.parses)(it.default), "the default of {}", it.name);
        }
        let repeated: Vec<_> = definitions().flat_map(|it| it.aliases.iter().chain([&it.name])).duplicates().collect();
        assert!(repeated.is_empty(), "{repeated:?}");
    }

    #[test]
    fn an_older_name_sets_the_same_value() {
        let mut settings = Settings::default();
        settings.set("mapred.reduce.tasks", "3").unwrap();
        assert_eq!(settings.get(&execution::REDUCERS), 3);
        assert!(settings.set("mapred.reduce.tasks", "many").is_err());
    }
}
