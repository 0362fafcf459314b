//! What READMEs write where a value belongs: `<YOUR_KEY>`, `sk-...`, `REPLACE_ME`, `/path/to/file`.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::pattern;

/// One word that is a blank as a whole.
const WORD: &str = r"(?:
      <[\w\ .-]+> | \{\{\ ?[\w\ -]+\}\} | [\[{](?i:your)[\w\ -]*[\]}]
    | (?:[\w-]*[-_])? (?i:your) (?:[-_][\w-]+ | [A-Z]\w+)
    | (?i: (?:replace|change|fill)[-_]?(?:me|this|in|with)(?:[-_][\w-]*)? | [\w-]+[-_]here | placeholder )
    | (?i: (?:insert|paste|enter|put)[-_][\w-]*(?:key|token|secret|password) )
    | [\w-]* \*{3,} \w*
    | (?:[\w-]*[-_])? (?:x{3,}|X{3,}) (?:-[xX]+)*
    | (?:[\w-]*[-_] | [a-z]{0,4} | AIza\w* | eyJ\w*) (?:\.\.\.|…)
)";

/// A blank at the end, perhaps after a scheme or an option's name, as in `Bearer YOUR_TOKEN` and `--key=sk-...`.
static AT_THE_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?x) ^(?:[\w.-]+(?:=|:\ ?))? (?:(?:Bearer|Basic|Token)\ )? ({WORD} | (?i:your)\ [\w\ -]+)$"
    ))
});
static EXAMPLE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi) ^(?:-{0,2}[\w.-]+=)? (
            (?:[a-z]:|~|\.)? [/\\]? (?:(?:absolute|full|your)[/\\_-])? path[/\\_-]to(?:[/\\_-].*)?
          | (?:[a-z]:)? [/\\](?:users|home)[/\\] (?:username|your[\w-]*|<[\w\ -]+>) (?:[/\\].*)?
          | \S* [/\\]path[/\\]to[/\\].*
          | [/\\](?:your|absolute)[/\\].*
        )$",
    )
});
/// A URL whose host or login is still to be given, as in `https://your-team.atlassian.net`.
static EXAMPLE_URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^([a-z][\w+]*://(?:[^/]*[.:@])?(?:your[-_]?\w|<[\w -]+>).*)$"));
/// A blank among the other parts of a server's URL.
pub static IN_URL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) <[\w\ -]+> | \{\{\w+\}\} | [\[{]?YOUR[_-][A-Z_-]+[\]}]? | [\[{]?\byour[-_][\w-]*(?:key|token|secret)\b(?:[-_]here)?[\]}]?
        | REPLACE_?ME | [\w-]*\*{3,} | \w+[-_]\.\.\. | \b(?:\w+[-_])?(?:x{4,}|X{4,})\b",
    )
});

/// Nothing, a variable's name such as `STRIPE_SECRET_KEY`, a reminder or a key that is cut short, perhaps after a scheme.
static NO_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?:(?:Bearer|Basic|Token)\b)? \s*
        ( (?:[A-Z]+_)+(?:KEY|PASSWORD|SECRET|TOKEN) | %[A-Z_]+% | TODO | TBD | FIXME | [\w-]+(?:\.\.\.|…) | )$",
    )
});

/// As [`find`], for a text that stands where a secret belongs.
pub fn find_for_secret(text: &str) -> Option<Range<usize>> {
    find(text).or_else(|| Some(NO_SECRET.captures(text)?.get(1)?.range()))
}

/// Where the blank is in a variable's value, a header's or an argument. It runs to the end of the text.
pub fn find(text: &str) -> Option<Range<usize>> {
    let found = [&AT_THE_END, &EXAMPLE_PATH, &EXAMPLE_URL]
        .into_iter()
        .find_map(|form| form.captures(text));
    Some(found?.get(1)?.range())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_readmes_write_for_a_value_is_a_blank() {
        let blanks = "<YOUR KEY>|{{API_KEY}}|xoxb-your-bot-token|yourApiKey|your api key|ntn_****|sk-...|…|REPLACE_ME\
            |changeme|API_KEY_HERE|ghp_xxxxxxxx|/path/to/memory.jsonl|C:\\path\\to\\db|/ABSOLUTE/PATH/TO/server.py\
            |/Users/username/Desktop|https://your-team.atlassian.net|postgres://me:<password>@db/shop";
        for blank in blanks.split('|') {
            assert_eq!(find(blank), Some(0..blank.len()), "{blank}");
        }
        assert_eq!(find("Authorization: Bearer YOUR_TOKEN"), Some(22..32));
        assert_eq!(find("--root=/path/to/files"), Some(7..21));
    }

    #[test]
    fn a_reminder_is_no_secret() {
        for blank in ["TODO", "%API_KEY%", "pplx-1234..."] {
            assert_eq!(find_for_secret(blank), Some(0..blank.len()), "{blank}");
        }
    }

    #[test]
    fn real_values_are_no_blanks() {
        let values = "./...|**/*.md|Loading...|What is your name|yourkit|/home/ada/xpath/tools|{buyer_dir}|{port}\
            |exchange-mcp|changelog|sk-Zk3j9xxxL0pW7|https://example.com/your-docs|<b>bold</b>";
        for value in values.split('|') {
            assert_eq!(find(value), None, "{value}");
        }
    }
}
