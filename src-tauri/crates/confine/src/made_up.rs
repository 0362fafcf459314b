//! A made-up computer for tests. In all its texts, `~` stands for its home folder.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Invocation, OffLimits};

pub struct Computer {
    _root: TempDir,
    pub off_limits: OffLimits,
}

impl Computer {
    /// Each entry lies in the home, and is `folder/`, `link -> target`, `file` or `file: text`.
    pub fn with(entries: &[&str]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().join("home");
        let data_folder = home.join(".local/share/tollbar");
        fs::create_dir_all(&data_folder).unwrap();
        let computer = Self {
            off_limits: OffLimits::new(&home, &data_folder),
            _root: root,
        };
        entries.iter().for_each(|entry| computer.add(entry));
        computer
    }

    pub fn add(&self, entry: &str) {
        let (name, text) = entry.split_once(": ").unwrap_or((entry, ""));
        let (name, target) = name.split_once(" -> ").unwrap_or((name, ""));
        let path = self.off_limits.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if name.ends_with('/') {
            fs::create_dir_all(path).unwrap();
        } else if target.is_empty() {
            fs::write(&path, self.full(text)).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        } else {
            symlink(self.full(target), path).unwrap();
        }
    }

    pub fn full(&self, text: &str) -> String {
        text.replace('~', self.off_limits.home.to_str().unwrap())
    }

    pub fn short(&self, path: impl AsRef<Path>) -> String {
        let path = path.as_ref().to_str().unwrap();
        path.replace(self.off_limits.home.to_str().unwrap(), "~")
    }

    /// The paths with spaces between, and without the home at their start.
    pub fn list(&self, paths: &[PathBuf]) -> String {
        let names = paths.iter().map(|path| self.short(path).replace("~/", ""));
        names.collect::<Vec<_>>().join(" ")
    }

    /// From `NAME=VALUE… PROGRAM ARGUMENT…`. `PWD` is the working folder, and `PATH` is `~/bin` unless it is set.
    pub fn invocation(&self, line: &str) -> Invocation {
        let words = shlex::split(&self.full(&format!("PATH=~/bin PWD=~ {line}"))).unwrap();
        let variables: Vec<_> = words
            .iter()
            .map_while(|word| word.split_once('='))
            .collect();
        let value = |wanted| {
            variables
                .iter()
                .rfind(|(name, _)| *name == wanted)
                .unwrap()
                .1
        };
        let program = &words[variables.len()];
        let found = which::which_in(program, Some(value("PATH")), value("PWD"));
        Invocation {
            program: found.unwrap_or(Path::new("/usr/bin").join(program)),
            args: words[variables.len() + 1..].to_vec(),
            env: variables
                .iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            cwd: value("PWD").into(),
        }
    }
}
