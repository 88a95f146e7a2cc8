//! `skep settings`, whose output is docs/settings.md.

use std::fmt::Write;

use common::settings::{self, Definition};
use itertools::Itertools;

const INTRODUCTION: &str = "\
# Settings

These are the settings that Skep acts on. Any other name is accepted and kept, without effect.

A session changes a setting with `SET name=value`. The server's defaults come from `--hiveconf name=value`, or from
`[settings]` in the [configuration file](../conf/skep.toml). `skep settings` prints this page from the code.
";

pub fn settings() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (title, definitions) in settings::tables().into_iter().filter(|(_, definitions)| !definitions.is_empty()) {
        _ = write!(page, "\n## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|\n");
        for it in definitions {
            let default = if it.default.is_empty() { String::new() } else { format!("`{}`", it.default) };
            _ = writeln!(page, "| `{}` | {default} | {} |", it.name, meaning(it).replace('|', r"\|"));
        }
    }
    page
}

fn meaning(setting: &Definition) -> String {
    let mut text = setting.help.trim().to_owned();
    for (label, names) in [("One of", setting.choices), ("Also called", setting.aliases)] {
        if !names.is_empty() {
            _ = write!(text, " {label} `{}`.", names.iter().format("`, `"));
        }
    }
    if setting.server_only {
        text.push_str(" Fixed when the server starts.");
    }
    text
}
