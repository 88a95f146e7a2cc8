#![no_main]

use std::sync::Arc;

use common::{Environment, HiveType};
use plan::Expr;

// The input is a pattern, a newline, and a text.
libfuzzer_sys::fuzz_target!(|data: &str| {
    let (pattern, text) = data.split_once('\n').unwrap_or((data, "2024-02-29 13:14:15.678"));
    let (pattern, text) = (Expr::string(pattern), Expr::string(text));
    for formatter in ["DATETIME", "SIMPLE"] {
        let mut env = Environment::default();
        Arc::make_mut(&mut env.settings).set("hive.datetime.formatter", formatter).expect("it is one of the choices");
        let calls = [
            ("unix_timestamp", vec![text.clone(), pattern.clone()]),
            ("date_format", vec![text.clone(), pattern.clone()]),
            ("from_unixtime", vec![Expr::bigint(1_700_000_000), pattern.clone()]),
            ("cast_format", vec![Expr::null(HiveType::Timestamp), text.clone(), pattern.clone()]),
        ];
        for (name, args) in calls {
            _ = functions::call(name, args, &env).and_then(|call| functions::constant(&call, &env));
        }
    }
});
