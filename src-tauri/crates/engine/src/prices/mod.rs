//! Setting base prices, showing each with its last day's figures, and undoing changes.

mod edits;
mod plans;
mod replay;
pub mod types;
mod warnings;

use std::collections::HashMap;
use std::sync::Arc;

use tollbar_ledger::{DAY_MS, Tally};
use tollbar_money::{Micros, Mode};
use tollbar_pricing::{Item, ItemKind, Plan, PlanChange, Price, PriceDraft, Priced, input_schema};
use tollbar_sale::{Sales, offered};
use tollbar_upstream::{Catalog, Definition};

use crate::error::Error;
use crate::feed::LiveFeed;
use crate::ledgers::Ledgers;
use crate::settings::ServerSettings;
use crate::setup::{Setup, SharedSetup};

pub use plans::{current_tariff, quote};
pub use types::*;
pub use warnings::catalog_warnings;

pub fn find_offered<'a>(
    server: &str,
    catalog: &'a Catalog,
    item: &Item,
) -> Result<&'a Definition, Error> {
    let of_its_kind = || {
        offered(catalog)
            .filter(|(known, _)| known.kind == item.kind)
            .map(|(_, definition)| definition)
    };
    if let Some(definition) = of_its_kind().find(|definition| definition.name == item.name) {
        return Ok(definition);
    }
    let names: Vec<&str> = of_its_kind().map(|definition| &*definition.name).collect();
    let kind = item.kind.as_str();
    let more = if names.len() > 30 { " and more" } else { "" };
    let next_step = match names
        .iter()
        .find(|name| name.eq_ignore_ascii_case(item.name.trim()))
    {
        Some(name) => format!("Did you mean \"{name}\"?"),
        None if names.is_empty() => format!("It offers no {kind}s."),
        None => format!(
            "Its {kind}s are: {}{more}.",
            names[..names.len().min(30)].join(", ")
        ),
    };
    Err(Error::not_found(
        format!("{server} has no {kind} named \"{:.200}\".", item.name),
        next_step,
    ))
}

/// Wallets refuse to pay above a limit of their own until their owner raises it, and a facilitator
/// may have a minimum.
pub fn wallet_note(setup: &Setup, mode: Mode, plan: &Plan) -> Option<String> {
    let minimum = setup.wallets.get(&mode)?.health.findings().minimum();
    let price = plan.dearest()?;
    if price.is_positive() && price < minimum {
        return Some(format!(
            "Your facilitator settles nothing below {minimum}, so wallets must buy credit for this."
        ));
    }
    let limits = [
        (Micros::DOLLAR, "x402 wallets"),
        (Micros(100_000), "some wallets, such as Cloudflare's,"),
    ];
    let (limit, wallets) = limits.into_iter().find(|(limit, _)| price > *limit)?;
    Some(format!(
        "By default {wallets} pay no more than {limit} at a time, so their owners must raise that limit."
    ))
}

/// Saves plans as one change.
pub fn save(
    setup: &mut Setup,
    server: &str,
    plans: Vec<(Item, Priced)>,
) -> Result<PriceChange, Error> {
    let Some(first) = plans.first().map(|(_, priced)| priced.plan.clone()) else {
        return Err(Error::invalid(
            format!("{server} has listed nothing to price, so no price was set."),
            format!(
                "Start it in the window, or with `tollbar server start {server}`. Then see what it offers."
            ),
        ));
    };
    let items = plans.iter().map(|(item, _)| item.clone()).collect();
    let server = setup.stored.settings.server_mut(server)?;
    let id = server
        .price_history
        .apply(&mut server.prices, plans, None)
        .map(|edit| edit.id);
    let mode = server.mode;
    Ok(PriceChange {
        id,
        wallet_note: wallet_note(setup, mode, &first),
        summary: first.to_string(),
        price: first.base,
        began_sharing_logs: false,
        items,
    })
}

fn figures(tally: &Tally) -> DayFigures {
    let Tally {
        paid_calls,
        free_calls,
        offers,
        payments,
        earned,
        ..
    } = *tally;
    DayFigures {
        calls: paid_calls + free_calls,
        paid_calls,
        offers,
        payments,
        earned_micros: earned,
    }
}

pub struct Pricing {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    sales: Arc<Sales>,
    live_feed: Arc<LiveFeed>,
}

impl Pricing {
    pub fn new(
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        sales: Arc<Sales>,
        live_feed: Arc<LiveFeed>,
    ) -> Pricing {
        Pricing {
            setup,
            ledgers,
            sales,
            live_feed,
        }
    }

    pub async fn price_set(
        &self,
        PriceSet {
            server,
            items,
            price,
        }: PriceSet,
    ) -> Result<PriceChange, Error> {
        let base = PriceDraft::from(&price.parse::<Price>()?);
        self.plan_set(PlanSet {
            server,
            items,
            change: PlanChange {
                base: Some(base),
                ..PlanChange::default()
            },
        })
        .await
    }

    pub async fn amount_read(&self, AmountRead { text }: AmountRead) -> Result<Micros, Error> {
        Ok(text.parse()?)
    }

    pub async fn price_list(&self, input: PriceList) -> Result<PriceSheet, Error> {
        let setup = self.setup.current();
        let (server, upstream) = setup.server(&input.server)?;
        let catalog = upstream.status().catalog;
        let day = self.last_day(server).await?;
        let mut total = Tally::default();
        let unseen = Priced::default();
        day.values().for_each(|tally| total += tally);
        let items = offered(&catalog).map(|(item, definition)| {
            let fields = definition.fields();
            let priced = server.prices.get(&item);
            let plan = &priced.unwrap_or(&unseen).plan;
            let change = priced.and_then(|priced| priced.schema_change(&item, &fields));
            ItemView {
                description: fields.text("description").unwrap_or_default().into(),
                input_schema: input_schema(&item, &fields),
                schema_changed: change.is_some(),
                paused: change.as_ref().is_some_and(|change| change.is_paused),
                schema_detail: change
                    .map(|change| change.detail)
                    .filter(|detail| !detail.is_empty()),
                dearest_micros: None,
                price: plan.base.clone(),
                rules: plan.rules.len() as u32,
                free_per_day: plan.free_per_day,
                summary: plan.to_string(),
                wallet_note: wallet_note(&setup, server.mode, plan),
                is_new: priced.is_none(),
                day: day.get(&item).map(figures).unwrap_or_default(),
                kind: item.kind,
                name: item.name,
            }
        });
        let today = self.sales.free_tier_today(&server.terms());
        Ok(PriceSheet {
            items: items.collect(),
            day: figures(&total),
            free_cost_today_micros: today.cost,
            stranger_calls_today: today.stranger_calls,
        })
    }

    async fn last_day(&self, server: &ServerSettings) -> Result<HashMap<Item, Tally>, Error> {
        let now_ms = tollbar_ledger::now_ms();
        let rollups = self
            .ledgers
            .of(server.mode)
            .snapshot()
            .await?
            .by_product(now_ms - DAY_MS..now_ms + DAY_MS)
            .await?;
        let own = rollups.into_iter().filter_map(|rollup| {
            let product = rollup
                .product
                .filter(|product| product.server_id == server.id)?;
            Some((
                Item {
                    kind: ItemKind::named(&product.kind)?,
                    name: product.name.clone(),
                },
                rollup.tally,
            ))
        });
        Ok(own.collect())
    }
}
