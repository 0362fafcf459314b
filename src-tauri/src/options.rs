//! Starting at login, and keeping the computer awake.

use std::sync::mpsc;

use tauri::AppHandle;
use tauri_plugin_autostart::ManagerExt;
use tollbar_engine::api::DesktopOptions;

pub struct Options {
    applied: Option<DesktopOptions>,
    keep_awake: mpsc::Sender<bool>,
}

impl Options {
    pub fn new() -> Options {
        let (keep_awake, wishes) = mpsc::channel::<bool>();
        // Windows holds this for the thread that asked.
        std::thread::spawn(move || {
            let mut _held = None;
            for wanted in wishes {
                _held = None;
                let hold = || {
                    keepawake::Builder::default()
                        .idle(true)
                        .reason("Selling calls")
                        .app_name("Tollbar")
                        .create()
                };
                _held = wanted.then(hold).and_then(|held| {
                    held.inspect_err(|error| {
                        tracing::warn!("The computer cannot be kept awake: {error}")
                    })
                    .ok()
                });
            }
        });
        Options {
            applied: None,
            keep_awake,
        }
    }

    pub fn apply(&mut self, app: &AppHandle, options: DesktopOptions) {
        let before = self.applied.replace(options);
        if before.map(|before| before.keep_awake) != Some(options.keep_awake) {
            let _ = self.keep_awake.send(options.keep_awake);
        }
        // An entry that this data folder did not make is left alone. Making it again follows a moved program.
        let changed = match (
            before.is_some_and(|before| before.start_at_login),
            options.start_at_login,
        ) {
            (false, true) => app.autolaunch().enable(),
            (true, false) => app.autolaunch().disable(),
            _ => Ok(()),
        };
        let _ = changed
            .inspect_err(|error| tracing::warn!("Starting at login could not be changed: {error}"));
    }
}
