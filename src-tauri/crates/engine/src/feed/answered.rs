//! The recent calls that a new condition can be tried on.

use tollbar_money::Micros;
use tollbar_pricing::Item;
use tollbar_sale::CallEnd;

use super::entry::FeedEntry;
use super::live::LiveFeed;
use crate::settings::ServerSettings;

pub struct Answered {
    pub at_ms: i64,
    /// Whose allowance it would come out of.
    pub caller: String,
    pub arguments: String,
    pub discount_percent: u8,
    pub charged: Micros,
}

impl LiveFeed {
    /// Those whose arguments are still held whole, oldest first.
    pub fn answered_calls(&self, server: &ServerSettings, item: &Item) -> Vec<Answered> {
        let answered = |call: &FeedEntry| {
            let charged = match call.end {
                CallEnd::Free | CallEnd::Allowance => Micros::ZERO,
                CallEnd::Sold(receipt) if receipt.charged.is_positive() => receipt.charged,
                _ => return None,
            };
            Some(Answered {
                at_ms: call.at_ms,
                caller: call.buyer.map_or_else(
                    || format!("{:?}", call.address),
                    |buyer| format!("{buyer:?}"),
                ),
                arguments: call
                    .arguments
                    .as_ref()
                    .filter(|arguments| !arguments.truncated)?
                    .text
                    .clone(),
                discount_percent: call.quoted.as_ref()?.1.discount_percent,
                charged,
            })
        };
        let recent = self.modes[server.mode].lock();
        let own = recent
            .calls
            .iter()
            .flatten()
            .filter(|call| call.server_id == server.id && call.item == *item);
        let mut calls: Vec<Answered> = own.filter_map(answered).collect();
        calls.sort_by_key(|call| call.at_ms);
        calls
    }
}
