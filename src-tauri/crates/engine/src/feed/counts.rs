//! Exact counts of calls by outcome, whether or not their rows are still held.

use tollbar_ledger::ServerId;

use super::recent::{MAX_WINDOW_SECONDS, Recent, Second};
use super::{Outcome, OutcomeCounts};
use crate::setup::Setup;

const BARS: i64 = 120;

/// Whose calls are counted.
#[derive(Clone, Copy)]
pub enum Counted {
    AllServers,
    Server(ServerId),
    /// The filter names a server that the feed does not know.
    Nothing,
}

impl Counted {
    fn includes(self, id: ServerId) -> bool {
        match self {
            Counted::AllServers => true,
            Counted::Server(wanted) => wanted == id,
            Counted::Nothing => false,
        }
    }
}

pub struct Chart {
    pub total: OutcomeCounts,
    /// Oldest first.
    pub bars: Vec<OutcomeCounts>,
    pub bar_seconds: u32,
}

impl Recent {
    /// `server` is an id or a name. The name of a removed server is looked for among the calls.
    pub fn counted(&self, setup: &Setup, server: Option<&str>) -> Counted {
        let Some(server) = server else {
            return Counted::AllServers;
        };
        let among_calls = || {
            let call = self
                .calls
                .iter()
                .flatten()
                .find(|call| call.server == server)?;
            Some(call.server_id)
        };
        setup
            .server_id(server)
            .or_else(among_calls)
            .map_or(Counted::Nothing, Counted::Server)
    }

    /// How many calls have had this outcome since Tollbar started.
    pub fn total(&self, counted: Counted, outcome: Outcome) -> u64 {
        let servers = self.totals.iter().filter(|(id, _)| counted.includes(**id));
        servers.map(|(_, totals)| totals[outcome as usize]).sum()
    }

    /// The calls of the `window_seconds` that end at `until_ms`.
    pub fn chart(&self, counted: Counted, window_seconds: u32, until_ms: i64) -> Chart {
        let bar_seconds = i64::from(window_seconds).clamp(BARS, MAX_WINDOW_SECONDS) / BARS;
        let last_second = until_ms / 1000;
        let first_bar = last_second / bar_seconds - (BARS - 1);
        let mut total = OutcomeCounts::default();
        let mut bars = vec![OutcomeCounts::default(); BARS as usize];
        for Second { second, servers } in &self.seconds {
            if !(first_bar * bar_seconds..=last_second).contains(second) {
                continue;
            }
            let bar = &mut bars[(second / bar_seconds - first_bar) as usize];
            for server in servers.iter().filter(|server| counted.includes(server.id)) {
                bar.add(server.counts);
                total.add(server.counts);
            }
        }
        Chart {
            total,
            bars,
            bar_seconds: bar_seconds as u32,
        }
    }
}

impl OutcomeCounts {
    pub(super) fn count(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Paid => self.paid += 1,
            Outcome::Free => self.free += 1,
            Outcome::PaymentRequired => self.payment_required += 1,
            Outcome::Failed => self.failed += 1,
            Outcome::Refused => self.refused += 1,
            Outcome::Pending => self.pending += 1,
            Outcome::Refund => {}
        }
    }

    fn add(&mut self, other: OutcomeCounts) {
        self.paid += other.paid;
        self.free += other.free;
        self.payment_required += other.payment_required;
        self.failed += other.failed;
        self.refused += other.refused;
        self.pending += other.pending;
    }
}
