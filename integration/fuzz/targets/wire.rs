#![no_main]

use skep_fuzz::wire::{ARGUMENT, Incoming, Scanner};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let whole = Scanner::new(1 << 20).scan(data).ok().flatten();
    let mut scanner = Scanner::new(1 << 20);
    let piecewise = (0..=data.len()).map(|end| scanner.scan(&data[..end])).find(|found| !matches!(found, Ok(None)));
    assert_eq!(whole, piecewise.and_then(|found| found.ok().flatten()), "how the bytes arrive must not matter");
    if let Some(length) = whole {
        let open = || Incoming::open(&data[..length], 1 << 16);
        _ = open().and_then(|mut message| message.field::<tcli::ExecuteRequest>(ARGUMENT));
        _ = open().and_then(|mut message| message.field::<tcli::TablesRequest>(ARGUMENT));
    }
});
