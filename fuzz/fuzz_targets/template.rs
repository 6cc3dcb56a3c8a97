#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| chartlint::fuzz::template(bytes));
