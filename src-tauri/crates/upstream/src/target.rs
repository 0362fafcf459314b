//! A server as the owner describes it: what to run, where to connect, and how to keep buyers apart.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tollbar_confine::Policy;
use ts_rs::TS;

/// In a per-buyer server's arguments and variables, stands for the folder of one buyer.
pub const BUYER_DIR: &str = "{buyer_dir}";
/// In a launched server's URL, arguments and variables, stands for a free port.
pub const PORT: &str = "{port}";

/// These may download or build the server, in silence, before it starts.
const PACKAGE_RUNNERS: &[&str] = &[
    "bunx", "cargo", "deno", "docker", "go", "npx", "pipx", "pnpm", "uv", "uvx", "yarn",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    /// One process takes every call.
    #[default]
    Shared,
    /// A pool of processes that take one call at a time.
    Exclusive,
    /// A process and a folder for each buyer.
    PerBuyer,
}

/// With a launch alone the server speaks on stdio; with both it is launched and then connected to.
#[derive(Clone)]
pub struct Target {
    /// For Tollbar's own log.
    pub name: String,
    pub launch: Option<Launch>,
    pub endpoint: Option<Endpoint>,
    /// Without one, its processes can do all that the owner can.
    pub confinement: Option<Policy>,
    /// Each secret in the launch and the endpoint, after a name to show the owner. Plain values are not among them.
    pub secrets: Vec<(String, String)>,
    pub isolation: Isolation,
    /// The most processes that take calls at once, unless the server is shared.
    pub max_processes: usize,
    /// How long such a process lives without a call.
    pub idle: Duration,
    /// Where buyers' folders are kept.
    pub folder: PathBuf,
    /// Whether the tenant with this id has become a buyer, perhaps since its last call.
    pub is_buyer: Arc<dyn Fn(&str) -> bool + Send + Sync>,
    /// How long a call may take.
    pub timeout: Duration,
}

#[derive(Clone)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    /// The `PATH` to try first. Without one, the login shell's is.
    pub search_path: Option<OsString>,
}

#[derive(Clone)]
pub struct Endpoint {
    pub url: String,
    pub headers: BTreeMap<String, String>,
}

impl Target {
    /// How long the server may take to start and list what it offers.
    pub(crate) fn patience(&self) -> Duration {
        let program = self
            .launch
            .as_ref()
            .and_then(|launch| Path::new(&launch.command).file_stem())
            .unwrap_or_default();
        let least = if PACKAGE_RUNNERS.iter().any(|runner| program == *runner) {
            120
        } else {
            10
        };
        (self.timeout / 4).max(Duration::from_secs(least))
    }
}

impl Launch {
    pub fn mentions(&self, placeholder: &str) -> bool {
        self.args
            .iter()
            .chain(self.env.values())
            .any(|text| text.contains(placeholder))
    }

    pub(crate) fn fill_in(&mut self, placeholder: &str, value: &str) {
        self.args
            .iter_mut()
            .chain(self.env.values_mut())
            .for_each(|text| *text = text.replace(placeholder, value));
    }
}
