fn main() {
    // The window's files are embedded, so a new build of them needs a new binary.
    println!("cargo:rerun-if-changed=../ui/dist");
    tauri_build::build();
}
