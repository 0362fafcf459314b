//! The package mirrors that the owner set up in `.npmrc`, `pip.conf` and `uv.toml`.
//!
//! Those files may hold tokens, so a confined server never sees them. It gets the addresses in variables. An address
//! that needs its token is passed on without it, and fails: the public registry might hold a stranger's package of the
//! same name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tollbar_secrecy::without_secrets;

use crate::commands::Command;
use crate::places::text_of;

/// Each by the variable that carries it.
#[derive(Debug, Default)]
pub struct Mirrors {
    /// A value may be several URLs with spaces between.
    pub urls: BTreeMap<String, String>,
    pub certificates: BTreeMap<String, PathBuf>,
    pub switches: Vec<&'static str>,
}

/// Those that this command would use.
pub fn mirrors_of(command: &Command, home: &Path) -> Mirrors {
    let mut mirrors = Mirrors::default();
    match command.name.as_str() {
        "bun" | "bunx" | "deno" | "npm" | "npx" | "pnpm" | "pnpx" | "yarn" => {
            mirrors.read_npm(&text_of(&home.join(".npmrc")));
        }
        "pipx" => {
            for file in [
                "/etc/pip.conf",
                ".pip/pip.conf",
                ".config/pip/pip.conf",
                "Library/Application Support/pip/pip.conf",
            ] {
                mirrors.read_pip(&text_of(&home.join(file)));
            }
        }
        "uv" if !command.env.contains_key("UV_NO_CONFIG") => {
            for file in ["/etc/uv/uv.toml", ".config/uv/uv.toml"] {
                mirrors.read_uv(&text_of(&home.join(file)));
            }
        }
        _ => {}
    }
    // npm reads its variables in either case, and uv has an older name for its own.
    let is_set = |name: &str| {
        command.env.keys().any(|set| {
            set.eq_ignore_ascii_case(name) || set == "UV_INDEX_URL" && name == "UV_DEFAULT_INDEX"
        })
    };
    mirrors.urls.retain(|name, _| !is_set(name));
    mirrors
}

impl Mirrors {
    fn read_npm(&mut self, text: &str) {
        for (key, value) in ini_settings(text) {
            if key == "registry" || key.starts_with('@') && key.ends_with(":registry") {
                self.add_urls(&format!("npm_config_{key}"), [value]);
            }
            if key == "registry" {
                // Deno reads only this spelling.
                self.add_urls("NPM_CONFIG_REGISTRY", [value]);
            } else if key == "cafile" {
                self.certificates
                    .insert("npm_config_cafile".into(), value.into());
            }
        }
    }

    fn read_pip(&mut self, text: &str) {
        // A list goes on in indented lines.
        let text = text.replace("\n ", " ").replace("\n\t", " ");
        for (key, value) in ini_settings(&text) {
            match key.replace('_', "-").as_str() {
                "index-url" => self.add_urls("PIP_INDEX_URL", [value]),
                "extra-index-url" => self.add_urls("PIP_EXTRA_INDEX_URL", value.split_whitespace()),
                "cert" => _ = self.certificates.insert("PIP_CERT".into(), value.into()),
                _ => {}
            }
        }
    }

    fn read_uv(&mut self, text: &str) {
        let settings = toml::Value::Table(text.parse().unwrap_or_default());
        let list = |key| {
            settings
                .get(key)
                .and_then(toml::Value::as_array)
                .into_iter()
                .flatten()
        };
        let is_on =
            |table: &toml::Value, key| table.get(key).and_then(toml::Value::as_bool) == Some(true);
        let indexes = |is_default| {
            let general = list("index").filter(move |index| {
                is_on(index, "default") == is_default && !is_on(index, "explicit")
            });
            general.filter_map(|index| index.get("url"))
        };
        let default = indexes(true).chain(settings.get("index-url")).take(1);
        self.add_urls("UV_DEFAULT_INDEX", default.filter_map(toml::Value::as_str));
        let others = indexes(false).chain(list("extra-index-url"));
        self.add_urls("UV_INDEX", others.filter_map(toml::Value::as_str));
        for (key, variable) in [
            ("native-tls", "UV_NATIVE_TLS"),
            ("system-certs", "UV_SYSTEM_CERTS"),
        ] {
            if is_on(&settings, key) {
                self.switches.push(variable);
            }
        }
    }

    fn add_urls<'a>(&mut self, variable: &str, urls: impl IntoIterator<Item = &'a str>) {
        let urls: Vec<String> = urls
            .into_iter()
            .filter(|url| url.contains("://"))
            .map(without_secrets)
            .collect();
        if !urls.is_empty() {
            self.urls.insert(variable.into(), urls.join(" "));
        }
    }
}

fn ini_settings(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let settings = text.lines().filter_map(|line| line.split_once('='));
    settings.map(|(key, value)| (key.trim(), value.trim().trim_matches(['"', '\''])))
}
