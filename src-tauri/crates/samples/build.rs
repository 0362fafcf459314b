fn main() {
    // The docs sample embeds the manual.
    println!("cargo:rerun-if-changed=../../../docs");
}
