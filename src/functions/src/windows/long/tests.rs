use std::sync::Arc;

use arrow::array::Int32Array;
use common::{Batch, Environment, HiveType, Value};
use itertools::{Itertools, iproduct};
use plan::FrameBound::*;
use plan::{ColumnIds, Expr, Frame, SortKey, WindowFunction, Windowing};
use rand::prelude::*;

use crate::{WindowEvaluator, window};

const ROWS: usize = 45;

/// Slices give what the whole partition gives, and both give each frame the rows that its definition says.
#[test]
fn every_frame_holds_the_right_rows_in_memory_and_in_slices() {
    let (mut random, env, mut ids) = (StdRng::seed_from_u64(11), Environment::default(), ColumnIds::default());
    let [key, value] = ["key", "value"].map(|name| ids.column(name, HiveType::Int));
    let starts = [UnboundedPreceding, Preceding(9), CurrentRow, Following(2)];
    let ends = [Preceding(3), CurrentRow, Following(12), UnboundedFollowing];
    for (range, start, end) in iproduct!([false, true], starts, ends) {
        let mut number = |limit| Some(random.random_range(0..limit)).filter(|_| random.random_bool(0.8));
        let keys = (0..ROWS).map(|_| number(25)).sorted().collect_vec();
        let values = (0..ROWS).map(|_| number(100)).collect_vec();
        let batch = Batch::new([&keys, &values].map(|it| Arc::new(Int32Array::from(it.clone())) as _).to_vec(), ROWS);
        let x = || vec![value.expr()];
        let calls = [
            ("collect_list", x()),
            ("sum", x()),
            ("min", x()),
            ("first_value", x()),
            ("last_value", vec![value.expr(), Expr::boolean(true)]),
            ("lead", vec![value.expr(), Expr::int(9), key.expr()]),
            ("dense_rank", vec![]),
            ("cume_dist", vec![]),
            ("ntile", vec![Expr::int(4)]),
        ];
        let functions = calls.map(|(name, args)| {
            let (args, ty) = window(name, args, &env).unwrap();
            let (column, frame) = (ids.column(name, ty), Frame { range, start, end });
            WindowFunction { column, name: name.into(), args, distinct: false, ignore_nulls: false, frame }
        });
        let order_by = vec![SortKey { expr: key.expr(), descending: false, nulls_first: true }];
        let windowing = Windowing { partition_by: vec![], order_by, functions: functions.to_vec() };
        let evaluator = WindowEvaluator::new(&windowing, &[key.id, value.id], &env).unwrap();

        let whole = evaluator.evaluate(&batch, &[0]).unwrap();
        let read = |rows: std::ops::Range<usize>| Ok(batch.slice(rows.start, rows.len()));
        let slices: Vec<_> = evaluator.evaluate_long(ROWS, &read, 4).unwrap().try_collect().unwrap();
        assert_eq!(Batch::concat(&slices).unwrap().columns[2..], whole, "{range} {start:?} {end:?}");

        for row in 0..ROWS {
            let place = |row: usize| if range { keys[row].map_or(-1000, i128::from) } else { row as i128 };
            let reach = |bound, is_end: bool| {
                let distance = super::super::frames::distance(bound)?;
                // Hive's RANGE leaves out the nearer edge of a frame that lies to one side of the row.
                let inward =
                    if is_end { -i128::from(range && distance < 0) } else { i128::from(range && distance > 0) };
                Some(place(row) + if range && keys[row].is_none() { inward.max(0) } else { distance + inward })
            };
            let (low, high) = (reach(start, false).unwrap_or(i128::MIN), reach(end, true).unwrap_or(i128::MAX));
            let within = |&other: &usize| (low..=high).contains(&place(other));
            let expected = (0..ROWS).filter(within).filter_map(|other| values[other]).map(i64::from).collect_vec();
            let list = Value::List(expected.iter().copied().map(Value::Int).collect());
            let totals = [expected.iter().copied().sum1(), expected.iter().copied().min()];
            let [sum, min] = totals.map(|total| total.map_or(Value::Null, Value::Int));
            let actual = [0, 1, 2].map(|column| Value::from_array(&whole[column], row));
            assert_eq!(actual, [list, sum, min], "row {row} of {range} {start:?} {end:?}");
        }
    }
}
