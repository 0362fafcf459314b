//! Tollbar's window. It passes commands to the engine and changes to the page, and nothing else.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use serde_json::Value;
use tauri::{Emitter, Manager, RunEvent, State, async_runtime};
use tollbar_engine::WindowControl;
use tollbar_engine::api::Error;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tauri::command]
async fn control(control: State<'_, WindowControl>, command: String, input: Value) -> Result<Value, Error> {
    control.call(&command, input).await
}

fn main() {
    tollbar_engine::start_process();
    if cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| std::env::var_os(name).is_none()) {
        eprintln!("There is no display to open a window on. Run `tollbar serve` instead.");
        std::process::exit(1);
    }
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_opener::init())
        .invoke_handler(tauri::generate_handler![control])
        .build(tauri::generate_context!())
        .expect("the window's configuration is valid");

    let port = std::env::var("TOLLBAR_PORT").ok().and_then(|port| port.parse().ok());
    let (page, process) = (app.handle().clone(), app.handle().clone());
    let on_change = move |topics| drop(page.emit("changed", topics));
    app.manage(async_runtime::block_on(async {
        WindowControl::start(tollbar_engine::data_dir(None), port, on_change)
    }));
    async_runtime::spawn(async move {
        tollbar_engine::stop_requested().await;
        process.exit(0);
    });

    // Tauri ends the process without running destructors, so the engine is closed here.
    app.run(|app, event| {
        if let RunEvent::Exit = event {
            async_runtime::block_on(app.state::<WindowControl>().close());
        }
    });
}
