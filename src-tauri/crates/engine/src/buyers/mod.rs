//! Finding and listing buyers, and the terms that the owner gives them.

mod keys;
mod limits;
pub mod types;

use std::sync::Arc;

use tokio::sync::Mutex;
use tollbar_ledger::{Buyer, ConnectionRecord, Origin, Terms, count_customers, now_ms};
use tollbar_money::{Micros, Mode};
use tollbar_sale::{Limits, Sales};

use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::setup::SharedSetup;
use crate::typed;
use limits::read_limit;

pub use types::*;

const MAX_LABEL_CHARS: usize = 100;
const MAX_PAGE: usize = 500;

pub fn other_mode_hint(mode: Mode) -> &'static str {
    match mode {
        Mode::Test => "For live mode, add --live.",
        Mode::Live => "For test mode, leave out --live.",
    }
}

pub fn read_label(typed: &str) -> Result<String, Error> {
    let label = typed.trim();
    if label.is_empty()
        || label.chars().count() > MAX_LABEL_CHARS
        || label.contains(char::is_control)
    {
        let next_step = format!(
            "Give one line of up to {MAX_LABEL_CHARS} characters that says whose key it is."
        );
        return Err(Error::invalid("That cannot be a buyer's name.", next_step));
    }
    Ok(label.into())
}

pub fn read_discount(typed: &str) -> Result<u8, Error> {
    let percent = match typed.trim().to_lowercase().as_str() {
        "" | "none" => Some(0),
        "free" => Some(100),
        number => number
            .trim_end_matches('%')
            .trim_end()
            .parse()
            .ok()
            .filter(|percent| *percent <= 100),
    };
    let next_step = "Give a whole percentage from 0 to 100, such as 20, or \"free\".";
    percent.ok_or_else(|| {
        Error::invalid(
            format!("\"{:.40}\" is not a discount.", typed.trim()),
            next_step,
        )
    })
}

fn changed_terms(terms: Terms, changes: &BuyerChanges) -> Result<Terms, Error> {
    let limit = |typed: &Option<String>, before, least| {
        typed
            .as_deref()
            .map_or(Ok(before), |typed| read_limit(typed, least))
    };
    Ok(Terms {
        blocked: changes.blocked.unwrap_or(terms.blocked),
        discount_percent: changes
            .discount
            .as_deref()
            .map_or(Ok(terms.discount_percent), read_discount)?,
        daily_cap: changes
            .daily_cap
            .as_deref()
            .map_or(Ok(terms.daily_cap), typed::cap)?,
        free_per_minute: limit(&changes.free_per_minute, terms.free_per_minute, 1)?,
        failed_per_minute: limit(&changes.failed_per_minute, terms.failed_per_minute, 1)?,
        at_once: limit(&changes.at_once, terms.at_once, Limits::LEAST_AT_ONCE)?,
    })
}

/// The buyer with this id, or the only one with this label.
pub fn find(ledgers: &Ledgers, mode: Mode, asked: &str) -> Result<Buyer, Error> {
    let ledger = ledgers.of(mode);
    let asked = asked.trim();
    if let Some(buyer) = ledger.buyer_by_public_id(asked) {
        return Ok(buyer);
    }
    let mut named = ledger.buyers();
    named.retain(|buyer| buyer.label.as_deref() == Some(asked));
    match &named[..] {
        [buyer] => Ok(buyer.clone()),
        [] => Err(Error::not_found(
            format!("There is no {mode} buyer \"{asked:.20}\"."),
            other_mode_hint(mode),
        )),
        several => {
            let ids: Vec<&str> = several
                .iter()
                .take(10)
                .map(|buyer| &*buyer.public_id)
                .collect();
            Err(Error::invalid(
                format!("Several buyers are named \"{asked}\"."),
                format!("Use an id: {}.", ids.join(", ")),
            ))
        }
    }
}

pub struct Buyers {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    sales: Arc<Sales>,
    /// Held while a buyer's terms are read and written back.
    changing: Mutex<()>,
}

impl Buyers {
    pub fn new(setup: Arc<SharedSetup>, ledgers: Ledgers, sales: Arc<Sales>) -> Buyers {
        Buyers {
            setup,
            ledgers,
            sales,
            changing: Mutex::default(),
        }
    }

