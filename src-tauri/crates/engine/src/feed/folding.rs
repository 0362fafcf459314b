//! Gives one caller's repeated 402s for one thing a single row. Each is still held, for its own
//! story.

use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;

use tollbar_money::Micros;
use tollbar_sale::CallEnd;

use super::entry::FeedEntry;
use super::recent::ROWS_PER_OUTCOME;

const FOLD_WITHIN_MS: i64 = 60_000;

/// The latest 402 of each run, by a hash of its caller and its item.
#[derive(Default)]
pub struct Folds(HashMap<u64, Latest>);

struct Latest {
    seq: u64,
    price: Micros,
}

impl Folds {
    /// `offers` are the 402s that are held, oldest first.
    pub fn take(&mut self, call: &mut FeedEntry, offers: &mut VecDeque<FeedEntry>) {
        let is_offer = matches!(call.end, CallEnd::Offered(_));
        if !is_offer && self.0.is_empty() {
            return;
        }
        let caller = call.key.filter(|_| call.sent_key).ok_or(call.address);
        let run = self
            .0
            .hasher()
            .hash_one((call.server_id, &call.item, caller));
        let CallEnd::Offered(price) = call.end else {
            self.0.remove(&run);
            return;
        };
        let latest = self
            .0
            .insert(
                run,
                Latest {
                    seq: call.seq,
                    price,
                },
            )
            .filter(|latest| latest.price == price);
        let before = latest.and_then(|latest| {
            offers
                .binary_search_by_key(&latest.seq, |offer| offer.seq)
                .ok()
        });
        if let Some(before) = before
            .map(|at| &mut offers[at])
            .filter(|before| call.at_ms - before.at_ms < FOLD_WITHIN_MS)
        {
            call.id = before.id;
            call.repeats = before.repeats.saturating_add(1);
            before.folded_ms = Some(call.at_ms);
        }
        if self.0.len() > 2 * ROWS_PER_OUTCOME {
            let oldest = offers.front().map_or(0, |offer| offer.seq);
            self.0.retain(|_, latest| latest.seq >= oldest);
        }
    }
}
