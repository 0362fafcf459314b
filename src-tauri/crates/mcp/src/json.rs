//! Work on JSON text that must not go through a value tree.

use std::borrow::Cow;

use serde::Deserialize;

use crate::MAX_DEPTH;

/// The length of an escape such as `\u00e9`.
const ESCAPE_BYTES: usize = 6;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the JSON is nested more than {MAX_DEPTH} levels deep")]
pub struct TooDeep;

/// Removes the white space between tokens, checks the depth, and mends half a surrogate pair to U+FFFD. A text that was
/// cut inside an emoji ends in one, and strict parsers refuse the whole message for it.
///
/// If the result parses, it holds no line break. That is what keeps one message from carrying a
/// second one into a server's stdin or a buyer's event stream. Text that was not JSON stays so.
pub fn compact(text: &str) -> Result<Cow<'_, str>, TooDeep> {
    let bytes = text.as_bytes();
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
    let is_bare = |at: usize| {
        bytes
            .get(at)
            .is_some_and(|byte| !b"{}[]:,\"".contains(byte))
    };
    let mut at = 0;
    let mut depth = 0usize;
    let mut compacted = String::new();
    let mut copied = 0;
    let mut halves = Vec::new();
    while let Some(byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => at = end_of_string(bytes, at, &mut halves),
            b'{' | b'[' if depth == MAX_DEPTH => return Err(TooDeep),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ if is_space(byte) => {
                at += bytes[at..].iter().take_while(|byte| is_space(byte)).count();
                compacted.push_str(&text[copied..start]);
                copied = at;
                // `1 2` must not become `12`.
                if start > 0 && is_bare(start - 1) && is_bare(at) {
                    compacted.push(' ');
                }
            }
            _ => {}
        }
    }
    if !halves.is_empty() {
        let mut mended = text.to_owned();
        for at in halves {
            mended.replace_range(at..at + ESCAPE_BYTES, "\\ufffd");
        }
        return Ok(compact(&mended)?.into_owned().into());
    }
    Ok(if compacted.is_empty() {
        Cow::Borrowed(&text[copied..])
    } else {
        Cow::Owned(compacted + &text[copied..])
    })
}

/// `at` is just past the opening quote. The places of escapes that are half a surrogate pair are added to `halves`.
fn end_of_string(bytes: &[u8], mut at: usize, halves: &mut Vec<usize>) -> usize {
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        at += found;
        if bytes[at] == b'"' {
            return at + 1;
        }
        at += match surrogate_at(bytes, at) {
            None => 2,
            Some(0xd800..0xdc00)
                if matches!(surrogate_at(bytes, at + ESCAPE_BYTES), Some(0xdc00..)) =>
            {
                2 * ESCAPE_BYTES
            }
            Some(_) => {
                halves.push(at);
                ESCAPE_BYTES
            }
        };
    }
    bytes.len()
}

fn surrogate_at(bytes: &[u8], at: usize) -> Option<u16> {
    let [b'\\', b'u', digits @ ..] = bytes.get(at..at + ESCAPE_BYTES)? else {
        return None;
    };
    let unit = u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    (0xd800..0xe000).contains(&unit).then_some(unit)
}

/// Offers the text of each string and number to `rewrite`, and of each key that is data and no field's name. What that
/// returns takes its place as a string, and everything else stays as it was written.
pub fn rewrite_texts(raw: &str, mut rewrite: impl FnMut(&str) -> Option<String>) -> String {
    let bytes = raw.as_bytes();
    let is_in_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-');
    let mut rewritten = String::with_capacity(raw.len());
    let mut at = 0;
    let mut copied = 0;
    while let Some(byte) = bytes.get(at) {
        let start = at;
        at += 1;
        let text = match byte {
            b'"' => {
                at = end_of_string(bytes, at, &mut Vec::new());
                let is_key = bytes.get(at) == Some(&b':');
                unquote(&raw[start..at]).filter(|text| !(is_key && is_field_name(text)))
            }
            b'-' | b'0'..=b'9' => {
                at += bytes[at..].iter().take_while(is_in_number).count();
                Some(raw[start..at].into())
            }
            _ => None,
        };
        if let Some(text) = text.and_then(|text| rewrite(&text)) {
            rewritten.push_str(&raw[copied..start]);
            rewritten.push_str(&quote(&text));
            copied = at;
        }
    }
    rewritten + &raw[copied..]
}

