//! Hive's four rules for the type in which two types meet. They agree on numbers and differ on text.
//!
//! | Pair | [`comparison`] | [`common`] (CASE) | [`union`] | [`arithmetic`] |
//! |---|---|---|---|---|
//! | two numbers | the wider | the wider | the wider | the wider |
//! | text, number | double | string | none | double |
//! | text, date or timestamp | the date or timestamp | string | none | none |
//! | text, boolean | double | string | none | none |
//! | number, boolean | double | none | none | none |

use common::{Field, HiveType, MAX_PRECISION};

/// The precision and scale that hold every value of an integer or decimal type.
pub fn exact_digits(ty: &HiveType) -> Option<(u8, u8)> {
    Some(match *ty {
        HiveType::TinyInt => (3, 0),
        HiveType::SmallInt => (5, 0),
        HiveType::Int => (10, 0),
        HiveType::BigInt => (19, 0),
        HiveType::Decimal(precision, scale) => (precision, scale),
        _ => return None,
    })
}

/// A place on the ladder of numbers, or on that of moments in time.
fn rung(ty: &HiveType) -> u8 {
    match ty {
        HiveType::TinyInt | HiveType::Date => 0,
        HiveType::SmallInt | HiveType::Timestamp => 1,
        HiveType::Int | HiveType::TimestampLocalTz => 2,
        HiveType::BigInt => 3,
        HiveType::Decimal(..) => 4,
        HiveType::Float => 5,
        _ => 6,
    }
}

/// What all the rules share: NULL takes the other type, kin widen, and complex types meet member by member.
fn widen(a: &HiveType, b: &HiveType, rule: fn(&HiveType, &HiveType) -> Option<HiveType>) -> Option<HiveType> {
    use HiveType::*;
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Void, other) | (other, Void) => other.clone(),
        _ if (a.is_numeric() && b.is_numeric()) || (a.is_temporal() && b.is_temporal()) => {
            match std::cmp::max_by_key(a, b, |ty| rung(ty)) {
                Decimal(..) => {
                    let ((p1, s1), (p2, s2)) = (exact_digits(a)?, exact_digits(b)?);
                    let whole = (p1 - s1).max(p2 - s2);
                    let scale = s1.max(s2).min(MAX_PRECISION - whole);
                    Decimal(whole + scale, scale)
                }
                higher => higher.clone(),
            }
        }
        (Char(m), Char(n)) => Char(*m.max(n)),
        (Varchar(m), Varchar(n)) => Varchar(*m.max(n)),
        _ if a.is_text() && b.is_text() => String,
        (Array(a), Array(b)) => HiveType::array(rule(a, b)?),
        (Map(k1, v1), Map(k2, v2)) => HiveType::map(rule(k1, k2)?, rule(v1, v2)?),
        (Struct(a), Struct(b)) if a.len() == b.len() => {
            let member = |(a, b): (&Field, &Field)| Some(Field::new(&a.name, rule(&a.ty, &b.ty)?));
            Struct(a.iter().zip(b).map(member).collect::<Option<_>>()?)
        }
        (Union(a), Union(b)) if a.len() == b.len() => {
            Union(a.iter().zip(b).map(|(a, b)| rule(a, b)).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// The type in which two values are compared. The operators go further: they give a constant the other side's type
/// if it fits, and compare text with BIGINT or DECIMAL digit for digit.
pub fn comparison(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    use HiveType::*;
    let counts = |ty: &HiveType| ty.is_numeric() || ty.is_text() || ty.is_temporal() || *ty == Boolean;
    widen(a, b, comparison).or_else(|| match if a.is_text() { (a, b) } else { (b, a) } {
        (text, other @ (Date | Timestamp | TimestampLocalTz | IntervalYearMonth | IntervalDayTime | Binary))
            if text.is_text() =>
        {
            Some(other.clone())
        }
        (text, exact @ (BigInt | Decimal(..))) if text.is_text() => {
            let (precision, scale) = exact_digits(exact)?;
            Some(Decimal(MAX_PRECISION, scale + (MAX_PRECISION - precision) / 2))
        }
        _ => (counts(a) && counts(b)).then_some(Double),
    })
}

/// The type of CASE, IF or COALESCE, or of the items of an array.
pub fn common(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    let prints = |ty: &HiveType| ty.is_numeric() || ty.is_temporal() || *ty == HiveType::Boolean;
    let mixed = (a.is_text() && prints(b)) || (b.is_text() && prints(a));
    widen(a, b, common).or(mixed.then_some(HiveType::String))
}

/// The type of a column of UNION, INTERSECT or EXCEPT.
pub fn union(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    widen(a, b, union)
}

/// The type of a sum, difference, product or remainder. Each operator has its own precision and scale for decimals.
pub fn arithmetic(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    let number = |ty: &HiveType| match ty {
        _ if ty.is_text() => Some(HiveType::Double),
        _ => (ty.is_numeric() || *ty == HiveType::Void).then(|| ty.clone()),
    };
    let ty = widen(&number(a)?, &number(b)?, arithmetic)?;
    Some(if ty == HiveType::Void { HiveType::Double } else { ty })
}
