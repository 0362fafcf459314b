//! The parts of the operating system that every confined server may read. None holds a secret.

use std::path::{Path, PathBuf};

const READABLE: &[&str] = &[
    "/bin",
    "/lib",
    "/lib32",
    "/lib64",
    "/sbin",
    "/usr",
    "/etc/alternatives",
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/debian_version",
    "/etc/fonts",
    "/etc/gai.conf",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/etc/os-release",
    // The folders `ssl` and `pki` also hold private keys.
    "/etc/pki/ca-trust",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/timezone",
    "/sys/devices/system/cpu",
    "/var/lib/ca-certificates",
];

/// Runtimes keep part of themselves in `/etc`, under a name that ends in their version.
const RUNTIME_SETTINGS: &[&str] = &["ImageMagick", "java", "perl", "python"];

/// Those that this computer has. Some may be links.
pub fn readable() -> Vec<PathBuf> {
    let is_runtime = |name: &str| RUNTIME_SETTINGS.iter().any(|it| name.starts_with(it));
    let entries = Path::new("/etc").read_dir().into_iter().flatten().flatten();
    let settings = entries
        .filter(|entry| is_runtime(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path());
    READABLE
        .iter()
        .map(PathBuf::from)
        .chain(settings)
        .filter(|path| path.exists())
        .collect()
}
