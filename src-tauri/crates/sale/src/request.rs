//! What the sale is given: a caller and its call.

use std::sync::OnceLock;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tollbar_ledger::Digest;
use tollbar_limits::MemoryPermit;
use tollbar_mcp::{Object, json};
use tollbar_money::Micros;
use tollbar_pricing::{Item, ItemKind};
use tollbar_rails::wallet::Credential;
use tollbar_tokens::Signer;
use tollbar_upstream::Event;

use crate::caller::Caller;
use crate::catalog::PricedItem;

/// A request for something that can be sold: a tool's call, a resource's contents, or a prompt.
pub struct Call {
    /// The name or URI that was asked for.
    pub name: String,
    /// What prices it. For a URI this may be a template.
    pub item: Item,
    /// A JSON object, without the payment key. For a resource it holds the URI.
    pub arguments: String,
    /// A JSON object: the caller's `_meta`, less what is meant for Tollbar.
    pub meta: String,
    /// A key in the call itself, which a model may have typed.
    pub payment_key: Option<String>,
    pub idempotency_key: Option<String>,
    /// The most that the caller will pay.
    pub max_price: Option<Micros>,
    /// A wallet's payment, or why it cannot be read.
    pub credential: Option<Box<Result<Credential, String>>>,
    /// Raw JSON.
    pub progress_token: Option<String>,
    /// In a later round of a call: the handle that the round before gave out.
    pub round_handle: Option<String>,
    /// In a later round of a call: the answers to the questions of the round before.
    pub answers: Option<String>,
    /// The memory that the request takes, until its sale ends.
    pub memory: MemoryPermit,
}

impl Call {
    pub fn has_arguments(&self) -> bool {
        matches!(self.item.kind, ItemKind::Tool | ItemKind::Prompt)
    }

    pub(crate) fn method(&self) -> &'static str {
        match self.item.kind {
            ItemKind::Tool => "tools/call",
            ItemKind::Resource | ItemKind::Template => "resources/read",
            ItemKind::Prompt => "prompts/get",
        }
    }

    /// What the server is sent. It is built anew from the very values that were priced.
    pub(crate) fn params(&self) -> Object<'_> {
        let name = json::quote(&self.name);
        if self.has_arguments() {
            Object::default()
                .with("name", name)
                .with("arguments", &self.arguments)
        } else {
            Object::default().with("uri", name)
        }
    }
}

/// One caller's call, and the means to hear from it and to cancel it while it runs.
pub struct Request {
    pub caller: Caller,
    pub call: Call,
    /// Most free and unpaid calls never need it.
    digest: OnceLock<Digest>,
    /// Cancelling it stops a call that has not been sent, or that costs nobody anything.
    /// Any other runs to its end, and counts.
    pub cancelled: CancellationToken,
    /// Cancelled along with `cancelled`, and when the caller leaves. It stops only a call that has not been sent.
    pub(crate) withdrawn: CancellationToken,
    /// Takes the server's progress, logs and questions.
    pub(crate) events: Option<mpsc::Sender<Event>>,
}

impl Request {
    pub fn new(caller: Caller, call: Call, events: Option<mpsc::Sender<Event>>) -> Request {
        let cancelled = CancellationToken::new();
        Request {
            digest: OnceLock::new(),
            withdrawn: cancelled.child_token(),
            cancelled,
            caller,
            call,
            events,
        }
    }

    /// Equal for requests that differ only in their id, `_meta`, white space or order of arguments.
    pub fn digest(&self, signer: &Signer) -> Digest {
        *self
            .digest
            .get_or_init(|| digest(signer, &self.caller, &self.call))
    }

    /// It may be paused: what was paid for earlier is still owed, and its quote refuses a new sale.
    pub(crate) fn item(&self) -> Option<&PricedItem> {
        let server = &self.caller.server;
        let item = &self.call.item;
        server.item(item).or_else(|| server.paused_item(item))
    }
}

fn digest(signer: &Signer, caller: &Caller, call: &Call) -> Digest {
    let server = caller.server.terms.id.to_string();
    let arguments = Object::parse(&call.arguments).unwrap_or_default();
    let mut members: Vec<_> = arguments.iter().collect();
    members.sort_unstable();
    let members = members.into_iter().flat_map(|(key, value)| [key, value]);
    let subject = [&server, call.item.kind.as_str(), &call.item.name];
    signer.digest(subject.into_iter().chain(members))
}
