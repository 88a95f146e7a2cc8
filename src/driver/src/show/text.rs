//! Names, values and patterns as HiveQL writes them.

use common::{Error, HiveType, Result};
use itertools::Itertools;
use regex::RegexBuilder;

pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub fn literal(text: &str) -> String {
    format!("'{}'", escaped(text).replace('\'', "\\'").replace(';', "\\;"))
}

/// With backslashes and control characters as a string literal would have them.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' | '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            _ if character.is_control() => escaped += &format!("\\u{:04X}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A type with its members' names quoted, so that it parses whatever they are.
pub fn quoted_type(ty: &HiveType) -> String {
    match ty {
        HiveType::Array(item) => format!("array<{}>", quoted_type(item)),
        HiveType::Map(key, value) => format!("map<{},{}>", quoted_type(key), quoted_type(value)),
        HiveType::Struct(fields) => {
            format!(
                "struct<{}>",
                fields.iter().map(|it| format!("{}:{}", identifier(&it.name), quoted_type(&it.ty))).format(", ")
            )
        }
        HiveType::Union(members) => format!("uniontype<{}>", members.iter().map(quoted_type).format(", ")),
        _ => ty.to_string(),
    }
}

/// Keeps the items whose names match a SHOW pattern: Hive 4's `%` and `_`, and also older Hive's `*` and `|`.
pub fn matching<T>(mut items: Vec<T>, pattern: Option<&str>, name: impl Fn(&T) -> &str) -> Result<Vec<T>> {
    let Some(pattern) = pattern else { return Ok(items) };
    let (mut expression, mut characters) = (String::new(), pattern.trim().chars());
    while let Some(character) = characters.next() {
        match character {
            '.' if characters.as_str().starts_with('*') => {}
            '%' | '*' => expression += ".*",
            '_' => expression += ".",
            '|' => expression += "|",
            '\\' => expression += &regex::escape(&characters.next().unwrap_or('\\').to_string()),
            _ => expression += &regex::escape(&character.to_string()),
        }
    }
    let regex = RegexBuilder::new(&format!("^(?:{expression})$")).case_insensitive(true).build();
    let regex = regex.map_err(|_| Error::invalid("The pattern is too long"))?;
    items.retain(|item| regex.is_match(name(item)));
    Ok(items)
}
