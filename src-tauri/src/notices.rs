//! Notifications: a first sale, a payment, a crashed server, a lost tunnel. Never one for each call.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;
use tollbar_engine::api::{Alert, TrayStatus};

/// A server that keeps crashing is said once in this time.
const QUIET: Duration = Duration::from_secs(10 * 60);
const QUIET_ABOUT_PAYMENTS: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Notices {
    /// By subject. `None` until the first status, whose sales and payments are no news.
    stamps: Option<HashMap<String, i64>>,
    told: HashMap<String, Instant>,
}

impl Notices {
    pub fn tell(&mut self, app: &AppHandle, status: &TrayStatus) {
        let is_first = self.stamps.is_none();
        for Alert {
            subject,
            stamp,
            title,
            text,
        } in &status.events
        {
            let is_new = self
                .stamps
                .get_or_insert_default()
                .insert(subject.clone(), *stamp)
                != Some(*stamp);
            let is_about_money =
                subject.starts_with("payment") || subject.starts_with("first-sale");
            let quiet = if is_about_money {
                QUIET_ABOUT_PAYMENTS
            } else {
                QUIET
            };
            let is_due = self
                .told
                .get(subject)
                .is_none_or(|told| told.elapsed() > quiet);
            if is_new && is_due && !(is_first && is_about_money) && status.options.notifications {
                self.told.insert(subject.clone(), Instant::now());
                // Linux desktops read markup in the body, which may quote a server.
                let _ = app
                    .notification()
                    .builder()
                    .title(title)
                    .body(text.replace('<', "‹").replace('&', "＆"))
                    .show();
            }
        }
        self.stamps.get_or_insert_default();
    }
}
