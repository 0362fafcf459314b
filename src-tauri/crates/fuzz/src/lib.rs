//! What must hold for any input to the parsers that Tollbar has of its own. Each check panics if it does not.
//!
//! `inputs` has a folder for each: where the fuzzer starts, and what it has found.

mod messages;
mod payments;
mod prices;

pub fn check_of(parser: &str) -> fn(&[u8]) {
    match parser {
        "envelope" => messages::envelope,
        "framing" => messages::framing,
        "tokens" => payments::tokens,
        "webhooks" => payments::webhooks,
        "credentials" => payments::credentials,
        "amounts" => prices::amounts,
        "rules" => prices::rules,
        _ => panic!("there is no parser named {parser}"),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn every_kept_input_passes_its_check() {
        let entries = |folder| {
            fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
        };
        let mut checked = 0;
        for folder in entries(concat!(env!("CARGO_MANIFEST_DIR"), "/inputs").into()) {
            let check = super::check_of(folder.file_name().unwrap().to_str().unwrap());
            for input in entries(folder) {
                println!("{}", input.display());
                check(&fs::read(input).unwrap());
                checked += 1;
            }
        }
        assert!(checked >= 7);
    }
}
