//! `${name}` in a statement.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use common::settings::is_secret;
use common::settings::session::{MAX_STATEMENT, SUBSTITUTE, SUBSTITUTE_DEPTH};
use common::{Error, Result, Settings};

/// What a session's SET commands have stored.
#[derive(Clone, Default)]
pub struct Variables {
    pub settings: Arc<Settings>,
    /// Under their whole names: `hivevar:day`, `system:user.name`. The server's own environment is never among them.
    pub named: Arc<BTreeMap<String, String>>,
}

impl Variables {
    /// The value of `${name}`. A bare name is a `hivevar`, or failing that a setting.
    pub fn get(&self, name: &str) -> Option<&str> {
        match name.split_once(':') {
            Some(("hiveconf" | "metaconf", setting)) => self.settings.text(setting),
            Some(("hivevar" | "system" | "env", _)) => self.named.get(name).map(String::as_str),
            _ => self.named.get(&format!("hivevar:{name}")).map(String::as_str).or_else(|| self.settings.text(name)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().chain(self.named.iter().map(|(name, value)| (name.as_str(), value.as_str())))
    }

    pub fn secret_values(&self) -> Vec<String> {
        self.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value.to_owned()).collect()
    }

    /// Replaces variables, and those in their values. Undefined ones stay as written, and are named in the result.
    pub fn substitute(&self, text: &str) -> Result<(String, BTreeSet<String>)> {
        let mut text = self.checked(text)?.to_owned();
        if !self.settings.get(&SUBSTITUTE) {
            return Ok((text, BTreeSet::new()));
        }
        let depth = self.settings.get(&SUBSTITUTE_DEPTH).clamp(1, 1000);
        for _ in 0..=depth {
            let mut undefined = BTreeSet::new();
            match self.substitute_once(&text, &mut undefined)? {
                Some(replaced) => text = replaced,
                None => return Ok((text, undefined)),
            }
        }
        Err(Error::command(format!("Variable substitution depth is deeper than {depth}; does a variable name itself?")))
    }

    /// `None` if there was nothing to replace.
    fn substitute_once(&self, text: &str, undefined: &mut BTreeSet<String>) -> Result<Option<String>> {
        let (mut replaced, mut copied) = (String::new(), 0);
        for (start, _) in text.match_indices("${") {
            let rest = &text[start + 2..];
            let Some(end) = rest.find(['}', '$', ' ']).filter(|&end| end > 0 && rest[end..].starts_with('}')) else {
                continue;
            };
            match self.get(&rest[..end]) {
                Some(value) => {
                    replaced.extend([&text[copied..start], value]);
                    copied = start + end + 3;
                    self.checked(&replaced)?;
                }
                None => _ = undefined.insert(rest[..end].to_owned()),
            }
        }
        Ok((copied > 0).then(|| replaced + &text[copied..]))
    }

    fn checked<'a>(&self, text: &'a str) -> Result<&'a str> {
        let limit = self.settings.get(&MAX_STATEMENT);
        if text.len() as u64 > limit.as_u64() {
            return Err(Error::command(format!("The statement is longer than {limit} (skep.statement.max.size)")));
        }
        Ok(text)
    }
}
