//! A server's URL as people write it, which is often without its scheme.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::pattern;

static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)^https?://."));
/// This computer, an IP address, or a name without dots and with a port. These seldom have a certificate.
static NEARBY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\])(?::(?:\d+|\{port\}))?|[a-z][\w-]+:\d+)(?:[/?]|$)",
    )
});
/// A domain with a port, a path or a common ending, any of which tells it from a file such as `server.py`.
static DOMAIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:[a-z\d][\w-]*\.)+(?:[a-z]{2,}(?::\d+(?:[/?]|$)|/)|(?:ai|com|dev|io|net|org)$)",
    )
});

/// Where a server's source or package is described.
static PROJECT_PAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^https?://(?:www\.)?(?:github\.com|gitlab\.com|npmjs\.com|pypi\.org|hub\.docker\.com)/",
    )
});

/// GitLab serves MCP itself, under `/api/`.
pub fn is_project_page(url: &str) -> bool {
    PROJECT_PAGE.is_match(url) && !url.contains(".com/api/")
}

/// `http://localhost:3000/mcp` for `localhost:3000/mcp`. `None` for what is no http or https URL.
pub fn as_url(typed: &str) -> Option<String> {
    let typed = typed.trim().trim_matches(['"', '\'']);
    let typed = typed
        .strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'))
        .unwrap_or(typed);
    match typed {
        _ if typed.contains(char::is_whitespace) => None,
        _ if SCHEME.is_match(typed) => Some(typed.into()),
        _ if NEARBY.is_match(typed) => Some(format!("http://{typed}")),
        _ if DOMAIN.is_match(typed) => Some(format!("https://{typed}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gets_its_scheme_and_a_program_is_no_address() {
        for (typed, url) in [
            ("localhost:3000/mcp", "http://localhost:3000/mcp"),
            ("127.0.0.1:{port}", "http://127.0.0.1:{port}"),
            ("mcp.example.com", "https://mcp.example.com"),
            ("<example.fr/sse>", "https://example.fr/sse"),
        ] {
            assert_eq!(as_url(typed).as_deref(), Some(url));
        }
        for typed in [
            "server.py",
            "bin/server",
            ".venv/bin/mcp",
            "httpd-mcp",
            r"C:\mcp.exe",
            "ws://localhost:9",
        ] {
            assert_eq!(as_url(typed), None, "{typed}");
        }
    }
}
