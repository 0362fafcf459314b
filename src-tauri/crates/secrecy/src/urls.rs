//! The secrets in a URL's user part, path and query. URLs are not parsed, since they may hold `{port}`.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex_lite::Regex;

use crate::scan::Found;
use crate::{names, pattern, shapes};

/// Stands for a key in the path of a URL that is shown.
pub const HIDDEN: &str = "[secret]";

static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([A-Za-z][\w+]*)://([^\s"'\\]+)"#));
/// People leave an `@` or a `/` in a password unescaped, so it runs to the last `@` that does not start a path's segment.
static USER_PART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([^:/?#]*)(?::([^?]*[^/?]|[^/@]*))?@"));
static HOST_AND_PORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\[|[^:/@]*:(?:\d+|\{port\})[/?#])"));
static SEGMENT: LazyLock<Regex> = LazyLock::new(|| pattern("/([^/]+)"));
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| pattern("[?&#;](?:([^=&#;]*)=)?([^&#;]+)"));
/// A key that is made of words still has a long number in it.
static LONG_WITH_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w-]{8,}\d{6}[\w-]*$"));

pub fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for url in URL.captures_iter(text) {
        let Some(rest) = url.get(2) else { continue };
        let has_files = matches!(&url[1], "file" | "sqlite") || url[1].starts_with("git");
        found.extend(after_scheme(rest.as_str(), has_files).into_iter().map(
            |Found { name, range }| Found {
                name,
                range: rest.start() + range.start..rest.start() + range.end,
            },
        ));
    }
    found
}

/// Where the host starts, and the secret before it.
fn user_part(url: &str) -> (usize, Option<Found>) {
    let Some(part) = USER_PART
        .captures(url)
        .filter(|_| !HOST_AND_PORT.is_match(url))
    else {
        return (0, None);
    };
    let password = part.get(2).filter(|password| !password.is_empty());
    let user = part.get(1).filter(|user| shapes::is_token(user.as_str()));
    let secret = match (user, password) {
        (Some(user), Some(password)) => Some(Found {
            name: "login".into(),
            range: user.start()..password.end(),
        }),
        (Some(user), None) => Some(Found {
            name: "key".into(),
            range: user.range(),
        }),
        (None, password) => password.map(|password| Found {
            name: "password".into(),
            range: password.range(),
        }),
    };
    (part[0].len(), secret)
}

fn after_scheme(url: &str, has_files: bool) -> Vec<Found> {
    let (host, login) = user_part(url);
    let query = url[host..]
        .find(['?', '#'])
        .map_or(url.len(), |at| host + at);
    let mut found = Vec::from_iter(login);
    if !has_files {
        found.extend(in_path(&url[host..query], host));
    }
    for parameter in PARAMETER.captures_iter(&url[query..]) {
        let Some(value) = parameter.get(2) else {
            continue;
        };
        let name = parameter.get(1).map_or("", |name| name.as_str());
        let is_commit = has_files && name.is_empty();
        if !is_commit && is_secret_parameter(name, value.as_str()) {
            found.push(Found {
                name: name.into(),
                range: query + value.start()..query + value.end(),
            });
        }
    }
    found
}

fn is_secret_parameter(name: &str, value: &str) -> bool {
    let decoded = percent_decode_str(value).decode_utf8_lossy();
    // One that holds a further query is not searched, so that no input can nest without end.
    match decoded.contains(['?', '#']) && decoded.contains("://") {
        true => names::marks_as_secret(name, &decoded) || decoded.contains(['=', '@']),
        false => crate::is_secret(name, &decoded),
    }
}

/// `offset` is where `path` starts in its URL.
fn in_path(path: &str, offset: usize) -> Vec<Found> {
    let mut found = Vec::new();
    let mut before = "";
    for segment in SEGMENT
        .captures_iter(path)
        .filter_map(|segment| segment.get(1))
    {
        let text = segment.as_str();
        let is_named = text.len() >= 8 && before != "auth" && names::marks_as_secret(before, text);
        if is_named || shapes::is_token(text) || LONG_WITH_NUMBER.is_match(text) {
            found.push(Found {
                name: "key".into(),
                range: offset + segment.start()..offset + segment.end(),
            });
        }
        before = if text.len() <= 12 { text } else { "" };
    }
    found
}

/// A web address's user name and password, as HTTP clients send them in a header.
pub fn basic_credentials(url: &str) -> Option<String> {
    let rest = url
        .strip_prefix("https://")
        .or(url.strip_prefix("http://"))?;
    let (host, Some(_)) = user_part(rest) else {
        return None;
    };
    let mut login: Vec<u8> = percent_decode_str(&rest[..host - 1]).collect();
    if !login.contains(&b':') {
        login.push(b':');
    }
    Some(data_encoding::BASE64.encode(&login))
}

/// A URL that is fit to show: without its user part and its query, and with any key in its path hidden.
pub fn without_secrets(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return HIDDEN.into();
    };
    let rest = &rest[user_part(rest).0..];
    let mut shown = rest.split(['?', '#']).next().unwrap_or_default().to_owned();
    for key in in_path(&shown, 0).into_iter().rev() {
        shown.replace_range(key.range, HIDDEN);
    }
    format!("{scheme}://{shown}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_without_its_keys() {
        for (url, shown) in [
            (
                "http://127.0.0.1:{port}/@me/mcp",
                "http://127.0.0.1:{port}/@me/mcp",
            ),
            (
                "https://example.com/@me/weather-server/v2/sse",
                "https://example.com/@me/weather-server/v2/sse",
            ),
            ("http://[::1]:80/@me", "http://[::1]:80/@me"),
            (
                "https://me:p@ss@example.com/mcp?key=a@b#c",
                "https://example.com/mcp",
            ),
            (
                "https://me:pw@example.com/@me/mcp",
                "https://example.com/@me/mcp",
            ),
            (
                "https://example.com/s/Zk3j9XqL0pW7vB2nR8tY/mcp",
                "https://example.com/s/[secret]/mcp",
            ),
            (
                "https://example.com/3f2504e0-4f89-11d3-9a0c-0305e82c3301",
                "https://example.com/[secret]",
            ),
            (
                "https://example.com/token/opensesame/sse",
                "https://example.com/token/[secret]/sse",
            ),
        ] {
            assert_eq!(without_secrets(url), shown);
        }
    }
}
