//! The results of strangers' free calls, for repeats under the same idempotency key.
//!
//! A buyer's are on disk. A stranger must cost no row, so these are in memory, and the oldest make
//! way.

use lru::LruCache;
use parking_lot::Mutex;
use tollbar_ledger::{DAY_MS, Digest};

const MAX_BYTES: usize = 16 << 20;
const MAX_RESULT_BYTES: usize = 1 << 20;
/// What an entry takes beside its result.
const ENTRY_BYTES: usize = 256;

#[derive(Clone)]
pub struct FreeResult {
    /// Stands for the request.
    pub digest: Digest,
    pub result: String,
    pub at_ms: i64,
}

pub struct FreeResults(Mutex<Kept>);

struct Kept {
    /// By a hash of the caller and the idempotency key.
    results: LruCache<Digest, FreeResult>,
    bytes: usize,
}

impl Default for FreeResults {
    fn default() -> FreeResults {
        FreeResults(Mutex::new(Kept {
            results: LruCache::unbounded(),
            bytes: 0,
        }))
    }
}

impl FreeResult {
    fn bytes(&self) -> usize {
        self.result.len() + ENTRY_BYTES
    }
}

impl FreeResults {
    pub fn get(&self, subject: Digest, now_ms: i64) -> Option<FreeResult> {
        self.0
            .lock()
            .results
            .get(&subject)
            .filter(|kept| now_ms - kept.at_ms < DAY_MS)
            .cloned()
    }

    pub fn keep(&self, subject: Digest, result: FreeResult) {
        if result.result.len() > MAX_RESULT_BYTES {
            return;
        }
        let mut kept = self.0.lock();
        kept.bytes += result.bytes();
        if let Some(replaced) = kept.results.put(subject, result) {
            kept.bytes -= replaced.bytes();
        }
        while kept.bytes > MAX_BYTES
            && let Some((_, oldest)) = kept.results.pop_lru()
        {
            kept.bytes -= oldest.bytes();
        }
    }
}
