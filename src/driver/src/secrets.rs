//! Keeps passwords and keys out of SET's output, the logs and error messages.

use std::sync::LazyLock;

use common::settings::is_secret;
use regex::{Captures, Regex};

const MASK: &str = "***";
/// A shorter value would match too much ordinary text to be searched for.
const MIN_SEARCHED_BYTES: usize = 4;

/// Compiling the patterns takes longer than most statements, so they are used only on text with one of these.
fn mentions_secret(lower_case: &str) -> bool {
    let words = ["passw", "secret", "token", "credential", "access", "account", "api", "private", "crypt", "pwd"];
    words.iter().any(|word| lower_case.contains(word))
}

/// What may be shown of a setting's or property's value.
pub fn shown<'a>(name: &str, value: &'a str) -> &'a str {
    if is_secret(name) { MASK } else { value }
}

/// Masks what a statement assigns to a secret name, the key of an AES function, and any of the `known` secrets.
pub fn masked(text: &str, known: &[String]) -> String {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?i-u:(?<kept>\bset\s+(?<name>[\w.:-]+)\s*=))(?s:.*)",
            r#"(?-u:(?<kept>(?<name>[\w.:-]+)['"`]?\s*=\s*))(?s:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"#,
            r"(?i-u:(?<kept>aes_(?:en|de)crypt\s*\())(?:[^()]|\([^()]*\))*",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let mask = |found: &Captures| match found.name("name").is_none_or(|name| is_secret(name.as_str())) {
        true => format!("{}{MASK}", &found["kept"]),
        false => found[0].to_owned(),
    };
    let mut text = text.to_owned();
    if mentions_secret(&text.to_ascii_lowercase()) {
        text = PATTERNS.iter().fold(text, |text, pattern| pattern.replace_all(&text, mask).into_owned());
    }
    let searched = known.iter().filter(|secret| secret.len() >= MIN_SEARCHED_BYTES);
    searched.fold(text, |text, secret| text.replace(secret.as_str(), MASK))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_secrets_and_nothing_else() {
        for (text, expected) in [
            ("SET fs.s3a.secret.key = a b\nc", "SET fs.s3a.secret.key =***"),
            ("set hivevar:db_Password=é", "set hivevar:db_Password=***"),
            (r"tblproperties ('jdbc.password'='it\'s', 'a'='b')", "tblproperties ('jdbc.password'=***, 'a'='b')"),
            ("select aes_encrypt(upper(c), 'k') from t", "select aes_encrypt(***) from t"),
            ("select 'hunter2', key from t where key = '1'", "select '***', key from t where key = '1'"),
        ] {
            assert_eq!(masked(text, &["hunter2".into(), "1".into()]), expected);
        }
    }
}
