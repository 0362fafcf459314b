//! A number of bytes that requests share.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct MemoryBudget {
    free_bytes: Arc<Semaphore>,
    total_bytes: usize,
}

/// A share of a budget, which is given back when it is dropped. The default is no share.
#[derive(Default)]
pub struct MemoryPermit(Option<OwnedSemaphorePermit>);

impl MemoryBudget {
    /// Anything of this size or less needs no share.
    pub const UNCOUNTED_BYTES: usize = 16 << 10;

    pub fn new(total_bytes: usize) -> MemoryBudget {
        MemoryBudget {
            free_bytes: Arc::new(Semaphore::new(total_bytes)),
            total_bytes,
        }
    }

    pub fn total_bytes(&self) -> usize {
        self.total_bytes
    }

    /// `None` if that much is not free now.
    pub fn try_take(&self, bytes: usize) -> Option<MemoryPermit> {
        let bytes = u32::try_from(bytes).ok()?;
        let permit = self.free_bytes.clone().try_acquire_many_owned(bytes).ok()?;
        Some(MemoryPermit(Some(permit)))
    }
}

impl MemoryPermit {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Adds another share of the same budget.
    pub fn merge(&mut self, other: MemoryPermit) {
        match (&mut self.0, other.0) {
            (Some(own), Some(more)) => own.merge(more),
            (None, more) => self.0 = more,
            (Some(_), None) => {}
        }
    }
}
