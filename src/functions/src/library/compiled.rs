//! A text argument that must be compiled before use: a pattern, a path, the name of a zone.

use std::sync::Arc;

use common::Result;
use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::registry::{Args, Call};

/// How many compiled values are kept from one batch to the next.
const REMEMBERED: usize = 1024;

type Compile<T> = Box<dyn Fn(&str) -> Result<Option<T>> + Send + Sync>;

/// A constant is compiled when the call is bound, and a column's values once each.
pub enum Compiled<T> {
    Constant(Option<T>),
    Column { index: usize, compile: Compile<T>, known: Mutex<HashMap<String, Option<Arc<T>>>> },
}

/// The compiled value for each row of one batch.
pub enum CompiledRows<'a, T> {
    Constant(Option<&'a T>),
    Column(Vec<Option<Arc<T>>>),
}

impl<T> Compiled<T> {
    /// `compile` gives `None` for text that makes the result NULL, and an error for text that fails the query.
    pub fn new(
        call: &Call,
        index: usize,
        compile: impl Fn(&str) -> Result<Option<T>> + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(match call.constant(index) {
            Some(value) => {
                let compiled = value.as_text().map_or(Ok(None), compile);
                Self::Constant(compiled.map_err(|error| call.wrong(error.message))?)
            }
            None => Self::Column { index, compile: Box::new(compile), known: Mutex::default() },
        })
    }

    pub fn constant(&self) -> Option<&T> {
        if let Self::Constant(value) = self { value.as_ref() } else { None }
    }

    /// Rows whose first argument is NULL are skipped, so that a bad pattern beside a NULL is no error.
    pub fn rows(&self, args: &Args) -> Result<CompiledRows<'_, T>> {
        let (index, compile, known) = match self {
            Self::Constant(value) => return Ok(CompiledRows::Constant(value.as_ref())),
            Self::Column { index, compile, known } => (*index, compile, known),
        };
        let (texts, skipped) = (args.text(index), args.values[0].nulls(args.rows));
        let mut known = known.lock();
        if known.len() > REMEMBERED {
            known.clear();
        }
        let mut rows = vec![None; args.rows];
        for (row, slot) in rows.iter_mut().enumerate() {
            let wanted = skipped.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            let Some(text) = texts.get(row).filter(|_| wanted) else { continue };
            if !known.contains_key(text) {
                known.insert(text.to_owned(), compile(text)?.map(Arc::new));
            }
            slot.clone_from(&known[text]);
        }
        Ok(CompiledRows::Column(rows))
    }
}

impl<T> CompiledRows<'_, T> {
    #[inline]
    pub fn get(&self, row: usize) -> Option<&T> {
        match self {
            Self::Constant(value) => *value,
            Self::Column(rows) => rows[row].as_deref(),
        }
    }
}
