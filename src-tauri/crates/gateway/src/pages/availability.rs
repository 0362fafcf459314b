//! Whether credit may be sold. Tollbar sells none that could not be spent, so every page, form and
//! wallet top-up asks here first. A payment that was already made is recorded whatever the answer.

use axum::http::StatusCode;
use serde::Serialize;
use tollbar_ledger::{KeyHash, ServerId};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::Item;
use tollbar_sale::{Authenticator, PricedItem, Server};
use tollbar_upstream::State;

use super::page::Notice;
use crate::listener::Listener;

/// What a buyer means to spend the credit on.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    AnyServer,
    Server(ServerId),
    Item(ServerId, &'a Item),
}

/// What calls that are not free can cost.
#[derive(Clone, Copy)]
pub struct PriceRange {
    pub lowest: Micros,
    pub highest: Micros,
}

impl PriceRange {
    pub fn of(price: Micros) -> PriceRange {
        PriceRange {
            lowest: price,
            highest: price,
        }
    }
}

/// Why no credit is sold. The text is for the buyer, and the name is the code that programs get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Closed {
    #[error("This key has been revoked or replaced, so credit bought for it could not be spent.")]
    KeyRevoked,
    #[error("The seller has blocked this buyer, so credit bought here could not be spent.")]
    BuyerBlocked,
    #[error(
        "What this key could pay for is no longer for sale, so credit bought here could not be spent."
    )]
    NotForSale,
    #[error("The seller lets this buyer call for free, so no credit is needed.")]
    FreeAccess,
    #[error(
        "This buyer's daily spending cap is below the price of a call. Ask the seller to raise it."
    )]
    CapTooLow,
    #[error(
        "This address is temporary, so credit bought here could be lost to you. Only a wallet can pay, call by call."
    )]
    TemporaryAddress,
    #[error("The seller has paused selling. Try again later.")]
    Paused,
    #[error("The seller's ledger cannot record payments or calls right now. Try again later.")]
    LedgerFailing,
    #[error("The server is not running, so credit bought now could not be spent. Try again later.")]
    NotRunning,
    #[error(
        "What this credit would pay for is paused until the seller mends its price. Try again later."
    )]
    ItemPaused,
}

impl Closed {
    /// For a request to pay.
    pub fn status(self) -> StatusCode {
        match self {
            Closed::Paused | Closed::LedgerFailing | Closed::NotRunning | Closed::ItemPaused => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            _ => StatusCode::GONE,
        }
    }

    /// Whether the item and its price are not to be shown either.
    pub fn hides_item(self) -> bool {
        matches!(
            self,
            Closed::KeyRevoked | Closed::BuyerBlocked | Closed::NotForSale | Closed::ItemPaused
        )
    }
}

impl From<Closed> for Notice {
    fn from(closed: Closed) -> Notice {
        Notice::new(closed.status(), "Checkout is not open", closed)
    }
}

impl Scope<'_> {
    /// The lowest price above zero that this server asks within the scope.
    fn lowest_price(self, server: &Server) -> Option<Micros> {
        server
            .items
            .iter()
            .filter(|item| self.covers(item))
            .filter_map(lowest_price_of)
            .min()
    }

    /// `None` if nothing within the scope has a price.
    pub fn prices(self, server: &Server) -> Option<PriceRange> {
        let lowest = self.lowest_price(server)?;
        let items = server.items.iter().filter(|item| self.covers(item));
        let dearest = items.map(|item| item.tariff.dearest);
        Some(PriceRange {
            lowest,
            highest: dearest.fold(lowest, Micros::max),
        })
    }

    fn has_paused_item(self, server: &Server) -> bool {
        server.paused_items.iter().any(|item| self.covers(item))
    }

    fn covers(self, item: &PricedItem) -> bool {
        match self {
            Scope::AnyServer => true,
            Scope::Server(id) => id == item.product.server_id,
            Scope::Item(id, wanted) => id == item.product.server_id && *wanted == item.id,
        }
    }
}

fn lowest_price_of(item: &PricedItem) -> Option<Micros> {
    if !item.is_priced() {
        return None;
    }
    let prices = item.tariff.plan.prices().map(|price| price.of(Some(1)));
    let lowest = prices.filter(|price| price.is_positive()).min();
    Some(lowest.unwrap_or(item.tariff.dearest))
}

/// Whether this key may buy credit here. `None` stands for the new key that a storefront hands out.
/// Reasons that last come first, so that nobody is told to try again in vain.
pub(super) fn may_buy_credit(
    listener: &Listener,
    mode: Mode,
    key: Option<KeyHash>,
    scope: Scope<'_>,
) -> Result<(), Closed> {
    let catalog = listener.sales.catalog();
    let ledger = listener.sales.ledger(mode);
    let key = key.and_then(|hash| ledger.key(hash));
    let terms = key
        .as_ref()
        .map(|key| key.buyer.terms_in_force())
        .unwrap_or_default();
    if key.as_ref().is_some_and(|key| key.revoked) {
        return Err(Closed::KeyRevoked);
    }
    if key.as_ref().is_some_and(|key| key.buyer.is_blocked()) {
        return Err(Closed::BuyerBlocked);
    }

    let answers_key = |server: &Server| {
        server.terms.mode == mode
            && listener.ingress.serves(server)
            && Authenticator::check_access(&listener.ingress, server, key.as_ref()).is_ok()
    };
    let mut selling = Vec::new();
    let mut has_paused_item = false;
    for server in catalog
        .servers
        .values()
        .filter(|server| answers_key(server))
    {
        has_paused_item |= scope.has_paused_item(server);
        if let Some(price) = scope.lowest_price(server) {
            selling.push((server, price.less_percent(terms.discount_percent)));
        }
    }
    if selling.is_empty() {
        return Err(if has_paused_item {
            Closed::ItemPaused
        } else {
            Closed::NotForSale
        });
    }
    selling.retain(|(_, price)| price.is_positive());
    if selling.is_empty() {
        return Err(Closed::FreeAccess);
    }
    selling.retain(|(_, price)| terms.daily_cap.is_none_or(|cap| *price <= cap));
    if selling.is_empty() {
        return Err(Closed::CapTooLow);
    }

    if mode == Mode::Live && listener.is_quick() {
        return Err(Closed::TemporaryAddress);
    }
    if catalog.is_paused {
        return Err(Closed::Paused);
    }
    if ledger.fault().is_some() {
        return Err(Closed::LedgerFailing);
    }
    if !selling
        .iter()
        .any(|(server, _)| server.upstream.status().state == State::Running)
    {
        return Err(Closed::NotRunning);
    }
    Ok(())
}
