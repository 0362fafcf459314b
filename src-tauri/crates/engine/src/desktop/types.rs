//! What the app shows outside its window, and how it behaves there.

use tollbar_money::{Micros, Mode};

use crate::data::data;

data! {
    pub struct GetTrayStatus {}

    pub struct TrayStatus {
        /// Live once any server is.
        pub mode: Mode,
        pub earned_today_micros: Micros,
        /// Each stays until it is dealt with.
        pub attention: Vec<Alert>,
        /// The latest event of each subject. It is news when its stamp changes.
        pub events: Vec<Alert>,
        pub options: DesktopOptions,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum AlertKind {
        Problem,
        /// A sale or a payment.
        Income,
    }

    pub struct Alert {
        /// Such as `tunnel` or `server/docs`.
        pub subject: String,
        pub kind: AlertKind,
        pub stamp: i64,
        pub title: String,
        pub text: String,
    }

    #[derive(Copy)]
    pub struct DesktopOptions {
        pub start_at_login: bool,
        /// Against idle sleep while Tollbar is open. Closing a laptop's lid still puts it to sleep.
        pub keep_awake: bool,
        pub notifications: bool,
    }

    /// What is left out stays as it is.
    #[ts(optional_fields)]
    pub struct DesktopSet {
        pub start_at_login: Option<bool>,
        pub keep_awake: Option<bool>,
        pub notifications: Option<bool>,
    }
}
