//! Bringing in servers that other programs have set up. Nothing here starts or publishes one.

use std::collections::BTreeMap;

use crate::data::data;
use crate::error::Error;
use crate::servers::{ServerOptions, ServerView, SourceEdit, VariableView};

data! {
    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum ImportOrigin {
        /// The files of Claude Desktop, Claude Code, Cursor, VS Code, Windsurf, Zed, Codex and Gemini CLI,
        /// with those of the projects that they know, and of this one.
        Installed { project: Option<String> },
        Path { path: String },
        /// A file whose place is not known. One that is not text fails with `invalid_input`.
        Upload { name: String, bytes: Vec<u8> },
        /// A config or a piece of one, a command line, a `claude mcp add` line, or a URL.
        Text { text: String },
    }

    pub struct ImportScan {
        pub origin: ImportOrigin,
    }

    pub struct ImportPreview {
        /// One for each file that has a server or a problem.
        pub groups: Vec<ImportGroup>,
    }

    pub struct ImportGroup {
        /// `Claude Desktop`, a file's name, or `Pasted text`.
        pub source: String,
        pub path: Option<String>,
        pub servers: Vec<ImportCandidate>,
        pub problems: Vec<String>,
    }

    /// It holds no secret.
    pub struct ImportCandidate {
        /// Changes when its entry does.
        pub id: String,
        /// Fit for a URL, and not taken.
        pub name: String,
        /// What the name would be if it were not taken.
        pub own_name: String,
        pub command: Option<String>,
        pub args: Vec<String>,
        pub command_line: Option<String>,
        /// Without its query, and with `[secret]` for a key in its path.
        pub url: Option<String>,
        pub cwd: Option<String>,
        pub env_names: Vec<String>,
        pub header_names: Vec<String>,
        /// The variables whose values the entry states itself. Those of the others come from `variables`.
        pub stated_env: Vec<VariableView>,
        pub stated_headers: Vec<String>,
        /// What the owner is asked for.
        pub variables: Vec<ImportVariable>,
        /// Why it should not be ticked at first: it is turned off there, or is here already.
        pub skip_reason: Option<String>,
        pub notes: Vec<String>,
    }

    pub struct ImportVariable {
        pub name: String,
        pub description: Option<String>,
        /// False if it has a default, or may stay unset.
        pub required: bool,
        /// Without a value, it is not set at all.
        pub may_stay_unset: bool,
        pub secret: bool,
    }

    /// Reads the origin again, and saves the chosen servers stopped. One that fails leaves the others saved.
    pub struct ImportSave {
        pub origin: ImportOrigin,
        pub picks: Vec<ImportPick>,
    }

    pub struct ImportPick {
        pub id: String,
        pub name: String,
        /// For its `variables`. Others are not read.
        pub values: BTreeMap<String, String>,
        /// A command line or a URL, typed over the entry's.
        pub line: Option<String>,
        /// What else the owner typed over, added or removed.
        pub edit: SourceEdit,
        pub options: ServerOptions,
    }

    pub struct Imported {
        pub servers: Vec<ServerView>,
        pub failures: Vec<ImportFailure>,
    }

    pub struct ImportFailure {
        pub id: String,
        pub error: Error,
    }

    /// Reads a `.env` file or its text, and stores nothing.
    pub struct EnvRead {
        pub origin: ImportOrigin,
    }
}
