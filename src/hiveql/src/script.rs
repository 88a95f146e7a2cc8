//! Cutting a script into statements. It is not tokenized, since SET lines and `${...}` are not HiveQL.

/// One statement, without its semicolon and the comments before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub text: &'a str,
    /// Where it starts, counted from 1.
    pub line: u32,
}

/// Cuts at each semicolon that is outside quotes and comments.
pub fn split_statements(script: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = script.trim_start_matches('\u{feff}');
    let mut line = 1;
    while !rest.is_empty() {
        let length = match rest.chars().next() {
            Some(first) if first == ';' || first.is_whitespace() => first.len_utf8(),
            _ => comment_length(rest.as_bytes()).unwrap_or_else(|| {
                let length = statement_length(rest.as_bytes());
                pieces.push(Piece { text: rest[..length].trim_end(), line });
                length
            }),
        };
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    pieces
}

/// Rewrites the SQL standard's `"name"` as `` `name` ``, for `hive.support.quoted.identifiers=standard`.
pub fn with_backticks(statement: &str) -> String {
    let mut rewritten = String::with_capacity(statement.len());
    let mut rest = statement;
    while let Some(first) = rest.chars().next() {
        if let Some((name, after)) = standard_name(rest) {
            rewritten += &format!("`{}`", name.replace("\"\"", "\"").replace('`', "``"));
            rest = after;
            continue;
        }
        let length = match first {
            '\'' | '`' => quoted_length(rest.as_bytes()).min(rest.len()),
            _ => comment_length(rest.as_bytes()).unwrap_or(first.len_utf8()),
        };
        rewritten += &rest[..length];
        rest = &rest[length..];
    }
    rewritten
}

/// The inside of the name in double quotes that starts `text`, and what follows it.
fn standard_name(text: &str) -> Option<(&str, &str)> {
    let body = text.strip_prefix('"')?;
    let mut end = body.find('"')?;
    while body[end + 1..].starts_with('"') {
        end += 2 + body[end + 2..].find('"')?;
    }
    Some((&body[..end], &body[end + 1..]))
}

fn statement_length(text: &[u8]) -> usize {
    let mut at = 0;
    // In `SET x=/data/*` and `dfs -ls /a/*`, a slash and a star open no comment.
    let is_command = [&b"set "[..], b"dfs ", b"add "]
        .iter()
        .any(|word| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)));
    while at < text.len() && text[at] != b';' {
        at += match text[at] {
            b'\'' | b'"' | b'`' => quoted_length(&text[at..]),
            b'\\' => 2,
            _ if is_command => 1,
            _ => comment_length(&text[at..]).unwrap_or(1),
        };
    }
    at.min(text.len())
}

fn comment_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'-', b'-', ..] => Some(text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len())),
        [b'/', b'*', body @ ..] => body.windows(2).position(|pair| pair == b"*/").map(|end| end + 4),
        _ => None,
    }
}

fn quoted_length(text: &[u8]) -> usize {
    let quote = text[0];
    let mut at = 1;
    while at < text.len() && text[at] != quote {
        at += if text[at] == b'\\' && quote != b'`' { 2 } else { 1 };
    }
    at + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standard_names_get_backticks() {
        assert_eq!(with_backticks(r#"select "a""b`", '"c"' -- "d"#), r#"select `a"b```, '"c"' -- "d"#);
    }

    #[test]
    fn semicolons_in_quotes_and_comments_do_not_cut() {
        let script = "\u{feff}-- it's a; note\nselect ';', `a;`, 'x\\';' /* ; */;;\r\n\nset p=/a/*;\nselect 2 /* */";
        let pieces: Vec<_> = split_statements(script).iter().map(|piece| (piece.line, piece.text)).collect();
        assert_eq!(pieces, [(2, "select ';', `a;`, 'x\\';' /* ; */"), (4, "set p=/a/*"), (5, "select 2 /* */")]);
    }
}
