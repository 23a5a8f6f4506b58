//! Fuzzes the parser that `GEMFALL_PARSER` names. One program serves all, since each takes long to link.

#![no_main]

use std::sync::LazyLock;

static PARSE: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("GEMFALL_PARSER").unwrap_or_default();
    gemfall::fuzz::parser(&name).expect("set GEMFALL_PARSER as .ci/fuzz/run does")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSE(bytes));
