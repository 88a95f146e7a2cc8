//! Random keys for the property tests: many types, NULLs, duplicates, and ranges that shift between batches.

use common::{Batch, HiveType, Value};
use rand::prelude::*;

pub fn batches(seed: u64) -> (Vec<HiveType>, Vec<Batch>) {
    let mut random = StdRng::seed_from_u64(seed);
    let choices = [
        HiveType::Boolean,
        HiveType::Int,
        HiveType::BigInt,
        HiveType::Double,
        HiveType::Decimal(30, 2),
        HiveType::String,
        HiveType::array(HiveType::Int),
    ];
    let types: Vec<_> = (0..random.random_range(1..=3)).map(|_| choices.choose(&mut random).unwrap().clone()).collect();
    let batch = |_| {
        let rows = random.random_range(1..120);
        let column = |ty: &HiveType| {
            let step = *[1, 1, 1, 37, 1 << 20, i64::MAX / 9].choose(&mut random).unwrap();
            let nulls = *[0.0, 0.0, 0.2].choose(&mut random).unwrap();
            let mut next = || (!random.random_bool(nulls)).then(|| random.random_range(-9..=9) * step);
            let values: Vec<_> = (0..rows).map(|_| next().map_or(Value::Null, |number| value(ty, number))).collect();
            Value::to_array(ty, &values.iter().collect::<Vec<_>>())
        };
        Batch::new(types.iter().map(column).collect(), rows)
    };
    let batches = (0..5).map(batch).collect();
    (types, batches)
}

fn value(ty: &HiveType, number: i64) -> Value {
    match ty {
        HiveType::Boolean => Value::Boolean(number > 0),
        HiveType::Double => Value::Float(number as f64 / 4.0),
        HiveType::Decimal(..) => Value::Wide(i128::from(number) * 1000),
        HiveType::String => Value::Text(format!("k{number}").repeat(number.rem_euclid(4) as usize)),
        HiveType::Array(_) => Value::List(vec![Value::Int(number % 3); number.rem_euclid(2) as usize]),
        _ => Value::Int(number),
    }
}

pub fn rows(batch: &Batch) -> Vec<Vec<Value>> {
    (0..batch.rows).map(|row| batch.columns.iter().map(|column| Value::from_array(column, row)).collect()).collect()
}
