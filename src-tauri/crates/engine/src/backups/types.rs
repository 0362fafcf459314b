//! Backups, restoring one, and moving to another computer.

use crate::data::data;

data! {
    /// It goes on selling meanwhile, unless it is moving.
    pub struct Backup {
        /// A full path that is not taken. Null means a new file in the folder of backups.
        pub path: Option<String>,
        /// Encrypts the whole file. At least 12 characters. Without one, no secret but the signing secret goes into
        /// the file. A file in the folder of backups gets the daily backups' passphrase by default.
        pub passphrase: Option<String>,
        /// Stops selling here for good, so that two computers never spend one balance.
        pub moving: bool,
    }

    pub struct BackupMade {
        pub path: String,
        pub bytes: u64,
        pub encrypted: bool,
        /// What will have to be entered again after a restore on another computer.
        pub left_out: Vec<String>,
    }

    pub struct GetBackups {}

    pub struct BackupsView {
        pub daily: bool,
        pub keep: u32,
        pub folder: String,
        /// Whether new files in the folder are encrypted.
        pub has_passphrase: bool,
        /// Of the last backup of any kind.
        pub last_at_ms: Option<i64>,
        /// Why the last daily one failed.
        pub problem: Option<String>,
        /// Those in the folder, newest first.
        pub files: Vec<BackupFile>,
    }

    pub struct BackupFile {
        pub path: String,
        pub at_ms: i64,
        pub bytes: u64,
        pub encrypted: bool,
    }

    /// What is left out stays as it is.
    #[ts(optional_fields)]
    pub struct BackupsSet {
        pub daily: Option<bool>,
        /// From 1 to 365 daily ones. Those made by hand are never removed.
        pub keep: Option<u32>,
        /// A full path. Empty means `backups` in the data folder.
        pub folder: Option<String>,
        /// Secret. It encrypts the files that are made in the folder from now on. Empty removes it.
        pub passphrase: Option<String>,
    }

    /// Verifies the file, and only then replaces the data folder's contents. A window that is serving stops
    /// for it and starts again; it also works while the folder cannot be opened. It is refused while another
    /// process is serving.
    pub struct Restore {
        pub path: String,
        /// Null tries the passphrase of this folder's daily backups.
        pub passphrase: Option<String>,
    }

    pub struct Restored {
        pub backup_at_ms: i64,
        /// Where what was replaced is kept.
        pub kept_at: Option<String>,
        /// Null after a move, which leaves no gap.
        pub pause: Option<Pause>,
        /// What has to be entered again.
        pub left_out: Vec<String>,
    }

    /// Why nothing is sold.
    pub struct Pause {
        pub moved: bool,
        pub since_ms: i64,
        /// Some sentences: the gap, what has been caught up, and what to do.
        pub explanation: String,
    }

    /// Reads what providers have reported since the backup, then sells again. If one cannot be read, or the
    /// folder has been moved, it is refused unless forced.
    pub struct Resume {
        pub force: bool,
    }
}
