//! The `_metadata` file of an export, in Hive's own form, so that either server can import what the other exports.
//!
//! It is a JSON object whose `table` and `partitions` are strings of Thrift's JSON protocol. There a struct is an
//! object keyed by field number, and each value is wrapped in an object that names its type: `{"1":{"str":"sales"}}`.

use std::sync::Arc;

use common::Field;
use common::catalog::{Bucketing, Partition, Properties, Skew, SortColumn, Storage, Table, TableKind};
use serde_json::{Value, json};

pub const FILE_NAME: &str = "_metadata";

pub fn encode(table: &Table, partitions: &[Partition]) -> String {
    let kind = if table.kind == TableKind::External { "EXTERNAL_TABLE" } else { "MANAGED_TABLE" };
    let encoded = json!({
        "1": {"str": table.name}, "2": {"str": table.database}, "3": {"str": table.owner},
        "4": {"i32": table.created}, "5": {"i32": 0}, "6": {"i32": 0}, "7": storage(&table.storage),
        "8": fields(&table.partition_columns), "9": map(&table.properties), "12": {"str": kind},
    });
    let partition = |it: &Partition| {
        json!({
            "1": strings(&it.values), "2": {"str": table.database}, "3": {"str": table.name},
            "4": {"i32": it.created}, "5": {"i32": 0}, "6": storage(&it.storage), "7": map(&it.properties),
        })
        .to_string()
    };
    json!({"version": "0.2", "table": encoded.to_string(), "partitions": partitions.iter().map(partition).collect::<Vec<_>>()}).to_string()
}

/// A list is its items' type, their number, and the items.
fn list(ty: &str, items: Vec<Value>) -> Value {
    let list = [vec![json!(ty), json!(items.len())], items].concat();
    json!({"lst": list})
}

fn strings(values: &[String]) -> Value {
    list("str", values.iter().map(|value| json!(value)).collect())
}

fn map(properties: &Properties) -> Value {
    json!({"map": ["str", "str", properties.len(), properties]})
}

fn fields(fields: &[Field]) -> Value {
    let field = |it: &Field| {
        let mut encoded = json!({"1": {"str": it.name}, "2": {"str": it.ty.to_string()}});
        it.comment.iter().for_each(|comment| encoded["3"] = json!({"str": comment}));
        encoded
    };
    list("rec", fields.iter().map(field).collect())
}

fn storage(it: &Storage) -> Value {
    let (bucketing, skew) = (it.bucketing.as_ref(), it.skew.as_ref());
    let order = |sort: &SortColumn| json!({"1": {"str": sort.name}, "2": {"i32": i32::from(!sort.descending)}});
    let skewed_values = skew.iter().flat_map(|skew| &skew.values).map(|values| strings(values)["lst"].take());
    json!({"rec": {
        "1": fields(&it.columns), "2": {"str": it.location}, "3": {"str": it.input_format},
        "4": {"str": it.output_format}, "5": {"tf": 0}, "6": {"i32": bucketing.map_or(-1, |it| i64::from(it.buckets))},
        "7": {"rec": {"2": {"str": it.serde}, "3": map(&it.serde_properties)}},
        "8": strings(bucketing.map_or(&[], |it| &it.columns)),
        "9": list("rec", bucketing.iter().flat_map(|it| &it.sorted_by).map(order).collect()),
        "10": map(&Properties::new()),
        "11": {"rec": {
            "1": strings(skew.map_or(&[], |it| &it.columns)), "2": list("lst", skewed_values.collect()),
            "3": {"map": ["lst", "str", 0, {}]},
        }},
        "12": {"tf": i32::from(skew.is_some_and(|it| it.stored_as_directories))},
    }})
}

/// The exported table's name, shape and properties, and its partitions; `None` if the text is not such a file.
pub fn decode(text: &str) -> Option<(Table, Vec<Partition>)> {
    let file: Value = serde_json::from_str(text).ok()?;
    let inner = |text: &Value| serde_json::from_str::<Value>(text.as_str()?).ok();
    let encoded = inner(&file["table"])?;
    let table = Table {
        name: read_text(&encoded["1"])?,
        storage: read_storage(&encoded["7"]["rec"])?,
        partition_columns: read_fields(&encoded["8"])?,
        properties: read_map(&encoded["9"]),
        ..Table::default()
    };
    let partition = |text: &Value| {
        let encoded = inner(text)?;
        let values = Some(read_strings(&encoded["1"]["lst"])).filter(|it| it.len() == table.partition_columns.len())?;
        Some(Partition { values, storage: Arc::new(read_storage(&encoded["6"]["rec"])?), ..Partition::default() })
    };
    let partitions = file["partitions"].as_array().into_iter().flatten().map(partition).collect::<Option<_>>()?;
    Some((table, partitions))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten().skip(2)
}

fn read_text(value: &Value) -> Option<String> {
    value["str"].as_str().map(str::to_owned)
}

fn read_strings(list: &Value) -> Vec<String> {
    items(list).filter_map(Value::as_str).map(str::to_owned).collect()
}

fn read_map(value: &Value) -> Properties {
    serde_json::from_value(value["map"][3].clone()).unwrap_or_default()
}

fn read_fields(value: &Value) -> Option<Vec<Field>> {
    let field = |it: &Value| {
        let ty = hiveql::parse_type(&read_text(&it["2"])?).ok()?;
        Some(Field { name: read_text(&it["1"])?.to_lowercase(), ty, comment: read_text(&it["3"]) })
    };
    items(&value["lst"]).map(field).collect()
}

fn read_storage(it: &Value) -> Option<Storage> {
    let order = |it: &Value| Some(SortColumn { name: read_text(&it["1"])?, descending: it["2"]["i32"] == 0 });
    let bucketing = Bucketing {
        columns: read_strings(&it["8"]["lst"]),
        buckets: it["6"]["i32"].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(0),
        sorted_by: items(&it["9"]["lst"]).map(order).collect::<Option<_>>()?,
    };
    let skew = Skew {
        columns: read_strings(&it["11"]["rec"]["1"]["lst"]),
        values: items(&it["11"]["rec"]["2"]["lst"]).map(read_strings).collect(),
        stored_as_directories: it["12"]["tf"] == 1,
    };
    Some(Storage {
        location: String::new(),
        columns: read_fields(&it["1"])?,
        input_format: read_text(&it["3"])?,
        output_format: read_text(&it["4"])?,
        serde: read_text(&it["7"]["rec"]["2"])?,
        serde_properties: read_map(&it["7"]["rec"]["3"]),
        bucketing: Some(bucketing).filter(|it| it.buckets > 0 && !it.columns.is_empty()),
        skew: Some(skew).filter(|it| !it.columns.is_empty()),
    })
}
