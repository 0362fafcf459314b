//! A JSON object whose values stay raw text.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use sonic_rs::LazyValue;

use crate::json::{self, Text};

/// Sorting the keys of a request that is nothing but keys would hold up every other call.
const MAX_MEMBERS: usize = 100_000;

/// Members in their original order. No key stands twice, however it was spelled, because parsers
/// disagree about which of two would count.
#[derive(Clone, Debug, Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct NotAnObject {
    reason: String,
    /// As far as it was read.
    pub is_json: bool,
}

impl<'a> Object<'a> {
    pub fn parse(raw: &'a str) -> Result<Object<'a>, NotAnObject> {
        sonic_rs::from_str(raw).map_err(|error| NotAnObject {
            is_json: error.is_unmatched_type(),
            // The lines after the first quote the text, which may hold a key.
            reason: format!(
                "{:.200}",
                error.to_string().lines().next().unwrap_or_default()
            ),
        })
    }

    /// A member's raw JSON. A `null` counts as absent.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter()
            .find(|(name, raw)| *name == key && *raw != "null")
            .map(|(_, raw)| raw)
    }

    pub fn text(&self, key: &str) -> Option<Cow<'_, str>> {
        json::unquote(self.get(key)?)
    }

    /// The member as an object: empty when absent, an error when it is something else. PHP and Lua write an empty
    /// object as `[]`.
    pub fn object(&self, key: &str) -> Result<Object<'_>, NotAnObject> {
        self.get(key)
            .filter(|raw| *raw != "[]")
            .map_or(Ok(Object::default()), Object::parse)
    }

    pub fn remove(&mut self, key: &str) -> Option<Cow<'a, str>> {
        let at = self.0.iter().position(|(name, _)| name == key)?;
        Some(self.0.remove(at).1)
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(key, _)| keep(key));
    }

    /// `raw` must be one JSON value.
    pub fn set(&mut self, key: &'a str, raw: impl Into<Cow<'a, str>>) {
        match self.0.iter_mut().find(|(name, _)| name == key) {
            Some((_, value)) => *value = raw.into(),
            None => self.0.push((key.into(), raw.into())),
        }
    }

    pub fn with(mut self, key: &'a str, raw: impl Into<Cow<'a, str>>) -> Object<'a> {
        self.set(key, raw);
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, raw)| (&**key, &**raw))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_json(&self) -> String {
        let mut out = String::with_capacity(
            self.iter()
                .map(|(key, raw)| key.len() + raw.len() + 4)
                .sum::<usize>()
                + 2,
        );
        out.push('{');
        for (index, (key, raw)) in self.iter().enumerate() {
            out.extend([
                if index == 0 { "" } else { "," },
                &json::quote(key),
                ":",
                raw,
            ]);
        }
        out.push('}');
        out
    }
}

/// For many members, where `set` would search them all for each. The keys must differ.
impl<'a, V: Into<Cow<'a, str>>> FromIterator<(&'a str, V)> for Object<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a str, V)>>(members: I) -> Object<'a> {
        Object(
            members
                .into_iter()
                .map(|(key, raw)| (key.into(), raw.into()))
                .collect(),
        )
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members)
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object<'de>, A::Error> {
        let mut members = Vec::new();
        while let Some((Text(key), raw)) = map.next_entry::<Text, LazyValue>()? {
            if members.len() == MAX_MEMBERS {
                return Err(de::Error::custom(format_args!(
                    "an object has more than {MAX_MEMBERS} keys"
                )));
            }
            members.push((key, raw.as_raw_cow()));
        }
        let mut keys: Vec<&str> = members.iter().map(|(key, _)| &**key).collect();
        keys.sort_unstable();
        match keys.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(de::Error::custom(format_args!(
                "the key \"{:.64}\" stands twice",
                pair[0]
            ))),
            None => Ok(Object(members)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_order_survive() {
        let raw = r#"{"z":123456789012345678901234567890,"a":{"x":1.10},"s":"\u00e9"}"#;
        assert_eq!(Object::parse(raw).unwrap().to_json(), raw);
    }

    #[test]
    fn an_error_quotes_none_of_the_text() {
        assert!(
            !Object::parse(r#"{"key":"secret"!}"#)
                .unwrap_err()
                .to_string()
                .contains("cret")
        );
    }

    #[test]
    fn too_many_keys_are_refused() {
        let members: Vec<_> = (0..=MAX_MEMBERS)
            .map(|key| format!("\"{key}\":0"))
            .collect();
        assert!(Object::parse(&format!("{{{}}}", members[1..].join(","))).is_ok());
        assert!(Object::parse(&format!("{{{}}}", members.join(","))).is_err());
    }

    #[test]
    fn a_repeated_key_is_refused_however_it_is_spelled() {
        let error = Object::parse(r#"{"name":"free","x":1,"n\u0061me":"paid"}"#).unwrap_err();
        assert!(error.to_string().contains("\"name\" stands twice"));
    }
}
