//! Tells a server's secrets from its ordinary settings, by their names and their shapes. It does no I/O.
//!
//! Both mistakes cost something: a secret taken for plain is shown, and a plain value taken for secret is masked in
//! results that buyers paid for. So words, numbers and paths are plain, and what looks random is secret.

mod arguments;
pub mod base64;
mod logins;
mod names;
mod scan;
mod shapes;
mod urls;

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex_lite::Regex;

pub use arguments::{LIFTED_PREFIX, lift_secrets, reference_to, with_values};
pub use urls::{HIDDEN, without_secrets};

/// `user:password`, with nothing around it.
static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w.@-]+:([^\s/@]{6,})$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is a valid pattern")
}

/// The default for a variable, a header or a query parameter.
pub fn is_secret(name: &str, value: &str) -> bool {
    let looks_secret = || shapes::is_password(value) || !scan::find(value).is_empty();
    names::marks_as_secret(name, value)
        || !names::marks_as_identifier(name, value) && looks_secret()
}

/// The secrets inside a text, such as a URL's password or the key in some JSON: as they are written there, and decoded.
pub fn secrets_within(text: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    for found in scan::find(text) {
        let written = &text[found.range];
        secrets.push(written.to_owned());
        secrets.extend(
            percent_decode_str(written)
                .decode_utf8()
                .ok()
                .map(String::from),
        );
        secrets.extend(serde_json::from_str::<String>(&format!("\"{written}\"")).ok());
    }
    let nested = secrets.iter().flat_map(|secret| {
        scan::find(secret)
            .into_iter()
            .map(|found| &secret[found.range])
    });
    let nested: Vec<String> = nested.map(String::from).collect();
    secrets.extend(nested);
    secrets.extend(urls::basic_credentials(text));
    secrets.extend(LOGIN.captures(text).map(|login| login[1].to_owned()));
    secrets.sort();
    secrets.dedup();
    secrets
}

/// The text with [`HIDDEN`] in place of each secret inside it.
pub fn without_secrets_within(text: &str) -> String {
    let mut shown = text.to_owned();
    for found in scan::find(text).into_iter().rev() {
        shown.replace_range(found.range, HIDDEN);
    }
    shown
}

