//! Type names.

use std::collections::HashSet;

use common::{Code, Error, Field, HiveType, MAX_PRECISION, Result};

use super::Parser;

const MAX_CHAR: u32 = 255;
const MAX_VARCHAR: u32 = 65_535;

impl Parser<'_> {
    pub fn data_type(&mut self) -> Result<HiveType> {
        let simple = self.choose(&[
            ("string", HiveType::String),
            ("int", HiveType::Int),
            ("integer", HiveType::Int),
            ("bigint", HiveType::BigInt),
            ("smallint", HiveType::SmallInt),
            ("tinyint", HiveType::TinyInt),
            ("boolean", HiveType::Boolean),
            ("float", HiveType::Float),
            ("real", HiveType::Float),
            ("double precision", HiveType::Double),
            ("double", HiveType::Double),
            ("binary", HiveType::Binary),
            ("date", HiveType::Date),
            ("timestamp with local time zone", HiveType::TimestampLocalTz),
            ("timestamplocaltz", HiveType::TimestampLocalTz),
            ("timestamp", HiveType::Timestamp),
            ("interval_year_month", HiveType::IntervalYearMonth),
            ("interval year to month", HiveType::IntervalYearMonth),
            ("interval_day_time", HiveType::IntervalDayTime),
            ("interval day to second", HiveType::IntervalDayTime),
            ("void", HiveType::Void),
        ]);
        if let Some(ty) = simple {
            Ok(ty)
        } else if self.eat_any(&["decimal", "numeric", "dec"]) {
            self.decimal()
        } else if self.eat("varchar") {
            self.length("Varchar", MAX_VARCHAR).map(HiveType::Varchar)
        } else if self.eat("char") {
            self.length("Char", MAX_CHAR).map(HiveType::Char)
        } else {
            self.nested(Self::complex_type)
        }
    }

    fn complex_type(&mut self) -> Result<HiveType> {
        let ty = if self.eat("array <") {
            HiveType::array(self.data_type()?)
        } else if self.eat("map <") {
            let key = self.data_type()?;
            if !key.is_primitive() {
                return Err(self.error(format!("the key of a map must have a primitive type, not {key}")));
            }
            self.expect(",")?;
            HiveType::map(key, self.data_type()?)
        } else if self.eat("struct <") {
            HiveType::Struct(self.members()?)
        } else if self.eat("uniontype <") {
            HiveType::Union(self.list(Self::data_type)?)
        } else if self.sees("datetime") {
            return Err(Error::semantic(Code(10099), "DATETIME type isn't supported yet. Use DATE or TIMESTAMP")
                .at(self.position()));
        } else {
            return Err(self.expected("a type"));
        };
        self.expect(">")?;
        Ok(ty)
    }

    fn members(&mut self) -> Result<Vec<Field>> {
        let mut names = HashSet::new();
        self.list(|p| {
            let (position, member) = (p.position(), p.member()?);
            if !names.insert(member.name.to_lowercase()) {
                return Err(
                    Error::semantic(Code(10423), format!("Struct field is not unique: {}", member.name)).at(position)
                );
            }
            Ok(member)
        })
    }

    fn member(&mut self) -> Result<Field> {
        let name = if self.keeps_member_case { self.cased_name()? } else { self.any_word()?.name };
        self.expect(":")?;
        let ty = self.data_type()?;
        // As in Hive, a member's comment is no part of the type.
        self.after("comment", Self::string)?;
        Ok(Field::new(name, ty))
    }

    fn decimal(&mut self) -> Result<HiveType> {
        if !self.sees("(") {
            return Ok(HiveType::Decimal(10, 0));
        }
        let position = self.position();
        let (precision, scale): (u32, u32) =
            self.in_parentheses(|p| Ok((p.number()?, p.after(",", Self::number)?.unwrap_or(0))))?;
        if !(1..=MAX_PRECISION.into()).contains(&precision) {
            return Err(
                Error::invalid(format!("Decimal precision out of allowed range [1,{MAX_PRECISION}]")).at(position)
            );
        }
        if scale > precision {
            return Err(Error::invalid("Decimal scale must be less than or equal to precision").at(position));
        }
        Ok(HiveType::Decimal(precision as u8, scale as u8))
    }

    fn length(&mut self, name: &str, max: u32) -> Result<u32> {
        let position = self.position();
        let length = self.in_parentheses(Self::number)?;
        if !(1..=max).contains(&length) {
            return Err(Error::invalid(format!("{name} length {length} out of allowed range [1, {max}]")).at(position));
        }
        Ok(length)
    }
}