    fn buyer_view(&self, mode: Mode, buyer: &Buyer) -> BuyerView {
        let setup = self.setup.current();
        let balance = buyer.balance;
        let terms = buyer.terms;
        let first = buyer.first.as_ref();
        let name = |id| {
            setup
                .servers()
                .find(|(server, _)| server.id == id)
                .map_or("(removed)".into(), |(server, _)| server.name.clone())
        };
        let connection_view = |record: ConnectionRecord| ConnectionView {
            app: record.connection.app.name,
            host: record.connection.app.host,
            server: name(record.connection.server),
            created_at_ms: record.connection.created_at_ms,
            last_used_ms: record.last_used_ms,
        };
        let ledger = self.ledgers.of(mode);
        let keys = ledger.keys_of(buyer.id).into_iter().map(|key| KeyView {
            key_id: key.hash.key_id(),
            origin: match key.origin {
                Origin::Owner => KeyOrigin::Owner,
                Origin::Checkout => KeyOrigin::Checkout,
                Origin::Wallet => KeyOrigin::Wallet,
            },
            revoked: key.revoked,
            servers: key.servers.iter().copied().map(name).collect(),
            connections: ledger
                .connections(key.hash)
                .into_iter()
                .map(connection_view)
                .collect(),
        });
        BuyerView {
            id: buyer.public_id.to_string(),
            label: buyer.label(),
            created_at_ms: buyer.created_at_ms,
            balance_micros: balance.funds.balance(),
            gifted_micros: balance.funds.gift,
            spent_micros: balance.spent,
            spent_today_micros: balance.spent_today(now_ms()),
            paid_calls: balance.paid_calls,
            last_call_ms: balance.last_paid_ms,
            blocked: terms.blocked,
            discount_percent: terms.discount_percent,
            daily_cap_micros: terms.daily_cap,
            own_daily_cap_micros: buyer.caps.per_day,
            own_call_cap_micros: buyer.caps.per_call,
            first_buyer: first.map(|first| first.public_id.to_string()),
            first_buyer_blocked: buyer.shares_with().is_some_and(|it| it.terms.blocked),
            free_per_minute: terms.free_per_minute,
            failed_per_minute: terms.failed_per_minute,
            at_once: terms.at_once,
            keys: keys.collect(),
        }
    }

    pub async fn buyer_list(
        &self,
        BuyerList { mode, in_debt }: BuyerList,
    ) -> Result<Vec<BuyerView>, Error> {
        let buyers = self.ledgers.of(mode).buyers();
        let asked = buyers
            .iter()
            .filter(|buyer| in_debt != Some(true) || buyer.funds().balance() < Micros::ZERO);
        Ok(asked.map(|buyer| self.buyer_view(mode, buyer)).collect())
    }

    pub async fn buyer_page(&self, input: GetBuyerPage) -> Result<BuyerPage, Error> {
        let ledger = self.ledgers.of(input.mode);
        let mut buyers = ledger.buyers();
        let search = input.search.trim().to_lowercase();
        buyers.retain(|buyer| {
            buyer.public_id.contains(&search)
                || buyer.allowance_holder() == search
                || buyer
                    .label()
                    .is_some_and(|label| label.to_lowercase().contains(&search))
                || search.starts_with("k_")
                    && ledger
                        .keys_of(buyer.id)
                        .iter()
                        .any(|key| key.hash.key_id().starts_with(&search))
        });
        // The sort is stable, so the newest of equals comes first.
        buyers.reverse();
        match input.order {
            BuyerOrder::Newest => {}
            BuyerOrder::LastCall => {
                buyers.sort_by_cached_key(|buyer| -buyer.balance.last_paid_ms.unwrap_or(0))
            }
            BuyerOrder::Spent => buyers.sort_by_cached_key(|buyer| -buyer.balance.spent),
            BuyerOrder::Balance => buyers.sort_by_cached_key(|buyer| -buyer.funds().balance()),
            BuyerOrder::Name => buyers.sort_by_cached_key(|buyer| {
                buyer.label().map(|label| label.to_lowercase()).ok_or(())
            }),
        }
        let page = buyers
            .iter()
            .skip(input.offset as usize)
            .take(MAX_PAGE.min(input.limit as usize));
        Ok(BuyerPage {
            buyers: page
                .map(|buyer| self.buyer_view(input.mode, buyer))
                .collect(),
            total: buyers.len() as u32,
            real_total: count_customers(buyers.iter().filter(|buyer| !buyer.is_test_buyer()))
                as u32,
        })
    }

    pub async fn buyer_show(
        &self,
        BuyerShow { mode, buyer }: BuyerShow,
    ) -> Result<BuyerView, Error> {
        Ok(self.buyer_view(mode, &find(&self.ledgers, mode, &buyer)?))
    }

    pub async fn buyer_set(
        &self,
        BuyerSet {
            mode,
            buyer,
            changes,
        }: BuyerSet,
    ) -> Result<BuyerView, Error> {
        let _changing = self.changing.lock().await;
        let buyer = find(&self.ledgers, mode, &buyer)?;
        let label = match changes.label.as_deref().map(str::trim) {
            None => buyer.label(),
            Some("") => None,
            Some(typed) => Some(read_label(typed)?),
        };
        let buyer = self
            .ledgers
            .of(mode)
            .change_buyer(buyer.id, label, changed_terms(buyer.terms, &changes)?)
            .await?;
        Ok(self.buyer_view(mode, &buyer))
    }

    pub async fn buyer_credit(
        &self,
        BuyerCredit {
            mode,
            buyer,
            amount,
        }: BuyerCredit,
    ) -> Result<BuyerView, Error> {
        let ledger = self.ledgers.of(mode);
        let buyer = find(&self.ledgers, mode, &buyer)?;
        let amount = amount.parse::<Micros>()?;
        if !amount.is_positive() {
            return Err(Error::invalid(
                "No credit would be given.",
                "Type an amount above zero.",
            ));
        }
        if ledger.is_only_a_wallet(buyer.id) {
            return Err(Error::invalid(
                "This buyer is a wallet with no key, so it could not spend credit.",
                "Give it a key first.",
            ));
        }
        let buyer = ledger.give_credit(buyer.id, amount).await?;
        Ok(self.buyer_view(mode, &buyer))
    }
}
