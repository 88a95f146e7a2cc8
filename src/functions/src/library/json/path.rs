//! Hive's small dialect of JSONPath.

use super::tape::{Json, Kind, write_array};

struct Step {
    key: Option<String>,
    /// `None` is `[*]`.
    indexes: Vec<Option<usize>>,
}

pub struct Path(Vec<Step>);

/// What a path has reached: one value, or several that together act as an array.
#[derive(Default)]
pub struct Selection<'a> {
    values: Vec<Json<'a>>,
    next: Vec<Json<'a>>,
    is_array: bool,
}

impl Step {
    fn new(text: &str, keyed: bool) -> Option<Self> {
        // Hive ends a key at the first character of any other sort, and so finds no key with an accent or a `$`.
        let is_key = |c: char| c.is_ascii_alphanumeric() || c.is_ascii_whitespace() || matches!(c, '_' | '-' | ':');
        let key = &text[..text.len() - text.trim_start_matches(is_key).len()];
        let index = |after_bracket: &str| match after_bracket.split_once(']')?.0 {
            "*" => Some(None),
            digits if digits.bytes().all(|it| it.is_ascii_digit()) => digits.parse().ok().map(Some),
            _ => None,
        };
        let indexes: Vec<_> = text.split('[').skip(1).filter_map(index).collect();
        let valid = !(keyed && key.is_empty()) && indexes.is_empty() != text.contains('[');
        valid.then(|| Self { key: keyed.then(|| key.to_owned()), indexes })
    }
}

impl Path {
    /// `None` for a path that finds nothing in any document.
    pub fn new(path: &str) -> Option<Self> {
        let rest = path.strip_prefix('$')?;
        if rest.is_empty() {
            return Some(Self(Vec::new()));
        }
        let rest = if rest.starts_with('[') { rest } else { rest.strip_prefix('.')? };
        let step = |(place, text): (usize, &str)| Step::new(text, place > 0 || !text.starts_with('['));
        rest.split('.').enumerate().map(step).collect::<Option<_>>().map(Self)
    }

    #[inline]
    pub fn text<'a: 's, 's>(
        &self,
        root: Json<'a>,
        selection: &mut Selection<'a>,
        scratch: &'s mut Vec<u8>,
    ) -> Option<&'s str> {
        let keyed = self.0.first().map(|step| step.key.is_some());
        let mut value = Some(root)
            .filter(|root| root.is_container() && keyed.is_none_or(|it| it == (root.kind() == Kind::Object)))?;
        let mut steps = &self.0[..];
        // Most paths lead to one value at every step.
        while let [Step { key: Some(key), indexes }, rest @ ..] = steps
            && value.kind() == Kind::Object
            && !indexes.contains(&None)
        {
            value = indexes.iter().flatten().try_fold(value.member(key)?, |array, index| array.items().nth(*index))?;
            steps = rest;
        }
        if steps.is_empty() {
            return value.text(scratch);
        }
        selection.values.clear();
        selection.values.push(value);
        selection.is_array = false;
        steps.iter().try_for_each(|step| selection.follow(step))?;
        if !selection.is_array {
            return selection.values[0].text(scratch);
        }
        scratch.clear();
        write_array(scratch, selection.values.iter().copied());
        str::from_utf8(scratch).ok()
    }
}

impl<'a> Selection<'a> {
    /// Replaces each value by those that `find` adds; `None` if nothing is left.
    fn replace(&mut self, find: impl Fn(Json<'a>, &mut Vec<Json<'a>>)) -> Option<()> {
        self.next.clear();
        self.values.iter().for_each(|value| find(*value, &mut self.next));
        std::mem::swap(&mut self.values, &mut self.next);
        (!self.values.is_empty()).then_some(())
    }

    fn follow(&mut self, step: &Step) -> Option<()> {
        if let Some(key) = &step.key {
            self.follow_key(key)?;
        }
        for &index in &step.indexes {
            match (std::mem::take(&mut self.is_array), index) {
                (true, None) => {}
                (true, Some(index)) => self.values = vec![*self.values.get(index)?],
                (false, None) => self.replace(|array, found| found.extend(array.items()))?,
                (false, Some(index)) => self.replace(|array, found| found.extend(array.items().nth(index)))?,
            }
        }
        self.is_array |= self.values.len() > 1;
        Some(())
    }

    /// A key of an array is that key of each object in it, and arrays among the answers are joined into one.
    fn follow_key(&mut self, key: &str) -> Option<()> {
        if !self.is_array && self.values[0].kind() != Kind::Array {
            return self.replace(|object, found| found.extend(object.member(key)));
        }
        if !std::mem::replace(&mut self.is_array, true) {
            self.replace(|array, found| found.extend(array.items()))?;
        }
        self.replace(|object, found| match object.member(key) {
            Some(array) if array.kind() == Kind::Array => found.extend(array.items()),
            member => found.extend(member.filter(|value| value.kind() != Kind::Null)),
        })
    }
}
