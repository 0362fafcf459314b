//! Everything that buyers reach: the MCP endpoint with its sale, payment pages and webhooks.
//!
//! The gateway is told what is for sale through [`Gateway::stock`]. It has no way to change that
//! itself, so nothing that arrives over TCP can act as the owner.

mod body;
mod client_address;
mod instructions;
mod limits;
mod listener;
mod mcp;
mod pay;
mod probe;
mod sale;
mod seats;
mod sent_key;
mod shop;
mod site;
mod snippets;
mod successors;
mod witness;

use std::sync::Arc;

use arc_swap::ArcSwap;
pub use client_address::{ClientAddress, Forwarding};
pub use instructions::instructions_for_buyers;
pub use limits::Limits;
pub use listener::Listener;
pub use sale::{FreeTierUse, Quoted};
pub use shop::{Seller, Server, ServerTerms, Shop, offered};
pub use site::{Address, AddressError, Reach};
pub use snippets::{Connection, Snippet};
use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use tollbar_ledger::{Clock, Ledger};
use tollbar_money::Mode;
use tollbar_payments::Payments;
use tollbar_tokens::Signer;
pub use tollbar_tokens::{BuyerKey, SigningSecret};
pub use witness::{CallEnd, CallReport, Witness};

/// Something of one buyer's: a request or an idempotency key.
type Subject = (Mode, String, tollbar_ledger::Digest);

pub struct Gateway {
    signer: Signer,
    ledgers: Arc<[Ledger; 2]>,
    payments: Arc<Payments>,
    shop: ArcSwap<Shop>,
    restocked: watch::Sender<()>,
    witness: Arc<dyn Witness>,
    clock: Clock,
    retries: sale::Retries,
    locks: tollbar_limits::KeyedLock<Subject>,
    turnstile: limits::Turnstile,
    callers: mcp::Callers,
    opened_links: pay::OpenedLinks,
    placed: successors::Placed,
    rooms: body::Rooms,
    /// Connections, and sales that go on after their caller has left.
    tasks: TaskTracker,
}

impl Gateway {
    pub fn new(
        secret: &SigningSecret,
        ledgers: Arc<[Ledger; 2]>,
        payments: Arc<Payments>,
        witness: Arc<dyn Witness>,
        clock: Clock,
    ) -> Gateway {
        Gateway {
            signer: Signer::new(secret),
            shop: ArcSwap::default(),
            retries: sale::Retries::default(),
            locks: tollbar_limits::KeyedLock::default(),
            turnstile: limits::Turnstile::default(),
            callers: mcp::Callers::default(),
            restocked: watch::Sender::new(()),
            opened_links: pay::OpenedLinks::default(),
            placed: successors::Placed::default(),
            rooms: body::Rooms::default(),
            tasks: TaskTracker::new(),
            ledgers,
            payments,
            witness,
            clock,
        }
    }

    /// Applies from the next request. Calls in flight keep the terms that they were quoted.
    pub fn stock(&self, shop: Shop) {
        let wares = shop.servers.values().flat_map(|server| &server.wares);
        let products = wares.map(|ware| ware.product.clone()).collect();
        self.payments.recorder.set_products(products);
        self.shop.store(Arc::new(shop));
        self.restocked.send_replace(());
    }

    /// A new key, good for nothing until the ledger knows its hash.
    pub fn mint_key(&self, mode: Mode) -> BuyerKey {
        BuyerKey::random(&self.signer, mode)
    }

    /// The same key every time. It never leaves this process.
    pub fn test_buyers_key(&self, mode: Mode) -> BuyerKey {
        BuyerKey::new(&self.signer, mode, self.signer.derive("test buyer", &[]))
    }

    /// Resolves once the listeners are closed and every call in flight has ended.
    pub async fn drained(&self) {
        self.tasks.close();
        self.tasks.wait().await;
        self.tasks.reopen();
        self.payments.wallets.drained().await;
    }

    fn ledger(&self, mode: Mode) -> &Ledger {
        &(*self.ledgers)[mode]
    }

    fn now_seconds(&self) -> i64 {
        (self.clock)() / 1000
    }
}
