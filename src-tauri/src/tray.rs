//! The tray: today's earnings, whatever needs attention, and the way back to the window.

use tauri::AppHandle;
use tauri::menu::{MenuBuilder, MenuItem};
use tauri::tray::TrayIconBuilder;
use tollbar_engine::api::TrayStatus;

const ID: &str = "tollbar";
const QUIT: &str = "quit";
const MOST_ALERTS: usize = 5;

/// Many Linux desktops have no tray, and a window that hid there could not be brought back.
#[cfg(target_os = "linux")]
pub fn is_on_screen() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let ask = || {
        let bus = zbus::blocking::connection::Builder::session()?
            .method_timeout(std::time::Duration::from_secs(1))
            .build()?;
        zbus::blocking::Proxy::new(&bus, WATCHER, "/StatusNotifierWatcher", WATCHER)?
            .get_property("IsStatusNotifierHostRegistered")
    };
    // Without an address, the library would try to start a bus.
    let has_bus = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    has_bus
        && std::thread::spawn(ask)
            .join()
            .is_ok_and(|answer: zbus::Result<bool>| answer == Ok(true))
}

#[cfg(not(target_os = "linux"))]
pub fn is_on_screen() -> bool {
    true
}

pub fn shows_icon(app: &AppHandle) -> bool {
    app.tray_by_id(ID).is_some() && is_on_screen()
}

pub struct Tray {
    app: AppHandle,
    shown: Option<Vec<String>>,
}

impl Tray {
    pub fn new(app: &AppHandle) -> Tray {
        app.on_menu_event(|app, event| {
            if event.id() == QUIT {
                app.exit(0)
            } else {
                crate::show_window(app)
            }
        });
        let mut tray = Tray {
            app: app.clone(),
            shown: None,
        };
        tray.list(Vec::new());
        tray
    }

    pub fn show(&mut self, status: &TrayStatus) {
        let money = if status.mode.as_str() == "test" {
            " (play money)"
        } else {
            ""
        };
        let alerts = status
            .attention
            .iter()
            .take(MOST_ALERTS)
            .map(|alert| format!("⚠ {}", alert.title));
        self.list(
            [format!(
                "Earned today: {}{money}",
                status.earned_today_micros
            )]
            .into_iter()
            .chain(alerts)
            .collect(),
        );
    }

    pub fn is_drawn(&self) -> bool {
        self.shown.is_some()
    }

    fn list(&mut self, lines: Vec<String>) {
        if self.shown.as_ref() != Some(&lines) && (self.shown.is_some() || is_on_screen()) {
            self.shown = self.draw(&lines).ok().map(|()| lines);
        }
    }

    fn draw(&self, lines: &[String]) -> tauri::Result<()> {
        let app = &self.app;
        let mut menu = MenuBuilder::new(&self.app);
        for line in lines {
            menu = menu.item(&MenuItem::new(app, line, true, None::<&str>)?);
        }
        let menu = menu
            .separator()
            .text("open", "Open Tollbar")
            .text(QUIT, "Quit Tollbar")
            .build()?;
        let tooltip = format!("Tollbar\n{}", lines.join("\n"));
        match (app.tray_by_id(ID), app.default_window_icon()) {
            (Some(tray), _) => tray
                .set_menu(Some(menu))
                .and(tray.set_tooltip(Some(tooltip))),
            (None, Some(icon)) => TrayIconBuilder::with_id(ID)
                .icon(icon.clone())
                .menu(&menu)
                .tooltip(tooltip)
                .build(app)
                .map(drop),
            (None, None) => Ok(()),
        }
    }
}
