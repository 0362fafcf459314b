//! Commands about the ways to pay.

use std::collections::BTreeMap;

use serde::Serialize;
use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{RailCommand, RailKind};
use crate::output::{local_time, word};
use crate::terminal::{SafeText, table};

impl Cli {
    pub async fn rail(&self, command: RailCommand, secret: Option<String>) -> Result<(), Error> {
        let mode = self.mode;
        match command {
            RailCommand::Add(kind) => self.add_rail(kind, secret).await,
            RailCommand::Check => {
                let checked = self.control.run(RailCheck { mode, kind: None }).await?;
                self.show_providers(&checked);
                Ok(())
            }
            RailCommand::Webhooks => {
                self.report(WebhookList { mode }, |webhooks| webhook_table(webhooks))
                    .await
            }
            RailCommand::Remove { .. } => {
                self.report(RailRemoveWallet { mode }, |()| "Wallet payments are off.")
                    .await
            }
            RailCommand::List => {
                let rails = self.control.run(RailList { mode }).await?;
                let json: Vec<RailJson> = rails.iter().map(RailJson::of).collect();
                self.note_mode();
                self.out.show(&json, |_| describe_rails(&rails));
                Ok(())
            }
        }
    }

    async fn add_rail(&self, kind: RailKind, secret: Option<String>) -> Result<(), Error> {
        let mode = self.mode;
        match kind {
            RailKind::Provider(args) => {
                let values = args.values(secret.as_deref().unwrap_or_default());
                let added = self
                    .control
                    .run(RailAdd {
                        mode,
                        kind: args.kind.name.into(),
                        values,
                    })
                    .await?;
                self.show_providers(&[added]);
                Ok(())
            }
            RailKind::Wallet {
                pay_to,
                network,
                facilitator,
                rpc,
                bazaar,
                payai_key,
                ..
            } => {
                let command = RailAddWallet {
                    mode,
                    network,
                    pay_to,
                    facilitator,
                    rpc_url: rpc,
                    coinbase_key: secret.clone().filter(|_| !payai_key),
                    payai_key: secret.filter(|_| payai_key),
                    bazaar,
                };
                self.report(command, describe_rail).await
            }
        }
    }

    /// With `--json`, each is an object on a line of its own.
    fn show_providers(&self, providers: &[ProviderView]) {
        self.note_mode();
        for provider in providers {
            self.out.show(&RailJson::of_provider(provider), |_| {
                describe_provider(provider)
            });
        }
    }

    pub async fn settlements(&self, check: bool) -> Result<(), Error> {
        let mode = self.mode;
        if check {
            self.report(SettlementCheck { mode }, |all| settlement_table(all))
                .await
        } else {
            self.report(SettlementList { mode }, |all| settlement_table(all))
                .await
        }
    }
}

/// A rail in `--json`: one flat object, in which a provider's settings go by their own names.
#[derive(Serialize)]
#[serde(untagged)]
enum RailJson<'a> {
    Provider {
        rail: &'a str,
        #[serde(flatten)]
        settings: BTreeMap<String, Option<&'a str>>,
        webhook_url: &'a str,
        #[serde(flatten)]
        sync: Option<&'a SyncView>,
    },
    Wallet(&'a RailView),
}

impl RailJson<'_> {
    fn of(rail: &RailView) -> RailJson<'_> {
        match rail {
            RailView::Provider(provider) => RailJson::of_provider(provider),
            RailView::Wallet(_) => RailJson::Wallet(rail),
        }
    }

    fn of_provider(provider: &ProviderView) -> RailJson<'_> {
        let shown = provider.fields.iter().filter(|field| field.label.is_some());
        let settings = shown.map(|field| {
            let suffix = if field.is_ending { "_ending" } else { "" };
            (format!("{}{suffix}", field.name), field.shown.as_deref())
        });
        RailJson::Provider {
            rail: &provider.kind,
            settings: settings.collect(),
            webhook_url: &provider.webhook_url,
            sync: provider.sync.as_ref(),
        }
    }
}

fn describe_rails(rails: &[RailView]) -> String {
    if rails.is_empty() {
        return "No rails have been added.".into();
    }
    let lines: Vec<String> = rails.iter().map(describe_rail).collect();
    lines.join("\n")
}

fn describe_rail(rail: &RailView) -> String {
    match rail {
        RailView::Provider(provider) => describe_provider(provider),
        RailView::Wallet(wallet) => describe_wallet(wallet),
    }
}

fn describe_provider(provider: &ProviderView) -> String {
    let ProviderView {
        kind,
        brand,
        summary,
        webhook_url,
        sync,
        ..
    } = provider;
    let webhooks = match sync.as_ref().map(|sync| sync.webhooks) {
        None => format!("Have the provider send its webhooks to {webhook_url}"),
        Some(WebhookSource::Registered) => format!("{brand} sends its webhooks to {webhook_url}"),
        Some(WebhookSource::Pasted) => format!("Point your endpoint at {webhook_url}"),
        Some(WebhookSource::None) => {
            format!("No webhooks arrive, so {brand} is asked when a buyer returns or retries.")
        }
    };
    let mut lines = vec![format!("{kind}: {summary}. {webhooks}")];
    lines.extend(sync.as_ref().and_then(|sync| sync.problem.clone()));
    lines.join("\n  ")
}

fn describe_wallet(wallet: &WalletView) -> String {
    let WalletView {
        network_name,
        pay_to,
        facilitator_url,
        minimum_micros,
        problem,
        ..
    } = wallet;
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

fn webhook_table(webhooks: &[WebhookView]) -> SafeText {
    let rows = webhooks.iter().map(|webhook| {
        let verdict = if webhook.accepted {
            "accepted"
        } else {
            "refused"
        };
        [
            local_time(webhook.at_ms, "%F %T"),
            webhook.rail.clone(),
            verdict.into(),
            webhook.outcome.clone(),
        ]
    });
    table(
        ["TIME", "RAIL", "", "OUTCOME"],
        rows,
        "No webhooks since Tollbar started.",
    )
}

fn settlement_table(settlements: &[SettlementView]) -> SafeText {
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
        [
            local_time(*at_ms, "%F %R"),
            word(state),
            amount_micros.to_string(),
            sold.clone().unwrap_or("credit".into()),
            format!("{} {}{name}", wallet.protocol, wallet.payer),
            detail,
        ]
    });
    table(
        ["TIME", "STATE", "AMOUNT", "FOR", "PAYER", ""],
        rows,
        "No wallet has paid yet.",
    )
}
