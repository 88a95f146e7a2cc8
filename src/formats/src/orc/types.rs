//! ORC's type tree, which a file lists in pre-order, to and from Hive's types.

use common::{Error, Field, HiveType, MAX_PRECISION, Result};
use orc_rust::proto::Type;
use orc_rust::proto::r#type::Kind;

use crate::binary::corrupt;

const MAX_DEPTH: usize = 100;

pub(super) fn hive_type(types: &[Type], id: usize) -> Result<HiveType> {
    nested_type(types, id, &mut (id + 1), 0)
}

/// `next` is the id that the next child must have, which keeps a corrupt list from being anything but a tree.
fn nested_type(types: &[Type], id: usize, next: &mut usize, depth: usize) -> Result<HiveType> {
    let ty = types.get(id).filter(|_| depth < MAX_DEPTH).ok_or_else(corrupt)?;
    let mut children = Vec::new();
    for &child in &ty.subtypes {
        if child as usize != std::mem::replace(next, *next + 1) {
            return Err(corrupt());
        }
        children.push(nested_type(types, child as usize, next, depth + 1)?);
    }
    let kind = Kind::try_from(ty.kind.unwrap_or(0))
        .map_err(|unknown| Error::unsupported(format!("ORC's type {}", unknown.0)))?;
    Ok(match (kind, &children[..]) {
        (Kind::Boolean, _) => HiveType::Boolean,
        (Kind::Byte, _) => HiveType::TinyInt,
        (Kind::Short, _) => HiveType::SmallInt,
        (Kind::Int, _) => HiveType::Int,
        (Kind::Long, _) => HiveType::BigInt,
        (Kind::Float, _) => HiveType::Float,
        (Kind::Double, _) => HiveType::Double,
        (Kind::String, _) => HiveType::String,
        (Kind::Varchar, _) => ty.maximum_length.map_or(HiveType::String, HiveType::Varchar),
        (Kind::Char, _) => HiveType::Char(ty.maximum_length.unwrap_or(255)),
        (Kind::Binary, _) => HiveType::Binary,
        (Kind::Date, _) => HiveType::Date,
        (Kind::Timestamp, _) => HiveType::Timestamp,
        (Kind::TimestampInstant, _) => HiveType::TimestampLocalTz,
        (Kind::Decimal, _) => match (ty.precision(), ty.scale()) {
            // Hive 0.11 had decimals of no fixed precision.
            (0, _) => HiveType::Decimal(MAX_PRECISION, 18),
            (precision @ ..=38, scale) if scale <= precision => HiveType::Decimal(precision as u8, scale as u8),
            _ => return Err(corrupt()),
        },
        (Kind::List, [item]) => HiveType::array(item.clone()),
        (Kind::Map, [key, value]) => HiveType::map(key.clone(), value.clone()),
        (Kind::Union, _) => HiveType::Union(children),
        (Kind::Struct, _) if ty.field_names.len() == children.len() => {
            HiveType::Struct(ty.field_names.iter().zip(children).map(|(name, ty)| Field::new(name, ty)).collect())
        }
        _ => return Err(corrupt()),
    })
}

pub(super) fn children(ty: &HiveType) -> Vec<&HiveType> {
    match ty {
        HiveType::Array(item) => vec![item],
        HiveType::Map(key, value) => vec![key, value],
        HiveType::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
        HiveType::Union(members) => members.iter().collect(),
        _ => Vec::new(),
    }
}

/// Appends a type and all below it.
pub(super) fn list_types(ty: &HiveType, types: &mut Vec<Type>) -> Result<()> {
    let mut own = Type::default();
    let kind = match *ty {
        HiveType::Boolean => Kind::Boolean,
        HiveType::TinyInt => Kind::Byte,
        HiveType::SmallInt => Kind::Short,
        HiveType::Int => Kind::Int,
        HiveType::BigInt => Kind::Long,
        HiveType::Float => Kind::Float,
        HiveType::Double => Kind::Double,
        HiveType::String => Kind::String,
        HiveType::Varchar(length) | HiveType::Char(length) => {
            own.maximum_length = Some(length);
            if *ty == HiveType::Char(length) { Kind::Char } else { Kind::Varchar }
        }
        HiveType::Binary => Kind::Binary,
        HiveType::Date => Kind::Date,
        HiveType::Timestamp => Kind::Timestamp,
        HiveType::TimestampLocalTz => Kind::TimestampInstant,
        HiveType::Decimal(precision, scale) => {
            (own.precision, own.scale) = (Some(precision.into()), Some(scale.into()));
            Kind::Decimal
        }
        HiveType::Array(_) => Kind::List,
        HiveType::Map(..) => Kind::Map,
        HiveType::Union(_) => Kind::Union,
        HiveType::Struct(ref fields) => {
            own.field_names = fields.iter().map(|field| field.name.clone()).collect();
            Kind::Struct
        }
        _ => return Err(Error::unsupported(format!("the type {ty} in ORC files"))),
    };
    own.set_kind(kind);
    let id = types.len();
    types.push(own);
    for child in children(ty) {
        let child_id = types.len() as u32;
        types[id].subtypes.push(child_id);
        list_types(child, types)?;
    }
    Ok(())
}
