//! From a file to its text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Claude Code keeps its history beside its servers, which can make that file this large.
const MAX_BYTES: usize = 64 << 20;

pub fn read_file(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| format!("It cannot be read: {error}."))?;
    text_of(&bytes)
}

pub fn text_of(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > MAX_BYTES {
        return Err(format!(
            "It is larger than the limit of {} MiB.",
            MAX_BYTES >> 20
        ));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err("It is not UTF-8 text. Save it as UTF-8, and try again.".into()),
    }
}
