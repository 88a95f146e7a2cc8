//! The properties and settings that bear on one folder's files.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::str::FromStr;

use common::catalog::{Storage, Table};
use common::settings::{Setting, SettingValue};
use common::{Environment, Error, Result};
use foldhash::quality::{FixedState, FoldHasher};

/// Remembers every answer that it gives, so that [`Options::key`] cannot miss anything that a decoder depends on.
pub(crate) struct Options<'a> {
    pub table: &'a Table,
    pub storage: &'a Storage,
    pub env: &'a Environment,
    answers: RefCell<FoldHasher<'static>>,
}

impl<'a> Options<'a> {
    pub fn new(table: &'a Table, storage: &'a Storage, env: &'a Environment) -> Self {
        static STATE: FixedState = FixedState::with_seed(0);
        Self { table, storage, env, answers: RefCell::new(STATE.build_hasher()) }
    }

    /// From TBLPROPERTIES, or else SERDEPROPERTIES.
    pub fn property(&self, name: &str) -> Option<&'a str> {
        let value = self.table.properties.get(name).or_else(|| self.storage.serde_properties.get(name));
        self.depend_on(value);
        value.map(String::as_str)
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.property(name).map(|value| value.trim().eq_ignore_ascii_case("true"))
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |value: &str| {
            let refusal = || Error::invalid(format!("The property {name} must be a whole number, not '{value}'"));
            value.trim().parse().map_err(|_| refusal())
        };
        self.property(name).map(parse).transpose()
    }

    /// A setting, unless the table has a property of the same name.
    pub fn setting<T: SettingValue + Hash>(&self, setting: &Setting<T>) -> T {
        let property = self.property(setting.definition.name).and_then(T::parse);
        let value = property.unwrap_or_else(|| self.env.settings.get(setting));
        self.depend_on(&value);
        value
    }

    pub fn depend_on(&self, value: impl Hash) {
        value.hash(&mut *self.answers.borrow_mut());
    }

    /// Differs whenever the same bytes could decode differently.
    pub fn key(&self) -> u64 {
        let Self { table, storage, env, .. } = self;
        self.depend_on((&table.storage.columns, &storage.columns, &storage.serde, &storage.input_format));
        self.depend_on((env.zone.iana_name(), env.zone.to_fixed_offset().ok()));
        self.answers.borrow().finish()
    }
}
