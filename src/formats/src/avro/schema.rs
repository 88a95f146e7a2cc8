//! Avro schemas, and the Hive type of each.

use std::collections::HashMap;

use common::{Error, Field, HiveType, MAX_PRECISION, Result};
use serde_json::Value as Json;

/// A named type may be used many times, so a short schema can describe a huge one.
const MAX_NODES: usize = 100_000;

#[derive(Clone, Debug)]
pub(super) struct Schema {
    pub shape: Shape,
    pub ty: HiveType,
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Null,
    Boolean,
    /// An int, a long or a date.
    Integer,
    /// With the nanoseconds in its unit.
    Timestamp {
        unit: i128,
        is_local: bool,
    },
    Float,
    Double,
    /// Bytes or a string, after its length.
    Bytes,
    Fixed(usize),
    Enum(Vec<String>),
    Array(Box<Schema>),
    Map(Box<Schema>),
    Record(Vec<Member>),
    Union(Vec<Schema>),
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub name: String,
    pub aliases: Vec<String>,
    pub default: Option<Json>,
    pub schema: Schema,
}

impl Schema {
    pub fn parse(text: &str) -> Result<Self> {
        let json = serde_json::from_str(text).map_err(|error| invalid(format!("it is not JSON ({error})")))?;
        Parser::default().schema(&json)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Null)
    }

    /// Of a union with null and one other type, that type; otherwise itself.
    pub fn required(&self) -> &Self {
        match &self.shape {
            Shape::Union(branches) if !matches!(self.ty, HiveType::Union(_)) => {
                branches.iter().find(|branch| !branch.is_null()).unwrap_or(self)
            }
            _ => self,
        }
    }

    /// Of the record that a row is.
    pub fn members(&self) -> Result<&[Member]> {
        match &self.required().shape {
            Shape::Record(members) => Ok(members),
            _ => Err(invalid("it is not a record".into())),
        }
    }
}

fn invalid(problem: String) -> Error {
    Error::invalid(format!("The Avro schema is not valid: {problem}"))
}

#[derive(Default)]
struct Parser {
    /// By full name, with the number of nodes; `None` while it is being defined.
    named: HashMap<String, Option<(Schema, usize)>>,
    nodes: usize,
    namespace: String,
}

fn strings(json: &Json) -> Vec<String> {
    json.as_array().into_iter().flatten().filter_map(|item| item.as_str().map(str::to_owned)).collect()
}

/// Older versions of Hive put numbers in quotes.
fn number(json: &Json) -> Option<u64> {
    json.as_u64().or_else(|| json.as_str()?.parse().ok())
}

