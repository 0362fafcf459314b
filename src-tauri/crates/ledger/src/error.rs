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
    Storage(Arc<sqlx::Error>),
    #[error("The ledger is damaged: {0}.")]
    Damaged(Arc<sqlx::Error>),
    #[error("This Tollbar has been moved to another computer, so its ledger takes no more changes.")]
    Frozen,
    #[error("The ledger is closed, because Tollbar is stopping.")]
    Closed,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Error {
        const SQLITE_CORRUPT: u32 = 11;
        let code = error.as_database_error().and_then(|error| error.code()?.parse::<u32>().ok());
        match code.map(|extended| extended & 0xff) {
            Some(SQLITE_CORRUPT) => Error::Damaged(Arc::new(error)),
            _ => Error::Storage(Arc::new(error)),
        }
    }
}
