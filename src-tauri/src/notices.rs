//! Notifications: a first sale, a payment, a crashed server, a lost tunnel. Never one for each call.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;
use tollbar_engine::api::{Alert, AlertKind, TrayStatus};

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
        let stamps = self.stamps.get_or_insert_default();
        for alert in &status.events {
            let is_new = stamps.insert(alert.subject.clone(), alert.stamp) != Some(alert.stamp);
            let is_old_income = is_first && alert.kind == AlertKind::Income;
            let quiet = match alert.kind {
                AlertKind::Problem => QUIET,
                AlertKind::Income => QUIET_ABOUT_PAYMENTS,
            };
            let is_due = self
                .told
                .get(&alert.subject)
                .is_none_or(|told| told.elapsed() > quiet);
            if is_new && is_due && !is_old_income && status.options.notifications {
                self.told.insert(alert.subject.clone(), Instant::now());
                show(app, alert);
            }
        }
    }
}

fn show(app: &AppHandle, alert: &Alert) {
    // Linux desktops read markup in the body, which may quote a server.
    let body = alert.text.replace('<', "‹").replace('&', "＆");
    let _ = app
        .notification()
        .builder()
        .title(&alert.title)
        .body(body)
        .show();
}