impl Parser {
    fn schema(&mut self, json: &Json) -> Result<Schema> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(invalid(format!("it has more than {MAX_NODES} parts")));
        }
        let (shape, ty) = match (json, json["type"].as_str()) {
            (Json::String(name), _) => return self.by_name(name),
            (Json::Array(branches), _) => {
                let branches = branches.iter().map(|branch| self.schema(branch)).collect::<Result<Vec<_>>>()?;
                let mut types: Vec<_> =
                    branches.iter().filter(|branch| !branch.is_null()).map(|branch| branch.ty.clone()).collect();
                (
                    Shape::Union(branches),
                    if types.len() > 1 { HiveType::Union(types) } else { types.pop().unwrap_or(HiveType::Void) },
                )
            }
            (_, Some("array")) => {
                let item = self.schema(&json["items"])?;
                let ty = HiveType::array(item.ty.clone());
                (Shape::Array(Box::new(item)), ty)
            }
            (_, Some("map")) => {
                let value = self.schema(&json["values"])?;
                let ty = HiveType::map(HiveType::String, value.ty.clone());
                (Shape::Map(Box::new(value)), ty)
            }
            (_, Some(kind @ ("record" | "error" | "enum" | "fixed"))) => return self.definition(kind, json),
            (Json::Object(_), _) if !json["type"].is_null() => return logical(self.schema(&json["type"])?, json),
            _ => return Err(invalid(format!("{json} is not a type"))),
        };
        Ok(Schema { shape, ty })
    }

    fn full_name(&self, name: &str) -> String {
        if name.contains('.') { name.to_owned() } else { format!("{}.{name}", self.namespace) }
    }

    fn by_name(&mut self, name: &str) -> Result<Schema> {
        let (shape, ty) = match name {
            "null" => (Shape::Null, HiveType::Void),
            "boolean" => (Shape::Boolean, HiveType::Boolean),
            "int" => (Shape::Integer, HiveType::Int),
            "long" => (Shape::Integer, HiveType::BigInt),
            "float" => (Shape::Float, HiveType::Float),
            "double" => (Shape::Double, HiveType::Double),
            "bytes" => (Shape::Bytes, HiveType::Binary),
            "string" => (Shape::Bytes, HiveType::String),
            _ => {
                let known = self.named.get(&self.full_name(name)).or_else(|| self.named.get(&format!(".{name}")));
                let known = known.ok_or_else(|| invalid(format!("the type {name} is not defined")))?;
                let (schema, nodes) =
                    known.clone().ok_or_else(|| Error::unsupported(format!("the recursive Avro type {name}")))?;
                self.nodes += nodes;
                return Ok(schema);
            }
        };
        Ok(Schema { shape, ty })
    }

    fn definition(&mut self, kind: &str, json: &Json) -> Result<Schema> {
        let name = json["name"].as_str().ok_or_else(|| invalid(format!("a {kind} has no name")))?;
        let namespace =
            name.rsplit_once('.').map(|it| it.0).or(json["namespace"].as_str()).unwrap_or(&self.namespace).to_owned();
        let (outer, nodes) = (std::mem::replace(&mut self.namespace, namespace), self.nodes);
        let name = self.full_name(name);
        self.named.insert(name.clone(), None);
        let schema = match kind {
            "enum" => Schema { shape: Shape::Enum(strings(&json["symbols"])), ty: HiveType::String },
            "fixed" => {
                let size = number(&json["size"]).ok_or_else(|| invalid(format!("{name} has no size")))?;
                logical(Schema { shape: Shape::Fixed(size as usize), ty: HiveType::Binary }, json)?
            }
            _ => self.record(json)?,
        };
        self.named.insert(name, Some((schema.clone(), self.nodes - nodes)));
        self.namespace = outer;
        Ok(schema)
    }

    fn record(&mut self, json: &Json) -> Result<Schema> {
        let (mut members, mut fields) = (Vec::new(), Vec::new());
        for field in json["fields"].as_array().ok_or_else(|| invalid("a record has no fields".into()))? {
            let name = field["name"].as_str().ok_or_else(|| invalid("a field has no name".into()))?;
            let schema = self.schema(&field["type"])?;
            fields.push(Field {
                comment: field["doc"].as_str().map(str::to_owned),
                ..Field::new(name.to_lowercase(), schema.ty.clone())
            });
            members.push(Member {
                name: name.to_owned(),
                aliases: strings(&field["aliases"]),
                default: field.get("default").cloned(),
                schema,
            });
        }
        Ok(Schema { shape: Shape::Record(members), ty: HiveType::Struct(fields) })
    }
}

/// Applies `logicalType`. As Avro prescribes, one that is unknown is ignored.
fn logical(Schema { shape, ty }: Schema, json: &Json) -> Result<Schema> {
    let length = |limit: u64| {
        let length = number(&json["maxLength"]).filter(|length| (1..=limit).contains(length));
        length.map(|length| length as u32).ok_or_else(|| invalid(format!("{json} needs a maxLength from 1 to {limit}")))
    };
    let name = json["logicalType"].as_str().unwrap_or_default().to_ascii_lowercase();
    let ty = match (&name[..], &ty) {
        ("date", HiveType::Int) => HiveType::Date,
        ("char", HiveType::String) => HiveType::Char(length(255)?),
        ("varchar", HiveType::String) => HiveType::Varchar(length(65535)?),
        ("decimal", HiveType::Binary) => {
            match (number(&json["precision"]), json.get("scale").map_or(Some(0), number)) {
                (Some(precision), Some(scale))
                    if scale <= precision && (1..=MAX_PRECISION.into()).contains(&precision) =>
                {
                    HiveType::Decimal(precision as u8, scale as u8)
                }
                _ => return Err(invalid(format!("Invalid precision or scale for decimal type {json}"))),
            }
        }
        (name, HiveType::BigInt) => {
            let unit = match name.trim_start_matches("local-") {
                "timestamp-millis" => 1_000_000,
                "timestamp-micros" => 1000,
                "timestamp-nanos" => 1,
                _ => return Ok(Schema { shape, ty }),
            };
            return Ok(Schema {
                shape: Shape::Timestamp { unit, is_local: name.starts_with("local-") },
                ty: HiveType::Timestamp,
            });
        }
        _ => ty,
    };
    Ok(Schema { shape, ty })
}
