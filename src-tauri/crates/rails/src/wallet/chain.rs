//! Reads from the chain itself, over JSON-RPC, what became of an authorization.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::{Address, B256, Bytes, U64, U256, keccak256};
use parking_lot::Mutex;
use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::log_search::{Search, Subject};
use super::{Authorization, Network};
use crate::ServiceError;
use crate::service::{self, Answer, Service};

const TIMEOUT: Duration = Duration::from_secs(10);
/// The JSON-RPC error for history that a node has dropped, from EIP-4444.
const PRUNED: i64 = 4444;

#[derive(Clone)]
pub struct Chain {
    node: Service,
    /// Those that are not finished.
    pub(super) searches: Arc<Mutex<HashMap<Subject, Search>>>,
}

pub(super) enum NodeError {
    Pruned,
    /// It will not do what was asked, for this reason. Nodes have no common code for asking too much.
    Refused(String),
    Service(ServiceError),
}

impl From<NodeError> for ServiceError {
    fn from(error: NodeError) -> ServiceError {
        match error {
            NodeError::Pruned => ServiceError::Answer("it has pruned those blocks".into()),
            NodeError::Refused(reason) => ServiceError::Answer(reason),
            NodeError::Service(error) => error,
        }
    }
}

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
pub(super) struct Block {
    number: U64,
    pub timestamp: U64,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(super) struct Log {
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
    transaction_hash: B256,
}

impl Chain {
    pub fn new(url: &str) -> Result<Chain, ServiceError> {
        Ok(Chain {
            node: Service::new(url)?,
            searches: Arc::default(),
        })
    }

    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> Result<T, NodeError> {
        let question = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let request = self.node.client.post(self.node.url.clone()).json(&question);
        let Answer {
            status,
            body: answer,
            ..
        } = service::exchange(request, TIMEOUT)
            .await
            .map_err(NodeError::Service)?;
        let message = answer["error"]["message"]
            .as_str()
            .map(|message| self.without_key(message));
        if answer["error"]["code"] == PRUNED
            || message
                .as_ref()
                .is_some_and(|message| message.contains("pruned"))
        {
            return Err(NodeError::Pruned);
        }
        match (status, message) {
            (StatusCode::TOO_MANY_REQUESTS, _) => {
                Err(NodeError::Service(service::unusable(status)))
            }
            (_, Some(message)) => Err(NodeError::Refused(format!("{message:.200}"))),
            (StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE, None) => {
                Err(NodeError::Refused(format!("HTTP status {status}")))
            }
            (status, None) if !status.is_success() => {
                Err(NodeError::Service(service::unusable(status)))
            }
            (_, None) => T::deserialize(&answer["result"])
                .map_err(|_| NodeError::Service(service::unusable(status))),
        }
    }

    /// A hosted node's key is a long part of its URL, and its errors may quote it.
    fn without_key(&self, message: &str) -> String {
        let parts = self.node.url[url::Position::BeforePath..].split(['/', '?', '&', '=']);
        parts
            .filter(|part| part.len() >= 12)
            .fold(message.to_owned(), |text, part| {
                text.replace(part, "[secret]")
            })
    }

    pub async fn id(&self) -> Result<u64, ServiceError> {
        Ok(self.ask::<U64>("eth_chainId", json!([])).await?.to())
    }

    /// Asks what [`Chain::fate`] asks, about an authorization that does not exist.
    pub async fn try_lookup(&self, network: &Network) -> Result<(), ServiceError> {
        let nobody = Subject::default();
        let head = self.head().await?;
        self.authorization_state::<Bytes>(network, nobody, &head)
            .await?;
        self.search_newest(network, nobody, head.number.to())
            .await
            .map(drop)
    }

    async fn head(&self) -> Result<Block, NodeError> {
        self.ask("eth_getBlockByNumber", json!(["latest", false]))
            .await
    }

    async fn authorization_state<T: DeserializeOwned>(
        &self,
        network: &Network,
        (payer, nonce): Subject,
        block: &Block,
    ) -> Result<T, NodeError> {
        let selector = &keccak256("authorizationState(address,bytes32)")[..4];
        let data = Bytes::from([selector, &payer.into_word()[..], &nonce[..]].concat());
        self.ask(
            "eth_call",
            json!([{ "to": network.usdc, "data": data }, block.number]),
        )
        .await
    }

    /// `since_seconds` is when the authorization was last known to be unused.
    pub async fn fate(
        &self,
        network: &Network,
        authorization: &Authorization,
        since_seconds: i64,
    ) -> Result<Fate, ServiceError> {
        // The state is read at the very block whose time is compared with the authorization's.
        let head = self.head().await?;
        let state: B256 = self
            .authorization_state(network, (authorization.from, authorization.nonce), &head)
            .await?;
        if state.is_zero() {
            return Ok(
                if head.timestamp.saturating_to::<i64>() >= authorization.valid_before() {
                    Fate::Expired
                } else {
                    Fate::Open
                },
            );
        }

        // The state alone is also set by a cancellation, and by another authorization with this nonce.
        let log = self
            .find_use(network, authorization, head.number.to(), since_seconds)
            .await?;
        #[derive(Deserialize)]
        struct Receipt {
            logs: Vec<Log>,
        }
        let receipt: Receipt = self
            .ask("eth_getTransactionReceipt", json!([log.transaction_hash]))
            .await?;
        // One transaction can carry many payments. Each one's transfer follows its own log; with
        // a single payment, their order does not matter.
        let of_token: Vec<&Log> = receipt
            .logs
            .iter()
            .filter(|other| other.address == network.usdc)
            .collect();
        let transfer = [
            keccak256("Transfer(address,address,uint256)"),
            authorization.from.into_word(),
            authorization.to.into_word(),
        ];
        let is_ours = |other: &Log| {
            other.topics == transfer
                && U256::try_from_be_slice(&other.data)
                    == U256::try_from(authorization.amount().0).ok()
        };
        let is_paired = |pair: &[&Log]| {
            *pair[0] == log && is_ours(pair[1])
                || of_token.len() == 2 && *pair[1] == log && is_ours(pair[0])
        };
        let is_paid = log.topics.first() == Some(&used()) && of_token.windows(2).any(is_paired);
        Ok(if is_paid {
            Fate::Paid(log.transaction_hash.to_string())
        } else {
            Fate::Withdrawn
        })
    }
}

pub(super) fn used() -> B256 {
    keccak256("AuthorizationUsed(address,bytes32)")
}
