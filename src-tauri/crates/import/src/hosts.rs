//! The programs that keep lists of MCP servers, and where they keep them.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    VsCode,
    Windsurf,
    Zed,
    Codex,
    Gemini,
}

/// How a file's path ends, and whether that is inside a project's folder. The first match counts.
const ENDINGS: [(&str, Host, bool); 13] = [
    ("claude_desktop_config.json", Host::ClaudeDesktop, false),
    (".claude.json", Host::ClaudeCode, false),
    (".mcp.json", Host::ClaudeCode, true),
    (".cursor/mcp.json", Host::Cursor, true),
    (".vscode/mcp.json", Host::VsCode, true),
    ("User/mcp.json", Host::VsCode, false),
    ("User/settings.json", Host::VsCode, false),
    (".copilot/mcp-config.json", Host::VsCode, false),
    ("mcp_config.json", Host::Windsurf, false),
    (".zed/settings.json", Host::Zed, true),
    ("zed/settings.json", Host::Zed, false),
    (".codex/config.toml", Host::Codex, true),
    (".gemini/settings.json", Host::Gemini, true),
];

impl Host {
    pub fn name(self) -> &'static str {
        match self {
            Host::ClaudeDesktop => "Claude Desktop",
            Host::ClaudeCode => "Claude Code",
            Host::Cursor => "Cursor",
            Host::VsCode => "VS Code",
            Host::Windsurf => "Windsurf",
            Host::Zed => "Zed",
            Host::Codex => "Codex",
            Host::Gemini => "Gemini CLI",
        }
    }

    /// The others pass `${NAME}` on as it stands.
    pub(crate) fn fills_in_variables(self) -> bool {
        !matches!(self, Host::ClaudeDesktop | Host::Zed | Host::Codex)
    }
}

/// Where a list of servers comes from. Pasted text has none of these.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub path: Option<PathBuf>,
    pub host: Option<Host>,
    pub project: Option<PathBuf>,
}

impl Place {
    pub fn of(path: &Path) -> Place {
        // Windows and macOS find a file whatever its case.
        let lowercase = PathBuf::from(path.to_string_lossy().to_lowercase());
        let known = ENDINGS
            .iter()
            .find(|(ending, ..)| lowercase.ends_with(ending.to_lowercase()));
        let folder = known
            .filter(|(.., in_project)| *in_project)
            .and_then(|(ending, ..)| path.ancestors().nth(ending.split('/').count()));
        let project = folder
            .filter(|folder| folder.is_absolute() && Some(*folder) != dirs::home_dir().as_deref());
        Place {
            path: Some(path.into()),
            host: known.map(|(_, host, _)| *host),
            project: project.map(Into::into),
        }
    }

    pub(crate) fn has_extension(&self, wanted: &str) -> bool {
        self.path
            .as_deref()
            .and_then(Path::extension)
            .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
    }

    /// Whether its name says that it lists MCP servers and nothing else, unlike an editor's settings.
    pub(crate) fn is_only_for_servers(&self) -> bool {
        self.path
            .as_deref()
            .and_then(Path::file_name)
            .is_some_and(|name| name.to_string_lossy().contains("mcp"))
    }
}

/// The files that exist: the user's own, then those of these projects.
pub fn installed(projects: &[PathBuf]) -> Vec<Place> {
    let home = dirs::home_dir().unwrap_or_default();
    let apps = dirs::config_dir().unwrap_or_default();
    let moved = |variable: &str| {
        std::env::var_os(variable)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    // Claude from the Microsoft Store has a copy of the application data folder to itself.
    let packages = dirs::data_local_dir()
        .and_then(|local| local.join("Packages").read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    let packaged =
        packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
    let claude_folders = packaged
        .map(|package| package.path().join("LocalCache/Roaming"))
        .chain([apps.clone()]);
    let desktop = claude_folders.map(|folder| {
        (
            Host::ClaudeDesktop,
            folder.join("Claude/claude_desktop_config.json"),
        )
    });
    let zed = if cfg!(target_os = "macos") {
        home.join(".config")
    } else {
        apps.clone()
    };
    let own = [
        (
            Host::ClaudeCode,
            moved("CLAUDE_CONFIG_DIR")
                .unwrap_or(home.clone())
                .join(".claude.json"),
        ),
        (Host::Cursor, home.join(".cursor/mcp.json")),
        (Host::VsCode, apps.join("Code/User/mcp.json")),
        (Host::VsCode, apps.join("Code/User/settings.json")),
        (Host::VsCode, home.join(".copilot/mcp-config.json")),
        (
            Host::Windsurf,
            home.join(".codeium/windsurf/mcp_config.json"),
        ),
        (Host::Windsurf, home.join(".config/devin/mcp_config.json")),
        (Host::Zed, zed.join("zed/settings.json")),
        (
            Host::Codex,
            moved("CODEX_HOME")
                .unwrap_or(home.join(".codex"))
                .join("config.toml"),
        ),
        (Host::Gemini, home.join(".gemini/settings.json")),
    ];
    let own = desktop.chain(own).map(|(host, path)| Place {
        path: Some(path),
        host: Some(host),
        project: None,
    });
    let in_project = ENDINGS.iter().filter(|(.., in_project)| *in_project);
    let of_projects = projects.iter().flat_map(|project| {
        in_project
            .clone()
            .map(|(ending, ..)| Place::of(&project.join(ending)))
    });

    let mut places = Vec::<Place>::new();
    for place in own
        .chain(of_projects)
        .filter(|place| place.path.as_ref().is_some_and(|path| path.is_file()))
    {
        if places.iter().all(|known| known.path != place.path) {
            places.push(place);
        }
    }
    places
}
