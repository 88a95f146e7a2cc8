//! A plan as nested labels and values, which print as Hive's indented text or as its JSON.

use serde_json::{Map, Value as Json};

pub enum Entry {
    /// `label: value`
    Attribute(&'static str, String),
    /// A title, and its entries this many spaces further in.
    Section { title: String, indent: usize, entries: Vec<Entry> },
    /// Like a section, but JSON lists it among its parent's children.
    Operator { title: &'static str, entries: Vec<Entry> },
    /// A title, and plain lines this many spaces further in.
    Lines { title: &'static str, indent: usize, lines: Vec<String> },
}

pub fn attribute(label: &'static str, value: impl ToString) -> Entry {
    Entry::Attribute(label, value.to_string())
}

pub fn section(title: impl Into<String>, indent: usize, entries: Vec<Entry>) -> Entry {
    Entry::Section { title: title.into(), indent, entries }
}

impl Entry {
    /// As in Hive, an attribute without a value is left out, unless it is the sort order.
    fn is_blank(&self) -> bool {
        match self {
            Self::Attribute(label, value) => value.is_empty() && *label != "sort order",
            Self::Lines { lines, .. } => lines.is_empty(),
            _ => false,
        }
    }

    pub fn print(&self, margin: usize, out: &mut Vec<String>) {
        let mut line = |margin: usize, text: &str| out.push(format!("{:margin$}{text}", ""));
        match self {
            _ if self.is_blank() => {}
            Self::Attribute(label, value) => line(margin, &format!("{label}: {value}")),
            Self::Lines { title, indent, lines } => {
                line(margin, title);
                lines.iter().for_each(|text| line(margin + indent, text));
            }
            Self::Section { title, indent, entries } => {
                line(margin, title);
                entries.iter().for_each(|entry| entry.print(margin + indent, out));
            }
            Self::Operator { title, entries } => {
                line(margin, title);
                entries.iter().for_each(|entry| entry.print(margin + 2, out));
            }
        }
    }
}

pub fn json(entries: &[Entry]) -> Json {
    let (mut object, mut operators) = (Map::new(), Vec::new());
    for entry in entries.iter().filter(|entry| !entry.is_blank()) {
        let (key, value) = match entry {
            Entry::Attribute(label, value) => (format!("{label}:"), value.as_str().into()),
            Entry::Lines { title, lines, .. } => ((*title).to_owned(), lines.as_slice().into()),
            Entry::Section { title, entries, .. } => (title.trim_end().to_owned(), json(entries)),
            Entry::Operator { title, entries } => {
                operators.push(serde_json::json!({ *title: json(entries) }));
                continue;
            }
        };
        // Only window functions repeat a title.
        match object.get_mut(&key) {
            Some(Json::Array(repeats)) => repeats.push(value),
            Some(first) => *first = Json::Array(vec![first.take(), value]),
            None => drop(object.insert(key, value)),
        }
    }
    match operators.len() {
        0 => object.into(),
        _ if object.is_empty() => operators.into(),
        count => {
            object.insert("children".into(), if count == 1 { operators.remove(0) } else { operators.into() });
            object.into()
        }
    }
}
