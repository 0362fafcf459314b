//! Finds a buyer's key wherever a client or a model can put it. Missing it would ask for a second
//! payment.

use axum::http::{HeaderMap, header};
use data_encoding::BASE64;
use tollbar_mcp::{Object, json};
use tollbar_tokens::keys;

/// A text with a key's prefix and this many more characters is meant as a key, wherever it stands.
const UNMISTAKABLE_BYTES: usize = 40;
const MAX_TEXT_BYTES: usize = 4096;

/// From a request's headers or its URL's query. Without a key there, whatever stands where one
/// belongs, so that a client which is set up wrongly is told so.
pub fn in_head(headers: &HeaderMap, query: Option<&str>) -> Option<String> {
    let texts = |name| {
        headers
            .get_all(name)
            .into_iter()
            .filter_map(|value| value.to_str().ok())
    };
    let in_authorization =
        || texts(header::AUTHORIZATION).find_map(|text| within(text).or_else(|| in_basic(text)));
    let in_other_header = || {
        let named = headers
            .keys()
            .filter(|name| names_a_key(name.as_str()) && !name.as_str().starts_with("mcp-"));
        named.cloned().flat_map(texts).find_map(within)
    };
    let in_query =
        || url::form_urlencoded::parse(query?.as_bytes()).find_map(|(_, value)| within(&value));
    let in_its_place = || {
        let bearer = texts(header::AUTHORIZATION).filter_map(|text| after_scheme(text, "bearer"));
        let mut sent = bearer
            .chain(texts(header::HeaderName::from_static("x-api-key")))
            .map(keys::tidy);
        sent.find(|text| !matches!(*text, "" | "none" | "None" | "null" | "undefined"))
            .map(String::from)
    };
    in_authorization()
        .or_else(in_other_header)
        .or_else(in_query)
        .or_else(in_its_place)
}

/// Removes the members that carry a key, and returns the first key. `usual` is the member that is
/// meant for one. `is_the_tools` says whether the tool has an argument of that name itself, which
/// gets all that is not a key.
pub fn take(
    members: &mut Object<'_>,
    usual: &str,
    is_the_tools: impl FnOnce() -> bool,
) -> Option<String> {
    let text = members.text(usual).unwrap_or_default();
    let mut key = within(&text);
    let is_sent = members.iter().any(|(name, _)| name == usual);
    if is_sent && (key.is_some() || !is_the_tools()) {
        key =
            key.or_else(|| is_mangled_key(keys::tidy(&text)).then(|| keys::tidy(&text).to_owned()));
        members.remove(usual);
    }

    if let Some((name, found)) = misplaced(members) {
        members.remove(&name);
        key.get_or_insert(found);
    }
    key
}

/// A key in a member of another name, and that name.
fn misplaced(members: &Object<'_>) -> Option<(String, String)> {
    let candidates = members
        .iter()
        .filter(|(name, raw)| raw.len() <= MAX_TEXT_BYTES && names_a_key(name));
    let mut keys =
        candidates.filter_map(|(name, raw)| Some((name.to_owned(), within(&json::unquote(raw)?)?)));
    keys.find(|(_, key)| key.len() >= UNMISTAKABLE_BYTES)
}

/// The key in a text, whatever stands around it and in whichever case it was typed.
fn within(text: &str) -> Option<String> {
    let mut text = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_ascii_lowercase();
    let mut starts = text.match_indices("tb_").map(|(at, _)| at);
    let start = starts.find(|at| keys::claimed_mode(&text[*at..]).is_some())?;
    text.drain(..start);
    let end = text
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(text.len());
    text.truncate(end);
    Some(text)
}

/// Clients send a URL's user name and password this way.
fn in_basic(authorization: &str) -> Option<String> {
    let decoded = BASE64
        .decode(after_scheme(authorization, "basic")?.as_bytes())
        .ok()?;
    within(&String::from_utf8_lossy(&decoded))
}

fn after_scheme<'a>(authorization: &'a str, wanted: &str) -> Option<&'a str> {
    let (scheme, rest) = authorization.split_once(' ')?;
    scheme.eq_ignore_ascii_case(wanted).then_some(rest.trim())
}

/// As `X-Payment-Key`, `paymentKey` and `access_token` do.
fn names_a_key(name: &str) -> bool {
    let has = |word: &str| {
        name.as_bytes()
            .windows(word.len())
            .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    };
    name.len() <= 64 && (has("key") || has("token") || has("auth")) && !has("idempotency")
}

/// A key that has lost its prefix is a long run of letters and digits. Models also fill the
/// argument with `none`, `N/A` or `your_key_here`, which are plainly no key.
fn is_mangled_key(text: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric());
    text.len() <= MAX_TEXT_BYTES
        && runs.any(|run| run.len() >= 24 && run.contains(|c: char| c.is_ascii_digit()))
}

/// The key in one of the two usual headers, exactly as it was sent.
pub fn in_headers(headers: &HeaderMap) -> Option<&str> {
    let text = |name| super::header_text(headers, name);
    let bearer = text("authorization")
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    [bearer.map(|(_, key)| key), text("x-api-key")]
        .into_iter()
        .flatten()
        .find(|key| !key.is_empty())
}
