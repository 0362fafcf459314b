//! Why the ledger could not be read or written. A failed write has changed nothing.

use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("The ledger {} cannot be opened: {cause}.", path.display())]
    Open { path: PathBuf, cause: String },
    #[error("The ledger {} was written by a newer Tollbar. Update Tollbar to open it.", .0.display())]
    Newer(PathBuf),
    #[error("The ledger failed: {0}.")]
    Storage(Arc<rusqlite::Error>),
    #[error("The ledger is damaged: {0}.")]
    Damaged(Arc<rusqlite::Error>),
    #[error(
        "This Tollbar has been moved to another computer, so its ledger takes no more changes."
    )]
    Frozen,
    #[error("The ledger is closed, because Tollbar is stopping.")]
    Closed,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DatabaseCorrupt) => Error::Damaged(Arc::new(error)),
            Some(rusqlite::ErrorCode::OperationInterrupted) => Error::Closed,
            _ => Error::Storage(Arc::new(error)),
        }
    }
}
