#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((user, password)) = skep_fuzz::wire::sasl::credentials(data) {
        assert!(data.ends_with(format!("\0{user}\0{password}").as_bytes()) && !user.contains('\0'));
    }
});