/// Nothing for an ordinary header. For a secret one, its value and the parts of it that may be printed alone.
pub fn secrets_in_header(name: &str, value: &str) -> Vec<String> {
    if !is_secret(name, value) {
        return Vec::new();
    }
    let mut secrets = secrets_within(value);
    if name.eq_ignore_ascii_case("cookie") {
        let cookies = value.split(';').filter_map(|cookie| cookie.split_once('='));
        let sessions = cookies.filter(|(name, _)| name.to_lowercase().contains("sess"));
        secrets.extend(sessions.map(|(_, session)| session.to_owned()));
    } else if let Some((_scheme, token)) = value.split_once(' ') {
        secrets.push(token.trim().into());
    }
    secrets.push(value.into());
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misjudged<'a>(lines: &[&'a str], expected: bool) -> Vec<&'a str> {
        let is_misjudged = |line: &&str| {
            let (name, value) = line.split_once('=').unwrap();
            is_secret(name, value) != expected
        };
        lines.iter().copied().filter(is_misjudged).collect()
    }

    #[test]
    fn a_secrets_name_or_shape_makes_a_variable_secret() {
        let secret = [
            "API_KEY=again",
            "PGPASSWORD=postgres",
            "DB_PASS=letmein",
            "githubPat=abc",
            "Authorization=Basic dTpw",
            "X-Api-Key=abc",
            "API_TOKENS=one,two",
            "PIN=1234",
            "PASSWORD=/my/secret",
            "AWS_SECRET_ACCESS_KEY=/K7MDENG/bPxRfiCYwJalrXUtnFEMI",
            "SLACK_WEBHOOK_URL=https://hooks.example.com/short",
            "A=sk-owners-own-0123456789",
            "A=x7Kp2mQ9",
            "A=0123456789abcdef",
            "A=qzkxwvbnmtrplsdfgh",
            "A=3f2504e0-4f89-11d3-9a0c-0305e82c3301",
            "A=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
            "A=GOPixvUzwImeobPC",
            "A=0al-VhK5N-8W0TYh",
            "A=pjpyfgiudbmuqgfnymgv",
            "SESSION_ID=abc",
            "WOLFRAM_APP_ID=3f2504e0-4f89-11d3-9a0c-0305e82c3301",
            "ORG_ID=sk-owners-own-0123456789",
            "DB_ARGS=-u root -p hunter2",
            "A=P@ssw0rd!",
            "A=Bearer something-long",
            "DATABASE_URL=postgres://me:pw@db/shop",
            "CACHE=redis://:pw@cache:6379",
            "ODBC=Driver={ODBC Driver 18};Server=db;Uid=sa;Pwd={Str0ng;Pass!};",
            "ORACLE=scott/Tiger1234@db:1521/orcl",
            "MODEL=sk-owners-own-0123456789",
            "SOURCE=me:pw@tcp(db:3306)/shop",
            "CONNECTION=Server=db;User Id=me;Password=pw;",
            "FEED=https://example.com/feed?apikey=abc",
            "NODE=https://eth.example.com/v2/Zk3j9XqL0pW7vB2nR8tY",
            r#"CONFIG={"region": "eu", "apiKey": "abc"}"#,
            "A=-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----",
        ];
        assert_eq!(misjudged(&secret, true), [""; 0]);
    }

    #[test]
    fn words_numbers_and_paths_are_plain() {
        let plain = [
            "DATASET=customers",
            "LOG_LEVEL=debug",
            "REGION=europe-west1",
            "MODEL=claude-3-5-sonnet-20241022",
            "MODEL=meta-llama/Llama-3.1-70B-Instruct",
            "MODEL=all-MiniLM-L6-v2",
            "CLUSTER=gke-prd-k8s-eu1",
            "TABLE=CustomerOrders2024",
            "CONTRACT_ADDRESS=0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
            "S3_BUCKET=acme-prod-assets-7f3a9c2e",
            "SLACK_CHANNEL_ID=C024BE91L2X",
            "SLACK_CHANNEL_IDS=C024BE91L2X,C07K2M9QX4Z",
            "TENANT_ID=3f2504e0-4f89-11d3-9a0c-0305e82c3301",
            "spreadsheetId=1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms",
            r#"CONFIG={"databaseId": "668d797c76fa49349b05ad288df2d136"}"#,
            "GIT_COMMIT=35b64c5a9d0e7f1b2c3d4e5f60718293a4b5c6d7",
            "TEXT_KEY=content",
            "KEY_COLUMN=email",
            "TOKENS_PER_CHUNK=1024",
            "TOKEN_PRICE=0.002",
            "PASS_THRESHOLD=0.75",
            "TOKEN_SYMBOL=USDC",
            "IMAGE=acme/server@v1.2",
            "AUTHOR=Ada Lovelace",
            "EMAIL=ada1815@example.com",
            "KEYWORDS=red,green",
            "MAX_TOKENS=100000",
            "TOKEN_LIMIT=4096",
            "AUTH_MODE=header",
            "USE_AUTH=true",
            "SORT_KEY=created_at",
            "API_KEY=",
            "SINCE=2024-01-01T00:00:00Z",
            "ROOT=/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T",
            r"ROOT=C:\My Data\a1b2c3d4e5",
            "NOTES_FILE={buyer_dir}/notes.jsonl",
            "GOOGLE_APPLICATION_CREDENTIALS=/home/me/account.json",
            "TOKEN_URL=https://example.com/oauth/token",
            "DATABASE_URL=postgres://me@db:5432/shop?sslmode=require",
            "BASE=http://127.0.0.1:{port}/@me/mcp?format=markdown",
            r#"CONFIG={"region": "eu", "maxTokens": 500}"#,
        ];
        assert_eq!(misjudged(&plain, false), [""; 0]);
    }

    #[test]
    fn nearly_every_random_key_is_secret_under_any_name() {
        let lowercase = "abcdefghijklmnopqrstuvwxyz0123456789";
        let letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let mut state = 402_u64;
        let mut next = |below: usize| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % below
        };
        for alphabet in [
            "0123456789abcdef",
            lowercase,
            letters,
            &format!("{letters}0123456789-_"),
        ] {
            let mut key = || {
                (0..24)
                    .map(|_| alphabet.as_bytes()[next(alphabet.len())] as char)
                    .collect::<String>()
            };
            let missed = (0..500).filter(|_| !is_secret("A", &key())).count();
            assert!(
                missed <= 2,
                "{missed} of 500 keys made of {alphabet} are taken for plain"
            );
        }
    }

    #[test]
    fn the_secrets_within_a_text_are_given_as_written_and_decoded() {
        assert_eq!(
            secrets_within("postgres://me:p%40ss@db/shop?sslmode=require"),
            ["p%40ss", "p@ss"]
        );
        assert_eq!(
            secrets_within("postgres://me:p@ss/word@db/shop"),
            ["p@ss/word"]
        );
        assert_eq!(
            secrets_within(r#"{"user": "reader", "password": "a\"b"}"#),
            ["a\"b", "a\\\"b"]
        );
        assert_eq!(secrets_within("admin:Passw0rd"), ["Passw0rd"]);
        assert_eq!(
            secrets_within("http://bob:Urlpass99@example.com/mcp"),
            ["Urlpass99", "Ym9iOlVybHBhc3M5OQ=="]
        );
        assert_eq!(
            secrets_within("https://example.com/mcp?format=markdown&key=abc"),
            ["abc"]
        );
        assert_eq!(
            secrets_within("https://example.com/?c=%7B%22token%22%3A%22abc%22%7D")[1],
            "abc"
        );
    }
}
