//! Every built-in, by name.

use std::sync::LazyLock;

use common::{Code, Error};
use hashbrown::HashMap;
use itertools::{Itertools, chain};

use crate::aggregates::{self, AggregateFunction};
use crate::registry::{Description, Scalar, TableFunction};
use crate::windows::{self, WindowFunction};
use crate::{casts, conditional, constructors, hashing, library, math, operators};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    Aggregate,
    Window,
    Generator,
}

/// What DESCRIBE FUNCTION says.
#[derive(Clone, Debug)]
pub struct Help {
    pub usage: &'static str,
    pub text: &'static str,
    /// What follows SELECT, and the answer.
    pub example: (&'static str, &'static str),
    /// The function's other names.
    pub synonyms: Vec<&'static str>,
}

#[derive(Clone, Copy)]
pub(crate) enum Function {
    Scalar(&'static Scalar),
    Aggregate(&'static AggregateFunction),
    Window(&'static WindowFunction),
    Generator(&'static TableFunction),
}

impl Function {
    fn description(self) -> &'static Description {
        match self {
            Self::Scalar(function) => &function.description,
            Self::Aggregate(function) => &function.description,
            Self::Window(function) => &function.description,
            Self::Generator(function) => &function.description,
        }
    }
}

/// The functions that users are told about, under the title of their family.
fn documented() -> impl Iterator<Item = (&'static str, Function)> {
    let scalars = |title, family: &'static [Scalar]| family.iter().map(move |it| (title, Function::Scalar(it)));
    chain![
        scalars("Operators", operators::OPERATORS),
        scalars("Conditions", conditional::FUNCTIONS),
        scalars("Mathematics", math::FUNCTIONS),
        scalars("Complex values", constructors::FUNCTIONS),
        scalars("Hive's hash codes", hashing::FUNCTIONS),
        library::SCALARS.iter().flat_map(move |&(title, family)| scalars(title, family)),
        aggregates::FUNCTIONS.iter().map(|it| ("Aggregates", Function::Aggregate(it))),
        windows::FUNCTIONS.iter().map(|it| ("Window functions", Function::Window(it))),
        library::GENERATORS.iter().map(|it| ("Table functions", Function::Generator(it))),
    ]
}

pub(crate) fn find(name: &str) -> Option<Function> {
    static BY_NAME: LazyLock<HashMap<&str, Function>> = LazyLock::new(|| {
        let internal = chain![
            casts::named::FUNCTIONS,
            casts::store::INTERNAL,
            operators::INTERNAL,
            conditional::INTERNAL,
            hashing::INTERNAL
        ]
        .map(Function::Scalar);
        let functions = documented().map(|(_, function)| function).chain(internal);
        functions.flat_map(|it| it.description().names.iter().map(move |name| (*name, it))).collect()
    });
    BY_NAME.get(name).or_else(|| BY_NAME.get(name.to_ascii_lowercase().as_str())).copied()
}

/// The error for a name that is no function, or not one of the `wanted` sort.
pub(crate) fn invalid_function(name: &str, wanted: &str) -> Error {
    let lower = name.to_ascii_lowercase();
    if matches!(lower.as_str(), "reflect" | "reflect2" | "java_method") {
        return Error::unsupported(format_args!("{lower}, which calls Java"));
    } else if lower.starts_with("ds_") {
        return Error::unsupported(format_args!("the DataSketches function {lower}"));
    } else if lower.starts_with("st_") {
        return Error::unsupported(format_args!("the geometry function {lower}"));
    }
    let nearest = names().into_iter().map(|known| (strsim::damerau_levenshtein(known, &lower), known)).min();
    let hint = match nearest {
        Some((0, _)) => format!(": it is not {wanted}"),
        Some((distance, known)) if distance <= lower.len().div_ceil(4) => format!(". Did you mean {known}?"),
        _ => String::new(),
    };
    Error::semantic(Code::INVALID_FUNCTION, format!("Invalid function {name}{hint}"))
}

pub fn kind(name: &str) -> Option<Kind> {
    Some(match find(name)? {
        Function::Scalar(_) => Kind::Scalar,
        Function::Aggregate(_) => Kind::Aggregate,
        Function::Window(_) => Kind::Window,
        Function::Generator(_) => Kind::Generator,
    })
}

/// What SHOW FUNCTIONS lists, in order.
pub fn names() -> Vec<&'static str> {
    documented().flat_map(|(_, function)| function.description().names).copied().sorted().collect()
}

/// The title of each family, and the main names of its functions.
pub fn families() -> Vec<(&'static str, Vec<&'static str>)> {
    let families = documented().chunk_by(|(title, _)| *title);
    let main_name = |(_, function): (&str, Function)| function.description().names[0];
    families.into_iter().map(|(title, functions)| (title, functions.map(main_name).collect())).collect()
}

pub fn help(name: &str) -> Option<Help> {
    let &Description { names, usage, text, example } = find(name)?.description();
    let synonyms = names.iter().copied().filter(|other| !other.eq_ignore_ascii_case(name)).collect();
    Some(Help { usage, text, example, synonyms })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_declared_twice() {
        assert_eq!(names().into_iter().duplicates().collect_vec(), [""; 0]);
    }
}
