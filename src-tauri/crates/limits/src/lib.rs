//! The parts that limits are built from. They know nothing of buyers or money.

mod keyed_lock;
mod memory;
mod recent;
mod window;

pub use keyed_lock::{KeyedGuard, KeyedLock};
pub use memory::{MemoryBudget, MemoryPermit};
pub use recent::RecentSet;
pub use window::{FixedWindow, HOUR_MS, MINUTE_MS};
