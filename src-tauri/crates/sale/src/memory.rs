//! The memory that callers' large requests and results may take.

use tollbar_limits::{MemoryBudget, MemoryPermit};
use tollbar_mcp::MAX_REQUEST_BYTES;

const FOR_BUYERS: usize = 96 << 20;
const FOR_STRANGERS: usize = 48 << 20;

/// A request holds its share until its call ends, and a result until it is sent.
/// Strangers cannot take what is meant for buyers.
pub struct CallerMemory {
    pub buyers: MemoryBudget,
    pub strangers: MemoryBudget,
}

/// A server's result, with the memory that it takes.
pub struct CallResult {
    /// A JSON object, as the server wrote it but for what is masked.
    pub json: String,
    pub memory: MemoryPermit,
}

impl Default for CallerMemory {
    fn default() -> CallerMemory {
        CallerMemory {
            buyers: MemoryBudget::new(FOR_BUYERS),
            strangers: MemoryBudget::new(FOR_STRANGERS),
        }
    }
}

impl CallerMemory {
    pub fn of(&self, is_buyer: bool) -> &MemoryBudget {
        if is_buyer {
            &self.buyers
        } else {
            &self.strangers
        }
    }

    /// `None` if there is no room. This comes before the charge, so that callers who do not read
    /// cannot fill the memory with what they are owed.
    pub(crate) fn admit_result(&self, json: String, is_buyer: bool) -> Option<CallResult> {
        let mut memory = MemoryPermit::default();
        if json.len() > MemoryBudget::UNCOUNTED_BYTES {
            let budget = self.of(is_buyer);
            // A buyer's result is also kept for a retry.
            let copies = if is_buyer { 2 } else { 1 };
            // The largest result must fit beside the largest request.
            let most = budget.total_bytes() - MAX_REQUEST_BYTES;
            memory = budget.try_take(most.min(copies * json.len()))?;
        }
        Some(CallResult { json, memory })
    }
}
