//! Where a server's grants give less than they seem to, judged by what is on the disk now.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Grants;
use crate::hidden::{env_file_in, holds_packages, is_env_name};
use crate::places::{extension_of, is_within, name_of, start_of};
use crate::settings::is_database;

const SQLITE_HEADER: &str = "SQLite format 3";
/// A project keeps its database near its root, and a granted folder may be of any size.
const SEARCH_DEPTH: usize = 2;
const MOST_SEARCHED: usize = 1000;
const MOST_DATABASES: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Caution {
    pub kind: CautionKind,
    pub path: PathBuf,
}

/// The most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CautionKind {
    /// A grant that does not exist.
    Missing,
    /// A granted folder's `.env`, which is not granted itself.
    HiddenEnv,
    /// A database that is granted to write, without the folder in which it keeps its journal.
    DatabaseAlone,
    /// A database in a folder that is only read.
    DatabaseOnlyRead,
    /// Another file that is granted to write without its folder, so that it cannot be replaced.
    FileAlone,
}

impl Grants {
    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.read.iter().chain(&self.write)
    }

    pub fn missing(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths().filter(|path| !path.exists())
    }

    /// The granted files of variables.
    pub fn env_files(&self) -> Vec<PathBuf> {
        let linked: Vec<PathBuf> = self.paths().filter_map(|path| env_file_in(path)).collect();
        let is_env =
            |path: &&PathBuf| path.file_name().is_some_and(is_env_name) || linked.contains(path);
        self.paths().filter(is_env).cloned().collect()
    }

    /// It blocks on the disk.
    pub fn cautions(&self) -> Vec<Caution> {
        let mut cautions = Vec::new();
        let mut add = |kind, path: &Path| {
            cautions.push(Caution {
                kind,
                path: path.into(),
            })
        };
        for path in self.missing() {
            add(CautionKind::Missing, path);
        }
        for file in self.paths().filter_map(|path| env_file_in(path)) {
            if !self.paths().any(|granted| *granted == file) {
                add(CautionKind::HiddenEnv, &file);
            }
        }
        let has_its_folder =
            |file: &Path| file.parent().is_some_and(|it| is_within(it, &self.write));
        for file in self
            .write
            .iter()
            .filter(|path| path.is_file() && !has_its_folder(path))
        {
            if is_database(file) || start_of(file, SQLITE_HEADER.len() as u64) == SQLITE_HEADER {
                add(CautionKind::DatabaseAlone, file);
            } else if extension_of(file) != "log" {
                add(CautionKind::FileAlone, file);
            }
        }
        let databases = self.read.iter().flat_map(|folder| databases_in(folder));
        for file in databases
            .filter(|file| !is_within(file, &self.write))
            .take(MOST_DATABASES)
        {
            add(CautionKind::DatabaseOnlyRead, &file);
        }
        cautions.sort();
        cautions.dedup();
        cautions
    }
}

fn databases_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_searched = |entry: &DirEntry| {
        let holds_packages = entry.file_type().is_dir() && holds_packages(entry.path());
        !holds_packages && !name_of(entry.path()).starts_with('.')
    };
    let entries = WalkDir::new(folder).min_depth(1).max_depth(SEARCH_DEPTH);
    entries
        .into_iter()
        .filter_entry(is_searched)
        .take(MOST_SEARCHED)
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| is_database(path) && path.is_file())
}
