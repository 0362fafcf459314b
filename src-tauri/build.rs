use std::path::Path;
use std::process::Command;

fn npm(args: &[&str]) {
    let ran = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(args)
        .current_dir("../ui")
        .status();
    let status = ran.expect("building the window needs Node.js 20.19 or later, with npm");
    assert!(status.success(), "`npm {}` failed in ui/", args.join(" "));
}

fn main() {
    // The window's files are embedded. `make` keeps them current; `cargo install` starts without any.
    println!("cargo:rerun-if-changed=../ui/dist");
    if std::env::var_os("CARGO_FEATURE_CUSTOM_PROTOCOL").is_some()
        && !Path::new("../ui/dist/index.html").exists()
    {
        if !Path::new("../ui/node_modules").exists() {
            npm(&["ci", "--include=dev", "--no-audit", "--no-fund"]);
        }
        npm(&["run", "build"]);
    }
    tauri_build::build();
}
