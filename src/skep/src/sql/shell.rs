//! The shell on a terminal: editing over several lines, history, and completion of keywords and names.

use std::collections::BTreeSet;

use hs2::client::Client;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};

use super::runner::{LocalCommand, Runner, Stop, first_word};

const HISTORY_FILE: &str = ".skep_history";
const HISTORY_ENTRIES: usize = 10_000;

pub async fn run(runner: &mut Runner<'_>) -> Result<(), Stop> {
    let (mut database, mut words) = learn_names(runner.client).await?;
    loop {
        let input = match read_input(&format!("{database}> "), Words(&words)) {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(Stop::Broken(error.into())),
        };
        if let Err(stop @ (Stop::Quit | Stop::Broken(_))) = runner.script(&input).await {
            return Err(stop);
        }
        let changes_names =
            |text: &str| matches!(first_word(text).0.as_str(), "use" | "create" | "drop" | "alter" | "source");
        if hiveql::split_statements(&input).iter().any(|piece| changes_names(piece.text)) {
            (database, words) = learn_names(runner.client).await?;
        }
    }
}

/// An editor takes Ctrl-C for itself as long as it lives, so each input gets a new one.
fn read_input(prompt: &str, words: Words<'_>) -> rustyline::Result<String> {
    let config = Config::builder().max_history_size(HISTORY_ENTRIES)?.auto_add_history(true).history_ignore_space(true);
    let mut editor = Editor::<_, FileHistory>::with_config(config.completion_type(CompletionType::List).build())?;
    editor.set_helper(Some(words));
    // A missing or read-only home folder costs only the history.
    let history = std::env::home_dir().unwrap_or_default().join(HISTORY_FILE);
    _ = editor.load_history(&history);
    let input = editor.readline(prompt)?;
    _ = editor.append_history(&history);
    Ok(input)
}

/// The current database, and the words to complete.
async fn learn_names(client: &mut Client) -> anyhow::Result<(String, BTreeSet<String>)> {
    let database = client.rows("SELECT current_database()").await?.into_iter().flatten().flatten().collect::<String>();
    let mut words: BTreeSet<_> = hiveql::KEYWORDS.iter().map(|keyword| keyword.to_lowercase()).collect();
    words.extend(client.names(&database).await?);
    Ok((database, words))
}

/// In lower case.
struct Words<'a>(&'a BTreeSet<String>);

impl Completer for Words<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, position: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..position].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let (typed, prefix) = (&line[start..position], line[start..position].to_lowercase());
        let matches = self.0.range(prefix.clone()..).take_while(|word| word.starts_with(&prefix));
        Ok((start, matches.map(|word| if typed == prefix { word.clone() } else { word.to_uppercase() }).collect()))
    }
}

impl Validator for Words<'_> {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_complete(context.input()) { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

/// Input is complete when a word after it would begin a new statement.
fn is_complete(input: &str) -> bool {
    LocalCommand::recognize(input.trim()).is_some()
        || hiveql::split_statements(&format!("{input}\nnext")).last().is_some_and(|piece| piece.text == "next")
}

impl Hinter for Words<'_> {
    type Hint = String;
}

impl Highlighter for Words<'_> {}

impl Helper for Words<'_> {}

#[cfg(test)]
mod tests {
    use super::is_complete;

    #[test]
    fn only_a_semicolon_outside_quotes_ends_the_input() {
        assert!(["", "select 1;", "select 1; -- done", "quit"].into_iter().all(is_complete));
        assert!(!["select 1", "select ';", "select 1; select", "select 1 -- ;"].into_iter().any(is_complete));
    }
}
