//! Finds and overwrites bytes inside Base64, such as a key in a file that a server returns as a blob.
//!
//! Base64 writes three bytes as four characters, so the same bytes have three spellings, by where they start.

use std::ops::Range;
use std::sync::LazyLock;

use data_encoding::{BASE64_NOPAD, Encoding};

const GROUP_BYTES: usize = 3;
const GROUP_CHARS: usize = 4;
const CHAR_BITS: usize = 6;

/// Reads the standard alphabet and the one for URLs, and a piece that ends anywhere.
static LENIENT: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = BASE64_NOPAD.specification();
    specification.check_trailing_bits = false;
    specification.translate.from.push_str("-_");
    specification.translate.to.push_str("+/");
    specification.encoding().expect("it is a valid encoding")
});

/// The three spellings of some bytes, each without the characters that also depend on their neighbours.
pub fn spellings(bytes: &[u8]) -> [String; GROUP_BYTES] {
    std::array::from_fn(|offset| {
        let shifted = [&vec![0; offset], bytes].concat();
        let start = (offset * 8).div_ceil(CHAR_BITS);
        let end = shifted.len() * 8 / CHAR_BITS;
        let encoded = BASE64_NOPAD.encode(&shifted);
        encoded.get(start..end).unwrap_or_default().to_owned()
    })
}

/// Writes `placeholder` over the ranges that `find` gives in the decoded bytes. `None` if it gives none.
///
/// `run` has only characters of Base64. It keeps its length, so it stays valid, and so do the offsets in a binary
/// file. It may start with text that is no part of the encoding, as a URL's path does.
pub fn overwrite(
    run: &str,
    placeholder: &str,
    find: impl Fn(&[u8]) -> Vec<Range<usize>>,
) -> Option<String> {
    (0..GROUP_CHARS).find_map(|start| {
        let mut decoded = decode(run.get(start..)?)?;
        let ranges = find(&decoded);
        if ranges.is_empty() {
            return None;
        }
        for range in ranges {
            let secret = &mut decoded[range];
            secret.fill(b'*');
            if let Some(head) = secret.get_mut(..placeholder.len()) {
                head.copy_from_slice(placeholder.as_bytes());
            }
        }
        let encoded = BASE64_NOPAD.encode(&decoded);
        let mut masked = String::from(&run[..start]);
        masked.extend(
            run[start..]
                .chars()
                .zip(encoded.chars())
                .map(in_own_alphabet),
        );
        masked.push_str(&run[masked.len()..]);
        Some(masked)
    })
}

/// A last character that stands alone holds no whole byte, and is left out.
fn decode(piece: &str) -> Option<Vec<u8>> {
    let spare = usize::from(piece.len() % GROUP_CHARS == 1);
    LENIENT
        .decode(&piece.as_bytes()[..piece.len() - spare])
        .ok()
}

/// Keeps the two characters in which the alphabet for URLs differs.
fn in_own_alphabet(old_and_new: (char, char)) -> char {
    match old_and_new {
        ('-', '+') => '-',
        ('_', '/') => '_',
        (_, new) => new,
    }
}

#[cfg(test)]
mod tests {
    use data_encoding::BASE64URL_NOPAD;

    use super::*;

    const SECRET: &[u8] = b"open?sesame";

    fn find(bytes: &[u8]) -> Vec<Range<usize>> {
        let start = bytes.windows(SECRET.len()).position(|it| it == SECRET);
        Vec::from_iter(start.map(|start| start..start + SECRET.len()))
    }

    #[test]
    fn bytes_are_overwritten_at_every_offset_and_the_rest_stays() {
        for encoding in [BASE64_NOPAD, BASE64URL_NOPAD] {
            for (lead, trail) in (0..6).flat_map(|lead| (0..6).map(move |trail| (lead, trail))) {
                let file = |middle: &[u8]| {
                    encoding.encode(&[&[0xfb; 6][..lead], middle, &[0xff; 6][..trail]].concat())
                };
                for prefix in ["", "n", "v/", "to/"] {
                    let masked = overwrite(&format!("{prefix}{}", file(SECRET)), "[secret]", find);
                    assert_eq!(masked, Some(format!("{prefix}{}", file(b"[secret]***"))));
                }
            }
        }
    }

    #[test]
    fn every_offset_has_one_of_the_spellings() {
        for lead in 0..6 {
            let encoded = BASE64_NOPAD.encode(&[&[0xfb; 6][..lead], SECRET, b"\xff"].concat());
            assert!(encoded.contains(&spellings(SECRET)[lead % 3]));
        }
    }
}
