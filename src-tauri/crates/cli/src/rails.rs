//! Commands about the ways to pay.

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{RailCommand, RailKind};
use crate::output::{local_time, word};
use crate::terminal::table;

impl Cli {
    pub async fn rail(&self, command: RailCommand, secret: Option<String>) -> Result<(), Error> {
        let mode = self.mode;
        match command {
            RailCommand::Add(RailKind::Custom { checkout_url }) => {
                self.report(
                    RailAddCustom {
                        mode,
                        checkout_url,
                        secret: secret.unwrap_or_default(),
                    },
                    describe_rail,
                )
                .await
            }
            RailCommand::Add(RailKind::Wallet {
                pay_to,
                network,
                facilitator,
                rpc: rpc_url,
                bazaar,
                payai_key,
                ..
            }) => {
                let (payai_key, coinbase_key) = if payai_key {
                    (secret, None)
                } else {
                    (None, secret)
                };
                self.report(
                    RailAddWallet {
                        mode,
                        network,
                        pay_to,
                        facilitator,
                        rpc_url,
                        coinbase_key,
                        payai_key,
                        bazaar,
                    },
                    describe_rail,
                )
                .await
            }
            RailCommand::Add(RailKind::Stripe { api_url }) => {
                let typed = secret.unwrap_or_default();
                let (key, rest) = typed
                    .trim()
                    .split_once(char::is_whitespace)
                    .unwrap_or((&typed, ""));
                self.report(
                    RailAddStripe {
                        mode,
                        key: key.into(),
                        signing_secret: Some(rest.into()),
                        api_url,
                    },
                    describe_rail,
                )
                .await
            }
            RailCommand::Check => self.report(StripeCheck { mode }, describe_rail).await,
            RailCommand::Webhooks => {
                let row = |WebhookView {
                               at_ms,
                               rail,
                               accepted,
                               outcome,
                           }: &_| {
                    [
                        local_time(*at_ms, "%F %T"),
                        rail.clone(),
                        if *accepted { "accepted" } else { "refused" }.into(),
                        outcome.clone(),
                    ]
                };
                let describe = |webhooks: &Vec<_>| {
                    table(
                        ["TIME", "RAIL", "", "OUTCOME"],
                        webhooks.iter().map(row),
                        "No webhooks since Tollbar started.",
                    )
                };
                self.report(WebhookList { mode }, describe).await
            }
            RailCommand::Remove { .. } => {
                self.report(RailRemoveWallet { mode }, |()| "Wallet payments are off.")
                    .await
            }
            RailCommand::List => {
                let describe = |rails: &Vec<_>| {
                    if rails.is_empty() {
                        "No rails have been added.".into()
                    } else {
                        rails
                            .iter()
                            .map(describe_rail)
                            .collect::<Vec<_>>()
                            .join("\n")
                    }
                };
                self.report(RailList { mode }, describe).await
            }
        }
    }

    pub async fn settlements(&self, check: bool) -> Result<(), Error> {
        let describe = |settlements: &Vec<SettlementView>| {
            let rows = settlements.iter().map(|settlement| {
                let SettlementView {
                    at_ms,
                    state,
                    amount_micros,
                    sold,
                    buyer_label,
                    wallet,
                    note,
                    ..
                } = settlement;
                let name = buyer_label
                    .as_ref()
                    .map(|label| format!(" ({label})"))
                    .unwrap_or_default();
                let detail = note
                    .clone()
                    .or(wallet.explorer_url.clone())
                    .unwrap_or_default();
                let sold = sold.clone().unwrap_or("credit".into());
                [
                    local_time(*at_ms, "%F %R"),
                    word(state),
                    amount_micros.to_string(),
                    sold,
                    format!("{} {}{name}", wallet.protocol, wallet.payer),
                    detail,
                ]
            });
            table(
                ["TIME", "STATE", "AMOUNT", "FOR", "PAYER", ""],
                rows,
                "No wallet has paid yet.",
            )
        };
        if check {
            self.report(SettlementCheck { mode: self.mode }, describe)
                .await
        } else {
            self.report(SettlementList { mode: self.mode }, describe)
                .await
        }
    }
}

fn describe_rail(rail: &RailView) -> String {
    match rail {
        RailView::Custom {
            checkout_url,
            webhook_url,
        } => {
            format!(
                "custom: buyers pay at {checkout_url}. Have the provider send its webhooks to {webhook_url}"
            )
        }
        RailView::Stripe(StripeView {
            key_ending,
            api_url,
            webhooks,
            webhook_url,
            problem,
            ..
        }) => {
            let webhooks = match webhooks {
                StripeWebhooks::Registered => format!("Stripe sends its webhooks to {webhook_url}"),
                StripeWebhooks::Pasted => format!("Point your endpoint at {webhook_url}"),
                StripeWebhooks::None => {
                    "No webhooks arrive, so Stripe is asked when a buyer returns or retries.".into()
                }
            };
            let problem = problem
                .as_ref()
                .map(|problem| format!("\n  {problem}"))
                .unwrap_or_default();
            let elsewhere = api_url
                .as_ref()
                .map(|url| format!(", which is sent to {url}"))
                .unwrap_or_default();
            format!(
                "stripe: with the key that ends in {key_ending}{elsewhere}. {webhooks}{problem}"
            )
        }
        RailView::Wallet(WalletView {
            network_name,
            pay_to,
            facilitator_url,
            minimum_micros,
            problem,
            ..
        }) => {
            let mut lines = vec![format!(
                "wallet: USDC on {network_name} goes to {pay_to}, through {facilitator_url}"
            )];
            if minimum_micros.is_positive() {
                lines.push(format!(
                    "It settles nothing below {minimum_micros}, so cheaper calls need credit."
                ));
            }
            lines.extend(problem.iter().map(Error::to_string));
            lines.join("\n  ")
        }
    }
}
