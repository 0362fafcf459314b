//! The fuzzer's entry. `PARSER` names the folder of `inputs` that it starts from.

#![no_main]

use std::sync::LazyLock;

static CHECK: LazyLock<fn(&[u8])> =
    LazyLock::new(|| tollbar_fuzz::check_of(&std::env::var("PARSER").unwrap()));

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHECK(input));
