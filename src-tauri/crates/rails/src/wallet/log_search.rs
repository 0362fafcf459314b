//! Finding the log that says how an authorization was used, on whatever node the owner has.
//!
//! A node may have pruned old blocks, may search only a few blocks at a time, and may limit its rate. So the
//! likeliest blocks come first, and a search that is cut short goes on from there at the next look.

use std::collections::VecDeque;

use alloy_primitives::{Address, B256, U64, keccak256};
use serde_json::json;

use super::chain::{Block, Log, NodeError, used};
use super::{Authorization, Chain, Network};
use crate::ServiceError;

/// How many blocks nodes search at once: public ones, and the free plans of keyed ones.
const SPANS: [u64; 6] = [500, 100, 50, 10, 5, 1];
const REQUESTS_PER_LOOK: usize = 400;
/// Allows for this computer's clock being ahead of the chain's.
const CLOCK_MARGIN_SECONDS: i64 = 600;

/// An authorization's payer and nonce.
pub type Subject = (Address, B256);

/// The blocks that are still to be searched, likeliest first.
pub struct Search(VecDeque<Blocks>);

/// From `first` up to `end`, which is left out.
#[derive(Clone, Copy)]
struct Blocks {
    first: u64,
    end: u64,
}

impl Chain {
    /// `since_seconds` is when the authorization was last known to be unused.
    pub(super) async fn find_use(
        &self,
        network: &Network,
        authorization: &Authorization,
        head: u64,
        since_seconds: i64,
    ) -> Result<Log, ServiceError> {
        let subject = (authorization.from, authorization.nonce);
        let begun = self.searches.lock().remove(&subject);
        let mut search = match begun {
            Some(search) => search,
            None => {
                // Unless the computer slept, it was used a moment ago.
                if let Some(log) = self.search_newest(network, subject, head).await? {
                    return Ok(log);
                }
                self.plan_search(head, since_seconds, authorization.valid_before())
                    .await?
            }
        };
        let found = self.go_on(&mut search, network, subject).await;
        if found.is_err() && !search.0.is_empty() {
            self.searches.lock().insert(subject, search);
        }
        found
    }

    /// Searches as many of the newest blocks as the node allows at once.
    pub(super) async fn search_newest(
        &self,
        network: &Network,
        subject: Subject,
        head: u64,
    ) -> Result<Option<Log>, ServiceError> {
        let mut span = SPANS[0];
        loop {
            let newest = Blocks {
                first: (head + 1).saturating_sub(span),
                end: head + 1,
            };
            match (
                self.search_once(network, subject, newest).await,
                narrower_than(span),
            ) {
                (Err(NodeError::Refused(_) | NodeError::Pruned), Some(narrower)) => span = narrower,
                (found, _) => return Ok(found?),
            }
        }
    }

    /// A payment lands between its sale and its authorization's end. Only a cancellation can come later.
    async fn plan_search(
        &self,
        head: u64,
        since_seconds: i64,
        valid_before: i64,
    ) -> Result<Search, ServiceError> {
        let expired = self.first_block_since(valid_before, head + 1).await?;
        let sold = self.first_block_since(since_seconds, expired).await?;
        let earliest = self
            .first_block_since(since_seconds - CLOCK_MARGIN_SECONDS, sold)
            .await?;
        Ok(Search(VecDeque::from([
            Blocks {
                first: sold,
                end: expired,
            },
            Blocks {
                first: earliest,
                end: sold,
            },
            Blocks {
                first: expired,
                end: head + 1,
            },
        ])))
    }

    async fn go_on(
        &self,
        Search(left): &mut Search,
        network: &Network,
        subject: Subject,
    ) -> Result<Log, ServiceError> {
        let mut span = SPANS[0];
        for _ in 0..REQUESTS_PER_LOOK {
            left.retain(|blocks| blocks.first < blocks.end);
            let Some(&Blocks { first, end }) = left.front() else {
                let reason = "the authorization is used, but the node has no log of it. One that keeps more history may";
                return Err(ServiceError::Answer(reason.into()));
            };
            let next = Blocks {
                first,
                end: end.min(first + span),
            };
            match self.search_once(network, subject, next).await {
                Ok(Some(log)) => return Ok(log),
                Ok(None) => left[0].first = next.end,
                // Whatever is older than a pruned block is pruned too.
                Err(NodeError::Pruned) if next.end == first + 1 => {
                    left.iter_mut()
                        .for_each(|blocks| blocks.first = blocks.first.max(next.end));
                }
                // The newer half may still be there, and goes first.
                Err(NodeError::Pruned) => {
                    let middle = first.midpoint(next.end);
                    left[0].first = next.end;
                    left.push_front(Blocks { first, end: middle });
                    left.push_front(Blocks {
                        first: middle,
                        end: next.end,
                    });
                }
                Err(error @ NodeError::Refused(_)) => {
                    span = narrower_than(next.end - first).ok_or(error)?
                }
                Err(NodeError::Service(error)) => return Err(error),
            }
        }
        Err(ServiceError::Answer(
            "the authorization is used, and the search for its log goes on".into(),
        ))
    }

    async fn search_once(
        &self,
        network: &Network,
        (payer, nonce): Subject,
        Blocks { first, end }: Blocks,
    ) -> Result<Option<Log>, NodeError> {
        let events = [used(), keccak256("AuthorizationCanceled(address,bytes32)")];
        let filter = json!({
            "address": network.usdc,
            "topics": [events, payer.into_word(), nonce],
            "fromBlock": U64::from(first),
            "toBlock": U64::from(end - 1),
        });
        Ok(self
            .ask::<Vec<Log>>("eth_getLogs", json!([filter]))
            .await?
            .pop())
    }

    /// The first block of that time or later, or `end` if none before it is. It steps back ever further and then
    /// bisects, so it asks for no block much older than that.
    async fn first_block_since(&self, seconds: i64, end: u64) -> Result<u64, ServiceError> {
        let mut low = 0;
        let mut high = end;
        let mut step = 1;
        while low < high {
            let tried = high.saturating_sub(step).max(low.midpoint(high));
            if self.is_since(tried, seconds).await? {
                high = tried;
                step = step.saturating_mul(2);
            } else {
                low = tried + 1;
            }
        }
        Ok(high)
    }

    /// For a block that it has pruned, a node answers null or an error. Such a block is old.
    async fn is_since(&self, number: u64, seconds: i64) -> Result<bool, ServiceError> {
        match self
            .ask::<Option<Block>>("eth_getBlockByNumber", json!([U64::from(number), false]))
            .await
        {
            Ok(block) => {
                Ok(block.is_some_and(|block| block.timestamp.saturating_to::<i64>() >= seconds))
            }
            Err(NodeError::Pruned) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

fn narrower_than(span: u64) -> Option<u64> {
    SPANS.into_iter().find(|narrower| *narrower < span)
}
