//! Tells a line that starts a server from the other lines of a README. Import runs nothing, so it goes by the words.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::pattern;

/// Installs, builds, tests or inspects something.
static PREPARING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?:
          apt|apt-get|brew|cat|cd|choco|chmod|conda|cp|curl|dnf|echo|export|git|ln|ls|make|mkdir|mv|nvm|pip3?|pytest|rm
        | scoop|set|source|sudo|touch|wget|winget
        | (?:bun|cargo|composer|deno|docker|dotnet|gem|go|mcp|fastmcp|npm|pipx|pnpm|poetry|uv|yarn)(?:\ (?:run|tool|global))?
          \ (?:add|build|ci|get|i|init|install|link|lint|login|pip|publish|pull|restore|sync|test|update|venv|watch)
        | python3?\ -m\ (?:pip|pytest|venv)
        | (?:claude|codex|gemini)\ mcp\ (?:get|list|remove)
        | (?:bunx|npx)\ (?:-y\ )?(?:@smithery/cli\S*\ install|@modelcontextprotocol/inspector\S*)
        )(?:\ |$)",
    )
});
static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?:bash|bunx?|cargo|cmd|conda|deno|dnx|docker|dotnet|env|go|java|jbang|node|npm|npx|php|pipx|pnpm|pnpx
        |podman|poetry|powershell|pwsh|py|python[\d.]*|ruby|sh|ssh|tsx|uvx?|wsl|yarn)(?:\.exe|\.cmd)?$",
    )
});
static PATH_OR_SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[/~.$]|[A-Za-z]:[/\\]|\\\\|[\w.-]+[/\\]\w)|^[\w.-]+\.(?:bat|cmd|exe|js|py|sh)$")
});
static PROGRAM_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[a-z][\w.+-]*$"));
static SERVING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^--?[A-Za-z]|mcp|^(?:serve|stdio)$|[-_]server|server[-_]"));

/// Whether the line installs or builds something.
pub fn is_preparing(line: &str) -> bool {
    PREPARING.is_match(line) && !line.starts_with("conda run")
}

/// False for a sentence, a key or a line of data, whose first word would be taken for a program.
pub fn may_start_a_server(command: &str, args: &[String]) -> bool {
    let mut words = args.iter().map(String::as_str).chain([command]);
    let is_runner = RUNNER.is_match(command) && !args.is_empty();
    let is_own_program = PROGRAM_NAME.is_match(command) && words.any(|word| SERVING.is_match(word));
    is_runner || is_own_program || PATH_OR_SCRIPT.is_match(command)
}