fn is_field_name(key: &str) -> bool {
    key.len() <= 20
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serializes")
}

/// The text of a JSON string, or `None` for any other value.
pub fn unquote(raw: &str) -> Option<Cow<'_, str>> {
    serde_json::from_str::<Text>(raw).ok().map(|text| text.0)
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// The elements of a JSON array, or `None` for any other value.
pub fn elements(raw: &str) -> Option<Vec<&str>> {
    let elements: Vec<&serde_json::value::RawValue> = serde_json::from_str(raw).ok()?;
    Some(elements.into_iter().map(|element| element.get()).collect())
}

/// Reads an object of any size in pieces and keeps only its top level, with nested values emptied.
/// It finds whose reply a message was when the message itself cannot be held or parsed.
#[derive(Default)]
pub struct Outline {
    kept: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Outline {
    const MAX_BYTES: usize = 1024;

    pub fn feed(&mut self, mut bytes: &[u8]) {
        loop {
            if self.in_string && self.depth > 1 && !self.escaped {
                bytes = &bytes[memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len())..];
            }
            let Some((&byte, rest)) = bytes.split_first() else {
                return;
            };
            bytes = rest;
            let depth_before = self.depth;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' if self.depth > 0 => self.in_string = !self.in_string,
                b'{' | b'[' if !self.in_string => self.depth += 1,
                b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            let on_top_level = depth_before.min(self.depth) <= 1 && depth_before + self.depth > 0;
            if on_top_level && self.kept.len() < Outline::MAX_BYTES {
                self.kept.push(byte);
            }
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.kept)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = "[a\"\\\\ \n\r{}\\[\\],:é]{0,8}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i64>().prop_map(Value::from),
            text.prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 24, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    #[test]
    fn depth_is_limited_to_128() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(compact(&nested(128)).is_ok());
        assert_eq!(compact(&nested(129)), Err(TooDeep));
        assert!(compact(&quote(&nested(129))).is_ok());
    }

    #[test]
    fn half_a_surrogate_pair_is_mended_and_a_whole_one_is_kept() {
        let cut = r#"{"a\uDC00": "\ud83d\ude00 \ud83d\ud83d\ude00 \\ud83d \ud83d"}"#;
        assert_eq!(
            compact(cut).unwrap(),
            r#"{"a\ufffd":"\ud83d\ude00 \ufffd\ud83d\ude00 \\ud83d \ufffd"}"#
        );
    }

    #[test]
    fn rewriting_touches_only_the_texts_that_change() {
        let rewrite = |text: &str| text.contains("77").then(|| text.replace("77", "\""));
        let raw = r#"{"77":["\u00e9\n77",1.10,-177,true,"\u00e9"]}"#;
        assert_eq!(
            rewrite_texts(raw, rewrite),
            r#"{"\"":["é\n\"",1.10,"-1\"",true,"\u00e9"]}"#
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), ..ProptestConfig::default() })]

        #[test]
        fn compacting_removes_only_the_space_between_tokens(value in any_json()) {
            let pretty = format!(" {}\r", serde_json::to_string_pretty(&value).unwrap().replace('\n', "\r\n\t"));
            prop_assert_eq!(compact(&pretty).unwrap(), value.to_string());
        }

        #[test]
        fn compacting_neither_mends_nor_breaks(text in "[\\[\\]1 ,\"\n\\\\-]{0,7}") {
            let read = |text: &str| serde_json::from_str::<Value>(text).ok();
            prop_assert_eq!(read(&compact(&text).unwrap()), read(&text));
        }

        #[test]
        fn an_outline_keeps_the_id_however_the_text_is_cut(value in any_json(), piece in 1..9usize) {
            let text = format!(r#"ready "{{"result":{},"id":7}}"#, json!({ "id": 1, "value": value }));
            let mut outline = Outline::default();
            text.as_bytes().chunks(piece).for_each(|bytes| outline.feed(bytes));
            prop_assert_eq!(outline.text(), r#"{"result":{},"id":7}"#);
        }
    }
}
