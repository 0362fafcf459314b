//! What the name of a variable, an option, a header or a field says about its value.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::{pattern, shapes};

/// The words of `API_KEY`, `--api-key` and `apiKey` alike.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));
/// Some count as endings too, as in `PGPASSWORD` and `APIKEY`.
static SECRET_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?x) (?:key|token|secret|password|passwd|passphrase|passcode|credential|cookie)s?$
        | ^(?:auth|authorization|bearer|creds?|jwt|mnemonic|otp|pass|pat|pin|psk|pw|pwd|salt|sig|signature)$",
    )
});
/// A last word that makes the value a fact about a secret, as in `TOKEN_URL`.
static DESCRIBING_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?x) ^(?:algorithm|audience|budget|column|count|days|dir|directory|domain|email|enabled|endpoint|env|expiry|field
        |file|folder|format|host|issuer|length|limit|location|method|minutes|mode|ms|name|path|port|prefix|provider
        |rate|region|required|scheme|scopes?|score|seconds|size|store|symbol|threshold|timeout|ttl|type|uri|url|user|username|var|version)$",
    )
});
/// A name for something that looks random and unlocks nothing, such as a commit or a wallet's address.
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?x) (?:^|_)(?:ADDRESS|BUCKET|CHANNEL|COMMIT|DATASET|MODEL|REVISION|SHA
        |(?:BUCKET|CHAIN|CHANNEL|DATASET|MODEL|PROJECT|TEAM|WORKSPACE)_NAME|\\w+_(?:ID|UUID|GUID)S?)$",
    )
});
/// Some services call their key an id, as Wolfram Alpha and Unsplash do. Under these names, the value's shape decides.
static ID_THAT_MAY_UNLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?:^|_)(?:ACCESS|API|APP|APPLICATION|CLIENT|LICEN[CS]E|ROLE|WEBHOOK)_(?:UU|GU)?IDS?$")
});
/// A first word that makes the name a switch or a bound, as in `--no-auth`.
const SWITCH_WORDS: [&str; 9] = [
    "allow", "disable", "enable", "max", "min", "no", "require", "skip", "use",
];
/// Before `key`, these name a key that unlocks nothing.
const KINDS_OF_INDEX: [&str; 14] = [
    "content",
    "id",
    "lookup",
    "metadata",
    "name",
    "text",
    "cache",
    "foreign",
    "object",
    "partition",
    "primary",
    "project",
    "sort",
    "space",
];
/// Endings whose words, taken one by one, say nothing.
const SECRET_NAMES: [&str; 4] = ["accesscode", "seedphrase", "sessionid", "sessionstring"];
const NOT_KEYS: [&str; 3] = ["hotkey", "monkey", "turkey"];
/// These choose a way to sign in, or none.
const CHOICES: [&str; 14] = [
    "", "0", "1", "basic", "bearer", "false", "no", "none", "null", "oauth", "off", "on", "true",
    "yes",
];

/// Whether a value under this name is a secret, whatever its shape.
pub fn marks_as_secret(name: &str, value: &str) -> bool {
    let words: Vec<String> = WORD
        .find_iter(name)
        .map(|word| word.as_str().to_lowercase())
        .collect();
    let (Some(first), Some(last)) = (words.first(), words.last()) else {
        return false;
    };
    if CHOICES.contains(&value.trim().to_lowercase().as_str()) {
        return false;
    }
    // Whoever has a webhook's address can post to it.
    if words.iter().any(|word| word == "webhook") && value.starts_with("http") {
        return true;
    }
    if SECRET_NAMES
        .iter()
        .any(|secret| words.concat().ends_with(secret))
    {
        return true;
    }
    // A model's tokens are counted and priced.
    let is_number = value.len() <= 9
        && value
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_count =
        is_number && last != "token" && words.iter().any(|word| word.starts_with("token"));
    let is_key_file = shapes::is_path(value) && !words.iter().any(|word| word.contains("pass"));
    if is_count
        || is_key_file
        || SWITCH_WORDS.contains(&first.as_str())
        || DESCRIBING_WORD.is_match(last)
    {
        return false;
    }
    words.iter().enumerate().any(|(at, word)| {
        let is_index = word == "key" && at > 0 && KINDS_OF_INDEX.contains(&words[at - 1].as_str());
        SECRET_WORD.is_match(word) && !is_index && !NOT_KEYS.contains(&word.as_str())
    })
}

/// Whether the name says that this word, or list of words, identifies something, however random it looks.
pub fn marks_as_identifier(name: &str, value: &str) -> bool {
    let is_words = value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "._-,".contains(c));
    let name = in_capitals(name);
    is_words
        && IDENTIFIER.is_match(&name)
        && !ID_THAT_MAY_UNLOCK.is_match(&name)
        && !value.split(',').any(shapes::is_issued_key)
}

/// `API_KEY` for `--api-key` and `apiKey`.
pub fn in_capitals(name: &str) -> String {
    let words: Vec<String> = WORD
        .find_iter(name)
        .take(6)
        .map(|word| word.as_str().to_uppercase())
        .collect();
    if words.is_empty() {
        "SECRET".into()
    } else {
        words.join("_")
    }
}
