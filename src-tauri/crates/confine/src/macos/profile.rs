//! Turns a plan into a Seatbelt profile.
//!
//! Every path is passed as a parameter, so that no file's name can be read as a rule.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use crate::plan::{Plan, is_within};
use crate::{Grants, hidden};

/// What macOS keeps outside the folders of other Unix systems. All of `/System` would include
/// `/System/Volumes/Data`, which is the whole disk.
const ALSO_READABLE: &[&str] = &[
    "/Applications/Xcode.app",
    "/Library/Apple",
    "/Library/Developer/CommandLineTools",
    "/Library/Frameworks",
    "/System/Cryptexes",
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/private/etc/hosts",
    "/private/var/db/dyld",
    "/private/var/db/timezone",
    "/private/var/db/xcode_select_link",
    "/private/var/select",
];
const READ: &str = "file-read*";
const READ_AND_WRITE: &str = "file-read* file-write*";

/// Follows a grant's path, and matches whatever has a hidden name or lies under one.
fn hidden_below() -> String {
    let env = hidden::ENV;
    let names = format!("{env}[^/]*|[^/]*{env}|{}", hidden::NAMES.join("|"));
    format!("/([^/]+/)*({})(/|$)", names.replace('.', r"\."))
}

pub struct Profile {
    text: String,
    /// The text calls these `P0`, `P1` and so on.
    paths: Vec<PathBuf>,
}

impl Profile {
    /// It blocks on the disk.
    pub fn new(plan: &Plan, grants: &Grants, proxy_port: u16) -> Profile {
        let mut profile = Profile {
            text: include_str!("base.sb").into(),
            paths: Vec::new(),
        };
        profile.open_files(plan);
        profile.hide_secrets(plan);
        profile.open_sockets(plan);
        profile.open_ports(plan, grants, proxy_port);
        profile
    }

    /// The options for `sandbox-exec`.
    pub fn arguments(&self) -> Vec<OsString> {
        let mut arguments = vec!["-p".into(), self.text.clone().into()];
        for (number, path) in self.paths.iter().enumerate() {
            let mut definition = OsString::from(format!("P{number}="));
            definition.push(path);
            arguments.extend(["-D".into(), definition]);
        }
        arguments
    }

    fn open_files(&mut self, plan: &Plan) {
        let mut read: Vec<PathBuf> = ALSO_READABLE.iter().map(PathBuf::from).collect();
        read.extend(plan.read.clone());
        self.rule("allow", READ, "subpath", &read);
        // A process must open its working folder to learn where it is.
        self.rule("allow", READ, "literal", [&plan.cwd]);

        self.rule("deny", READ, "subpath", &plan.closed);
        let needed = plan.named.iter().chain([&plan.private.cache]);
        let reopened = needed.filter(|path| is_within(path, &plan.closed));
        self.rule("allow", READ, "subpath", reopened);
        self.rule("allow", READ_AND_WRITE, "subpath", &plan.write);

        // Resolving a path needs each folder and link on the way, but not their contents.
        let links: Vec<&PathBuf> = plan.links.iter().map(|link| &link.at).collect();
        self.rule("allow", "file-read-metadata", "literal", &links);
        let reachable = read.iter().chain(&plan.named).chain(&plan.write);
        let reachable = reachable.chain(links);
        self.rule("allow", "file-read-metadata", "path-ancestors", reachable);
    }

