//! A fixed rate window.

pub const MINUTE_MS: i64 = 60_000;
pub const HOUR_MS: i64 = 60 * MINUTE_MS;

/// Counts that start again from nothing every `SPAN_MS`. A window opens at its first use.
///
/// `T` is one count, or several that share the window.
#[derive(Default)]
pub struct FixedWindow<const SPAN_MS: i64, T = u32> {
    ends_ms: i64,
    counts: T,
}

impl<const SPAN_MS: i64, T: Default> FixedWindow<SPAN_MS, T> {
    /// The counts of the window that is open now.
    pub fn current(&mut self, now_ms: i64) -> &mut T {
        if !self.is_open(now_ms) {
            self.ends_ms = now_ms + SPAN_MS;
            self.counts = T::default();
        }
        &mut self.counts
    }

    /// The counts of the window that was opened last, for correcting one of them.
    pub fn latest(&mut self) -> &mut T {
        &mut self.counts
    }

    /// A window also closes when the clock is set back to before its start.
    pub fn is_open(&self, now_ms: i64) -> bool {
        (self.ends_ms - SPAN_MS..self.ends_ms).contains(&now_ms)
    }

    pub fn ends_ms(&self) -> i64 {
        self.ends_ms
    }
}

impl<const SPAN_MS: i64> FixedWindow<SPAN_MS> {
    /// Counts one use, unless the window has had `limit` already.
    pub fn take(&mut self, limit: u32, now_ms: i64) -> bool {
        let taken = self.current(now_ms);
        if *taken >= limit {
            return false;
        }
        *taken += 1;
        true
    }

    /// Takes back one use that turned out not to count.
    pub fn give_back(&mut self) {
        self.counts = self.counts.saturating_sub(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_window_refuses_until_it_ends_or_the_clock_goes_back() {
        let mut window = FixedWindow::<1000>::default();
        assert!(window.take(1, 5500));
        assert!(!window.take(1, 6499));
        assert!(window.take(1, 6500));
        assert!(window.take(1, 100));
        window.give_back();
        assert!(window.take(1, 101));
        assert!(!window.take(1, 102));
    }
}
