//! What a server can reach, and the owner's say in it.

use tollbar_confine::{Level, Network};

use crate::data::data;

data! {
    /// What a confined server gets beside its runtime and its private folders.
    pub struct GrantsView {
        pub read: Vec<String>,
        pub write: Vec<String>,
        /// Each is `HOST:PORT`.
        pub hosts: Vec<String>,
        pub network: Network,
        /// Those of `read` and `write` that do not exist now.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<Vec<String>>", optional)]
        pub missing: Vec<String>,
    }

    /// A place where the grants give less than they seem to.
    pub struct CautionView {
        pub path: String,
        /// What it means for the server, and what to do about it.
        pub text: String,
        /// The command that does that.
        pub next_step: String,
        /// What a grant to write this path really allows, where that is less.
        pub access: Option<String>,
    }

    /// What is left out stays as it is. Grants are revoked first, so one edit can narrow a grant.
    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct ConfinementEdit {
        pub confine: Option<bool>,
        /// Each is absolute, or starts with `~/`.
        #[ts(as = "Option<Vec<String>>", optional)]
        pub allow_read: Vec<String>,
        #[ts(as = "Option<Vec<String>>", optional)]
        pub allow_write: Vec<String>,
        #[ts(as = "Option<Vec<String>>", optional)]
        pub allow_hosts: Vec<String>,
        /// Paths and destinations that are granted now.
        #[ts(as = "Option<Vec<String>>", optional)]
        pub revoke: Vec<String>,
        pub network: Option<Network>,
        /// The owner's consent to selling it at this level, if it can get no better.
        pub accept: Option<Level>,
    }

    /// The server as it would be after the edit: confined, unless the edit says otherwise. Nothing is saved.
    pub struct GetReach {
        pub server: String,
        pub edit: ConfinementEdit,
    }

    pub struct Reach {
        pub level: Level,
        /// False for a server on the public internet.
        pub runs_here: bool,
        /// Whether it is published only with `accept`.
        pub needs_consent: bool,
        /// Why the level is not `full`.
        pub reason: Option<String>,
        /// Sentences about what the level leaves open.
        pub stays_open: Vec<String>,
        /// Null where nothing would enforce them.
        pub grants: Option<GrantsView>,
        pub cautions: Vec<CautionView>,
    }

    pub struct RefusedView {
        pub destination: String,
        pub at_ms: i64,
    }

    /// Puts away the upgrade's notice, and the refusals so far.
    pub struct ConfinementDismiss {
        pub server: String,
    }

    pub struct ConfinementNotice {
        pub server: String,
        pub kind: ConfinementNoticeKind,
        pub title: String,
        /// May run to several lines.
        pub text: String,
        /// What to do about it on the command line.
        pub next_step: String,
        /// The edit that mends it, where that is known.
        pub mend: Option<ConfinementEdit>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ConfinementNoticeKind {
        /// It was published before Tollbar confined servers.
        Upgraded,
        /// It cannot start confined.
        Blocked,
        /// It was refused a destination.
        Refused,
    }
}

impl ConfinementEdit {
    /// As publishing takes it.
    pub(crate) fn confining_by_default(self) -> ConfinementEdit {
        ConfinementEdit {
            confine: self.confine.or(Some(true)),
            ..self
        }
    }
}