    fn hide_secrets(&mut self, plan: &Plan) {
        let hidden_below = hidden_below();
        let mut found = Vec::new();
        for grant in &plan.granted {
            let grant_path = self.parameter(grant);
            let pattern =
                format!(r#"(string-append "^" (regex-quote {grant_path}) #"{hidden_below}")"#);
            let mut filters = format!("(regex {pattern})");
            for named in &plan.named {
                let below = named.strip_prefix(grant).unwrap_or(Path::new(""));
                if below.iter().any(hidden::is_hidden_name) {
                    filters += &format!(" (require-not (subpath {}))", self.parameter(named));
                }
            }
            self.text += &format!("(deny {READ_AND_WRITE} (require-all {filters}))\n");
            found.extend(hidden::find(grant, &plan.named, &plan.write, |_| {}));
        }
        // The pattern misses a file of another name that a `.env` links to.
        found.retain(|path| is_within(path, &plan.granted));
        self.rule("deny", READ_AND_WRITE, "subpath", &found);
        self.rule("deny", "file-write*", "subpath", &plan.read_only);

        // Rules go by path, so moving a folder into the private home would show what is hidden in it.
        let holders = found.iter().flat_map(|path| path.ancestors().skip(1));
        let mut fixed: BTreeSet<&Path> = holders.filter(|it| is_within(it, &plan.write)).collect();
        fixed.extend(plan.write.iter().map(PathBuf::as_path));
        fixed.retain(|path| path.is_dir());
        self.rule("deny", "file-write-unlink", "literal", fixed);
    }

    /// Its own sockets, and those that were granted by name.
    fn open_sockets(&mut self, plan: &Plan) {
        let own = plan.write.iter().filter(|it| !is_within(it, &plan.granted));
        for folder in own.clone() {
            let folder = self.parameter(folder);
            self.text += &format!(
                "(allow network-bind network-inbound (local unix-socket (subpath {folder})))\n"
            );
        }
        let is_socket =
            |path: &&PathBuf| path.metadata().is_ok_and(|it| it.file_type().is_socket());
        for path in own.chain(plan.named.iter().filter(is_socket)) {
            let path = self.parameter(path);
            self.text +=
                &format!("(allow network-outbound (remote unix-socket (subpath {path})))\n");
        }
    }

    fn open_ports(&mut self, plan: &Plan, grants: &Grants, proxy_port: u16) {
        // Database drivers use no proxy, and this computer is the one host that a rule can name.
        let local_hosts = grants.hosts.iter().filter(|host| host.is_localhost());
        for port in local_hosts.map(|host| host.port()).chain([proxy_port]) {
            self.text += &format!("(allow network-outbound (remote tcp \"localhost:{port}\"))\n");
        }
        if let Some(port) = plan.served_port {
            self.text +=
                &format!("(allow network-bind network-inbound (local tcp \"localhost:{port}\"))\n");
        }
        // Go and pip have the system check certificates. It may fetch a certificate to do so.
        if !plan.ports.is_empty() {
            self.text += "(allow mach-lookup (global-name \"com.apple.trustd.agent\"))\n";
        }
    }

    /// Adds one rule for each path. With no path it adds none, since a rule without a filter covers all.
    fn rule(
        &mut self,
        action: &str,
        operations: &str,
        filter: &str,
        paths: impl IntoIterator<Item: AsRef<Path>>,
    ) {
        for path in paths {
            let path = self.parameter(path.as_ref());
            self.text += &format!("({action} {operations} ({filter} {path}))\n");
        }
    }

    /// The expression that stands for a path.
    fn parameter(&mut self, path: &Path) -> String {
        let known = self.paths.iter().position(|known| known == path);
        let number = known.unwrap_or_else(|| {
            self.paths.push(path.into());
            self.paths.len() - 1
        });
        format!("(param \"P{number}\")")
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{Level, Network, OffLimits, trial};

    const PROXY_PORT: u16 = 50_001;

    struct Computer {
        _folder: tempfile::TempDir,
        root: PathBuf,
    }

    impl Computer {
        fn with(files: &[&str]) -> Computer {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().canonicalize().unwrap();
            for file in files {
                fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
                fs::write(root.join(file), "").unwrap();
            }
            Computer {
                _folder: folder,
                root,
            }
        }

        fn grants(&self, read: &[&str], write: &[&str]) -> Grants {
            Grants {
                read: read.iter().map(|path| self.root.join(path)).collect(),
                write: write.iter().map(|path| self.root.join(path)).collect(),
                ..Grants::default()
            }
        }

        fn profile(&self, grants: Grants, served_port: Option<u16>) -> Profile {
            let mut start = trial::start(self.root.join("data/server"));
            start.policy.off_limits =
                OffLimits::new(&self.root.join("home"), &self.root.join("data"));
            start.policy.grants = grants.clone();
            start.served_port = served_port;
            Profile::new(
                &Plan::new(&start, Level::Full).unwrap(),
                &grants,
                PROXY_PORT,
            )
        }

        /// The rules that name this computer's files, with their parameters filled in.
        fn rules(&self, grants: Grants) -> Vec<String> {
            let profile = self.profile(grants, None);
            let mut text = profile.text;
            for (number, path) in profile.paths.iter().enumerate() {
                if let Ok(path) = path.strip_prefix(&self.root) {
                    let parameter = format!("(param \"P{number}\")");
                    text = text.replace(&parameter, &format!("<{}>", path.display()));
                }
            }
            let rules = text.lines().filter(|line| line.contains('<'));
            rules.map(String::from).collect()
        }
    }

    fn containing<'a>(lines: impl IntoIterator<Item = &'a str>, word: &str) -> Vec<&'a str> {
        lines.into_iter().filter(|it| it.contains(word)).collect()
    }

    #[test]
    fn only_the_grants_and_the_private_folders_are_opened() {
        let computer = Computer::with(&["home/project/main.py", "home/out/a", "home/.ssh/id"]);
        let rules = computer.rules(computer.grants(&["home/project"], &["home/out"]));
        assert_eq!(
            containing(rules.iter().map(String::as_str), "(allow file-read* "),
            [
                "(allow file-read* (subpath <home/project>))",
                "(allow file-read* (literal <data/server/home>))",
                "(allow file-read* file-write* (subpath <data/server/cache>))",
                "(allow file-read* file-write* (subpath <data/server/home>))",
                "(allow file-read* file-write* (subpath <home/out>))",
            ]
        );
    }

