//! Why the ledger could not be read or written. A failed write has changed nothing.

use std::path::PathBuf;

use crate::BuyerId;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("The ledger {} cannot be opened: {cause}.", path.display())]
    Open { path: PathBuf, cause: String },
    #[error("The ledger {} was written by a newer Tollbar. Update Tollbar to open it.", .0.display())]
    Newer(PathBuf),
    #[error("The ledger failed: {0}.")]
    Storage(String),
    #[error("The ledger is damaged: {0}.")]
    Damaged(String),
    #[error(
        "This Tollbar has been moved to another computer, so its ledger takes no more changes."
    )]
    Frozen,
    #[error("The ledger has no buyer with the number {}.", .0.0)]
    NoSuchBuyer(BuyerId),
    #[error("The ledger was asked to charge what had not been reserved.")]
    NotReserved,
    #[error("The ledger is closed, because Tollbar is stopping.")]
    Closed,
}
