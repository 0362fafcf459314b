//! The go-live check and its results.

use crate::data::data;

data! {
    /// Asks the public address and the live rails, so it takes up to 15 seconds.
    pub struct RunDoctor {
        /// Null means every published server.
        pub server: Option<String>,
    }

    pub struct Checkup {
        pub at_ms: i64,
        /// Failures first, then warnings.
        pub checks: Vec<Check>,
    }

    pub struct Check {
        /// Such as `reachable` or `rail-wallet`.
        pub id: String,
        pub state: CheckState,
        pub title: String,
        pub detail: String,
        /// Empty if it passed.
        pub fix: String,
        /// What the window can offer beside the fix.
        pub remedy: Option<Remedy>,
        /// What the window shows instead, where that is shorter.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub brief: Option<BriefCheck>,
    }

    pub struct BriefCheck {
        /// Without a tunnel's output, which the window shows beside the tunnel.
        pub detail: String,
        /// Empty if the remedy's button does the same.
        pub fix: String,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "snake_case")]
    pub enum CheckState {
        Failed,
        Warning,
        Passed,
    }

    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Remedy {
        ChooseTunnel,
        PublishServer { server: Option<String> },
        OpenServer { server: String },
        OpenPayments,
        /// `rail_check` in live mode. `doctor --json` was released with this name for it.
        #[serde(rename = "check_stripe")]
        CheckRails,
        BackUp,
        Resume,
    }
}
