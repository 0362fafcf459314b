//! Tollbar's window and tray. It passes commands to the engine and changes to the page.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod notices;
mod options;
mod tray;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use tauri::{AppHandle, Emitter, Manager, RunEvent, State, WindowEvent, async_runtime};
use tauri_plugin_window_state::StateFlags;
use tokio::sync::Notify;
use tollbar_engine::WindowControl;
use tollbar_engine::api::{Error, GetTrayStatus, Json, Topic};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const HIDDEN: &str = "--hidden";
/// At login the tray may come up after Tollbar does.
const WAIT_FOR_TRAY: Duration = Duration::from_secs(60);
const TRAY_PAUSE: Duration = Duration::from_secs(1);
/// Today's figure changes at midnight with no sale.
const LONGEST_TRAY_PAUSE: Duration = Duration::from_secs(5 * 60);

#[tauri::command]
async fn control(
    control: State<'_, WindowControl>,
    command: String,
    input: Value,
) -> Result<Json, Error> {
    control.call(&command, input).await
}

fn show_window(app: &AppHandle) {
    if let Some(window) = app.get_webview_window("main") {
        let _ = window
            .show()
            .and(window.unminimize())
            .and(window.set_focus());
    }
}

/// Keeps what is outside the window up to date.
async fn follow(app: AppHandle, changed: Arc<Notify>) {
    let mut tray = tray::Tray::new(&app);
    let mut notices = notices::Notices::default();
    let mut options = options::Options::new();
    let started = std::time::Instant::now();
    loop {
        if let Ok(status) = app.state::<WindowControl>().run(GetTrayStatus {}).await {
            tray.show(&status);
            notices.tell(&app, &status);
            options.apply(&app, status.options);
        }
        tokio::time::sleep(TRAY_PAUSE).await;
        if !tray.is_drawn() && started.elapsed() < WAIT_FOR_TRAY {
            continue;
        }
        let _ = tokio::time::timeout(LONGEST_TRAY_PAUSE, changed.notified()).await;
    }
}

fn main() {
    tollbar_engine::start_process();
    if cfg!(target_os = "linux")
        && ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .all(|name| std::env::var_os(name).is_none())
    {
        eprintln!("There is no display to open a window on. Run `tollbar serve` instead.");
        std::process::exit(1);
    }
    let mut builder = tauri::Builder::default();
    // Another data folder is another Tollbar.
    if std::env::var_os("TOLLBAR_DATA_DIR").is_none() {
        builder = builder.plugin(tauri_plugin_single_instance::init(|app, _, _| {
            show_window(app)
        }));
    }
    let remembered = StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED;
    let app = builder
        .plugin(
            tauri_plugin_window_state::Builder::new()
                .with_state_flags(remembered)
                .build(),
        )
        .plugin(
            tauri_plugin_autostart::Builder::new()
                .args([HIDDEN])
                .build(),
        )
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_opener::init())
        .invoke_handler(tauri::generate_handler![control])
        .build(tauri::generate_context!())
        .expect("the window's configuration is valid");

    let port = std::env::var("TOLLBAR_PORT")
        .ok()
        .and_then(|port| port.parse().ok());
    let page = app.handle().clone();
    let process = app.handle().clone();
    let changed = Arc::new(Notify::new());
    let noted = changed.clone();
    let on_change = move |topics: Vec<Topic>| {
        if topics
            .iter()
            .any(|topic| matches!(topic, Topic::Setup | Topic::Money))
        {
            noted.notify_one();
        }
        let _ = page.emit("changed", topics);
    };
    app.manage(async_runtime::block_on(async {
        WindowControl::start(tollbar_engine::data_dir(None), port, on_change)
    }));
    async_runtime::spawn(async move {
        tollbar_engine::stop_requested().await;
        process.exit(0);
    });

    let has_closed = Arc::new(AtomicBool::new(false));
    app.run(move |app, event| match event {
        RunEvent::Ready => {
            if !(std::env::args().any(|arg| arg == HIDDEN) && tray::is_on_screen()) {
                show_window(app);
            }
            async_runtime::spawn(follow(app.clone(), changed.clone()));
        }
        RunEvent::WindowEvent {
            label,
            event: WindowEvent::CloseRequested { api, .. },
            ..
        } if tray::shows_icon(app) => {
            api.prevent_close();
            let _ = app.get_webview_window(&label).map(|window| window.hide());
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => show_window(app),
        // Calls in flight can take a while, and the system would call a window that waited for them hung.
        RunEvent::ExitRequested { api, .. } if !has_closed.load(Ordering::SeqCst) => {
            api.prevent_exit();
            let app = app.clone();
            let has_closed = has_closed.clone();
            let _ = app.get_webview_window("main").map(|window| window.hide());
            async_runtime::spawn(async move {
                app.state::<WindowControl>().close().await;
                has_closed.store(true, Ordering::SeqCst);
                app.exit(0);
            });
        }
        // macOS quits without asking first. Tauri then ends the process without running destructors.
        RunEvent::Exit => async_runtime::block_on(app.state::<WindowControl>().close()),
        _ => {}
    });
}
