//! Reads from the chain itself, over JSON-RPC, what became of an authorization.

use std::time::Duration;

use alloy_primitives::{Address, B256, Bytes, U64, U256, keccak256};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Authorization, Network};
use crate::ServiceError;
use crate::service::{self, Answer, Service};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Public nodes refuse to search many more blocks than this at once.
const BLOCKS_PER_SEARCH: u64 = 500;
const MAX_SEARCHES: usize = 100;
/// Allows for this computer's clock being ahead of the chain's.
const CLOCK_MARGIN_SECONDS: i64 = 600;

#[derive(Clone)]
pub struct Chain(Service);

#[derive(Debug, PartialEq, Eq)]
pub enum Fate {
    /// With the transaction's hash.
    Paid(String),
    /// Not used yet, and still good.
    Open,
    Expired,
    /// The payer cancelled it, or spent its nonce on something else.
    Withdrawn,
}

#[derive(Deserialize)]
struct Block {
    number: U64,
    timestamp: U64,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Log {
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
    transaction_hash: B256,
}

impl Chain {
    pub fn new(url: &str) -> Result<Chain, ServiceError> {
        Service::new(url).map(Chain)
    }

    async fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, ServiceError> {
        let request = self
            .0
            .client
            .post(self.0.url.clone())
            .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let Answer { status, body: answer, .. } = service::exchange(request, TIMEOUT).await?;
        if let Some(message) = answer["error"]["message"].as_str() {
            return Err(ServiceError::Answer(format!("{message:.200}")));
        }
        T::deserialize(&answer["result"]).map_err(|_| service::unusable(status))
    }

    pub async fn id(&self) -> Result<u64, ServiceError> {
        Ok(self.ask::<U64>("eth_chainId", json!([])).await?.to())
    }

    /// `since_seconds` is when the authorization was last known to be unused.
    pub async fn fate(
        &self,
        network: &Network,
        authorization: &Authorization,
        since_seconds: i64,
    ) -> Result<Fate, ServiceError> {
        // The state is read at the very block whose time is compared with the authorization's.
        let head: Block = self.ask("eth_getBlockByNumber", json!(["latest", false])).await?;
        let selector = &keccak256("authorizationState(address,bytes32)")[..4];
        let data = Bytes::from([selector, &authorization.from.into_word()[..], &authorization.nonce[..]].concat());
        let state: B256 = self.ask("eth_call", json!([{ "to": network.usdc, "data": data }, head.number])).await?;
        if state.is_zero() {
            return Ok(if head.timestamp.saturating_to::<i64>() >= authorization.valid_before() {
                Fate::Expired
            } else {
                Fate::Open
            });
        }

        // The state alone is also set by a cancellation, and by another authorization with this nonce.
        let log = self.find_use(network, authorization, head.number.to(), since_seconds).await?;
        #[derive(Deserialize)]
        struct Receipt {
            logs: Vec<Log>,
        }
        let receipt: Receipt = self.ask("eth_getTransactionReceipt", json!([log.transaction_hash])).await?;
        // One transaction can carry many payments. Each one's transfer follows its own log; with
        // a single payment, their order does not matter.
        let of_token: Vec<&Log> = receipt.logs.iter().filter(|other| other.address == network.usdc).collect();
        let transfer = [
            keccak256("Transfer(address,address,uint256)"),
            authorization.from.into_word(),
            authorization.to.into_word(),
        ];
        let is_ours = |other: &Log| {
            other.topics == transfer
                && U256::try_from_be_slice(&other.data) == U256::try_from(authorization.amount().0).ok()
        };
        let is_paired = |pair: &[&Log]| {
            *pair[0] == log && is_ours(pair[1]) || of_token.len() == 2 && *pair[1] == log && is_ours(pair[0])
        };
        let is_paid = log.topics.first() == Some(&used()) && of_token.windows(2).any(is_paired);
        Ok(if is_paid { Fate::Paid(log.transaction_hash.to_string()) } else { Fate::Withdrawn })
    }

    /// Looks in the newest blocks, and then onwards from when the sale began, for a computer that slept.
    async fn find_use(
        &self,
        network: &Network,
        authorization: &Authorization,
        head: u64,
        since_seconds: i64,
    ) -> Result<Log, ServiceError> {
        let search = async |from: u64| {
            let topics = json!([
                [used(), keccak256("AuthorizationCanceled(address,bytes32)")],
                authorization.from.into_word(),
                authorization.nonce
            ]);
            let (from, to) = (U64::from(from), U64::from(head.min(from + BLOCKS_PER_SEARCH - 1)));
            let filter = json!({ "address": network.usdc, "topics": topics, "fromBlock": from, "toBlock": to });
            Ok::<_, ServiceError>(self.ask::<Vec<Log>>("eth_getLogs", json!([filter])).await?.pop())
        };
        if let Some(log) = search(head.saturating_sub(BLOCKS_PER_SEARCH - 1)).await? {
            return Ok(log);
        }
        let first = self.first_block_after(since_seconds - CLOCK_MARGIN_SECONDS, head).await?;
        for from in (first..=head).step_by(BLOCKS_PER_SEARCH as usize).take(MAX_SEARCHES) {
            if let Some(log) = search(from).await? {
                return Ok(log);
            }
        }
        Err(ServiceError::Answer("the authorization is used, but the node has no log of it".into()))
    }

    async fn first_block_after(&self, seconds: i64, head: u64) -> Result<u64, ServiceError> {
        let (mut low, mut high) = (0, head);
        while high - low > BLOCKS_PER_SEARCH {
            let middle = low.midpoint(high);
            // A node that has pruned a block answers null, and such a block is old.
            let block: Option<Block> = self.ask("eth_getBlockByNumber", json!([U64::from(middle), false])).await?;
            *(if block.is_some_and(|block| block.timestamp.saturating_to::<i64>() >= seconds) {
                &mut high
            } else {
                &mut low
            }) = middle;
        }
        Ok(low)
    }
}

fn used() -> B256 {
    keccak256("AuthorizationUsed(address,bytes32)")
}
