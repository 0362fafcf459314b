//! The secrets in the `.env` files that servers are granted, which are masked like their own.

use std::collections::BTreeMap;
use std::path::Path;

use tollbar_import::{dotenv, read_file};
use tollbar_secrecy::{is_secret, secrets_within};

use super::Setup;
use crate::settings::ServerSettings;

impl ServerSettings {
    /// Each after a name to show the owner.
    pub(super) fn secrets_in_env_files(&self) -> Vec<(String, String)> {
        let files = self.confinement.grants().env_files();
        let variables = files.iter().flat_map(|file| variables_in(file));
        let mut secrets = Vec::new();
        for (name, value) in variables.filter(|(name, value)| is_secret(name, value)) {
            let parts = secrets_within(&value).into_iter().chain([value]);
            secrets.extend(parts.map(|part| (name.clone(), part)));
        }
        secrets
    }
}

impl Setup {
    /// Masks what the files hold now, and says whether there are any. It blocks on the disk.
    pub fn mask_env_files(&self) -> bool {
        let mut has_files = false;
        for (server, upstream) in self.servers() {
            has_files |= !server.confinement.grants().env_files().is_empty();
            upstream.add_secrets(server.secrets_in_env_files());
        }
        has_files
    }
}

fn variables_in(file: &Path) -> BTreeMap<String, String> {
    // Opening a pipe would wait for ever.
    let text = file
        .is_file()
        .then(|| read_file(file).ok())
        .flatten()
        .unwrap_or_default();
    dotenv::parse_leniently(&text)
}