    #[test]
    fn secrets_are_denied_after_every_allowance_unless_they_are_named() {
        let computer = Computer::with(&["home/app/.env.public", "home/app/api/production"]);
        std::os::unix::fs::symlink("production", computer.root.join("home/app/api/.env")).unwrap();
        let rules = computer.rules(computer.grants(&["home/app/.env.public"], &["home/app"]));
        let file_rules = containing(rules.iter().map(String::as_str), " file-");
        let first_denial = file_rules.iter().position(|it| it.starts_with("(deny"));
        assert_eq!(
            file_rules[first_denial.unwrap()..],
            [
                concat!(
                    r#"(deny file-read* file-write* (require-all (regex (string-append "^" (regex-quote <home/app>) "#,
                    r#"#"/([^/]+/)*(\.env[^/]*|[^/]*\.env|\.git|\.git-credentials|\.mcp\.json|\.netrc|\.npmrc|\.pypirc)(/|$)")) (require-not (subpath <home/app/.env.public>))))"#
                ),
                "(deny file-read* file-write* (subpath <home/app/api/production>))",
                "(deny file-write* (subpath <home/app/.env.public>))",
                "(deny file-write-unlink (literal <data/server/cache>))",
                "(deny file-write-unlink (literal <data/server/home>))",
                "(deny file-write-unlink (literal <home/app>))",
                "(deny file-write-unlink (literal <home/app/api>))",
            ]
        );
    }

    #[test]
    fn the_pattern_hides_the_names_that_linux_hides() {
        let pattern = regex_lite::Regex::new(&format!("^{}", hidden_below())).unwrap();
        let names = [
            ".env",
            ".env.local",
            ".envrc",
            ".git",
            ".github",
            ".git-credentials",
            ".mcp.json",
            ".mcp-json",
            ".npmrc",
            "a.env",
            "a.envy",
            ".venv",
            "env",
            "a\nb",
        ];
        for outer in names {
            for inner in names {
                let is_hidden = [outer, inner].map(|name| hidden::is_hidden_name(name.as_ref()));
                let path = format!("/{outer}/{inner}");
                assert_eq!(pattern.is_match(&path), is_hidden.contains(&true), "{path}");
            }
        }
    }

    #[test]
    fn no_name_of_a_file_becomes_part_of_the_text() {
        let name = "home/x\"))\n(allow default) ;\\";
        let computer = Computer::with(&[&format!("{name}/.env"), "home/plain/.env"]);
        let odd = computer.profile(computer.grants(&[], &[name]), None);
        let plain = computer.profile(computer.grants(&[], &["home/plain"]), None);
        assert_eq!(odd.text, plain.text);

        let path = computer.root.join(name);
        let number = odd.paths.iter().position(|it| *it == path).unwrap();
        let definition: [OsString; 2] =
            ["-D".into(), format!("P{number}={}", path.display()).into()];
        assert!(odd.arguments().windows(2).any(|pair| pair == definition));
    }

    #[test]
    fn the_network_is_the_proxy_the_granted_local_ports_and_the_served_port() {
        let hosts = ["localhost:5432", "db.example.com:3306"];
        let grants = Grants {
            hosts: hosts.map(|host| host.parse().unwrap()).into(),
            ..Grants::default()
        };
        let text = Computer::with(&[]).profile(grants, Some(50_002)).text;
        let mut rules = containing(text.lines(), "network");
        rules.retain(|rule| !rule.contains("unix-socket"));
        assert_eq!(
            rules,
            [
                r#"(allow network-outbound (remote tcp "localhost:5432"))"#,
                r#"(allow network-outbound (remote tcp "localhost:50001"))"#,
                r#"(allow network-bind network-inbound (local tcp "localhost:50002"))"#,
            ]
        );
    }

    #[test]
    fn a_socket_in_a_grant_is_reached_only_if_it_is_named() {
        let computer = Computer::with(&["home/app/main.py"]);
        let _listeners = ["home/app/db.sock", "home/app/agent.sock"]
            .map(|path| std::os::unix::net::UnixListener::bind(computer.root.join(path)).unwrap());
        let rules = computer.rules(computer.grants(&["home/app/db.sock"], &["home/app"]));
        assert_eq!(
            containing(rules.iter().map(String::as_str), "network-outbound"),
            ["data/server/cache", "data/server/home", "home/app/db.sock"].map(|path| format!(
                "(allow network-outbound (remote unix-socket (subpath <{path}>)))"
            ))
        );
    }

    #[test]
    fn all_is_denied_by_default_and_no_service_gives_a_way_out() {
        let computer = Computer::with(&[]);
        let offline = Grants {
            network: Network::None,
            ..Grants::default()
        };
        let offline = computer.profile(offline, None).text;
        let text = computer.profile(Grants::default(), None).text;
        let lines = text.lines().filter(|line| !line.starts_with(';'));
        let code = lines.collect::<Vec<_>>().join("\n");

        assert!(code.starts_with("(version 1)\n(deny default)\n"));
        assert_eq!(code.matches('(').count(), code.matches(')').count());
        assert_eq!(
            containing(code.split('"'), "com.apple."),
            [
                "com.apple.logd",
                "com.apple.system.notification_center",
                "com.apple.system.opendirectoryd.libinfo",
                "com.apple.trustd.agent",
            ]
        );
        assert!(!offline.contains("trustd"));
        for word in [
            "allow default",
            "appleevent",
            "lsopen",
            "job-creation",
            "kern.proc",
            "user-preference",
        ] {
            assert!(!code.contains(word), "{word}");
        }
    }
}
