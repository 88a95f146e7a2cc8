#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The server parses on a thread with a large stack, which the limit on nesting is set for.
    let parse = || _ = (hiveql::split_statements(text), hiveql::parse(text));
    std::thread::scope(|scope| _ = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, parse));
});
