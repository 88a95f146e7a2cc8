//! Keeps passwords and keys out of SET's output, the logs and error messages.

use std::sync::LazyLock;

use regex::Regex;

pub const MASK: &str = "***";
/// A shorter value would match too much ordinary text to be searched for.
const MIN_SEARCHED_BYTES: usize = 4;
const SECRET_NAME: &str =
    r"(?:passw(?:or)?d|secret|token|credential|(?:access|account|api|private|encryption)[._-]?key|[._-]pwd\b)";

pub fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // Cheap words first, since compiling the pattern takes longer than most statements.
    mentions_secret(&name) && {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(SECRET_NAME).expect("a valid pattern"));
        PATTERN.is_match(&name)
    }
}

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
        let (name, quoted) = (format!(r"[\w.:-]*{SECRET_NAME}[\w.:-]*"), r#"(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"#);
        [
            format!(r"(?is-u:(\bset\s+{name}\s*=))(?s:.*)"),
            format!(r#"(?i-u:({name}['"`]?\s*=\s*)){quoted}"#),
            format!(r"(?i-u:(aes_(?:en|de)crypt\s*\())(?:[^()]|\([^()]*\))*"),
        ]
        .map(|pattern| Regex::new(&pattern).expect("a valid pattern"))
    });
    let mut text = text.to_owned();
    if mentions_secret(&text.to_ascii_lowercase()) {
        for pattern in PATTERNS.iter() {
            text = pattern.replace_all(&text, "${1}***").into_owned();
        }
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
