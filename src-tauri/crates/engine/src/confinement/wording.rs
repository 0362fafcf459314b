//! Says in plain sentences what a server can reach, and what a level leaves open.

use std::path::PathBuf;

use tollbar_confine::{Grants, Level, Network};

use super::{GrantsView, Reach};
use crate::settings::{ConfinementSettings, ServerKind};

const OPEN_WITH_FILES_ONLY: &[&str] = &[
    "It may reach this computer's ports and your local network, whatever its grants say.",
    "It can see the names and sizes of your files, and change their permissions.",
    "It can read .env and .git in the folders that it may write to.",
];
const OPEN_WITHOUT_SANDBOX: &[&str] = &[
    "It can read and change all the files that you can, including Tollbar's data and keys.",
    "It can reach your other programs, this computer's ports and your local network.",
];
const OPEN_IN_CONTAINER: &[&str] = &[
    "It gets all that its command gives it, such as mounted files, --privileged or --network host.",
    "It can reach your local network, and this computer's ports that listen there.",
];
const OPEN_AT_LOCAL_URL: &[&str] = &[
    "It can reach the files, programs and ports that its own account can, and your local network.",
];

/// `support_reason` is why this computer gives a process no more than `level`.
pub fn reach_at(
    confinement: &ConfinementSettings,
    level: Level,
    support_reason: Option<String>,
) -> Reach {
    let because = |reason: &str| Some(reason.to_owned());
    let (reason, stays_open) = match (confinement.kind(), level) {
        (ServerKind::PublicUrl, _) | (_, Level::Full) => (None, &[][..]),
        (ServerKind::LocalUrl, _) => (
            because(
                "It runs on this computer or its network, and Tollbar can confine only what it starts.",
            ),
            OPEN_AT_LOCAL_URL,
        ),
        (ServerKind::Container, _) => (
            because("It runs in a container, which Tollbar cannot confine."),
            OPEN_IN_CONTAINER,
        ),
        _ if !confinement.is_on => (because("Its confinement is off."), OPEN_WITHOUT_SANDBOX),
        (_, Level::Files) => (support_reason, OPEN_WITH_FILES_ONLY),
        (_, Level::None) => (support_reason, OPEN_WITHOUT_SANDBOX),
    };
    let runs_here = confinement.kind() != ServerKind::PublicUrl;
    Reach {
        level,
        runs_here,
        needs_consent: runs_here && level < Level::Full,
        reason,
        stays_open: stays_open.iter().map(ToString::to_string).collect(),
        grants: (level > Level::None).then(|| confinement.grants().into()),
        cautions: Vec::new(),
    }
}

impl Reach {
    /// Why it is not fully confined, and then a line for each thing that stays open.
    pub fn shortfall(&self) -> String {
        let lines: Vec<&str> = self
            .reason
            .iter()
            .chain(&self.stays_open)
            .map(String::as_str)
            .collect();
        lines.join("\n")
    }

    /// All of it, in a few lines.
    pub fn describe(&self) -> String {
        let Some(grants) = &self.grants else {
            return if self.runs_here {
                format!("This server can reach this computer. {}", self.shortfall())
            } else {
                "This server runs elsewhere, so it can reach nothing of this computer.".into()
            };
        };
        let mut lines = vec!["its own program, and a private home and temporary folder".into()];
        let line = |path: &String, access: &str| {
            if grants.missing.contains(path) {
                return format!("{path}, which is missing");
            }
            let caution = self.cautions.iter().find(|caution| caution.path == *path);
            let lesser = caution.and_then(|caution| caution.access.as_deref());
            format!("{path}, {}", lesser.unwrap_or(access))
        };
        lines.extend(grants.read.iter().map(|path| line(path, "to read")));
        lines.extend(
            grants
                .write
                .iter()
                .map(|path| line(path, "to read and write")),
        );
        lines.extend(grants.hosts.iter().cloned());
        if grants.network == Network::Internet {
            lines.push("the public internet, on ports 80 and 443".into());
        }
        let rest = match self.level {
            Level::Full => "It can reach nothing else.".into(),
            _ => format!("Only its files are confined. {}", self.shortfall()),
        };
        let mut paragraphs = vec![
            format!("This server can reach:\n- {}", lines.join("\n- ")),
            rest,
        ];
        paragraphs.extend(self.cautions.iter().map(ToString::to_string));
        paragraphs.join("\n")
    }
}

impl From<Grants> for GrantsView {
    fn from(grants: Grants) -> GrantsView {
        let texts = |paths: &[PathBuf]| {
            paths
                .iter()
                .map(|path| path.display().to_string())
                .collect()
        };
        GrantsView {
            read: texts(&grants.read),
            write: texts(&grants.write),
            hosts: grants.hosts.iter().map(ToString::to_string).collect(),
            network: grants.network,
            missing: grants
                .missing()
                .map(|path| path.display().to_string())
                .collect(),
        }
    }
}
