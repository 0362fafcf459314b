//! Commands about buyers, their keys and their limits.

use std::collections::BTreeSet;

use serde_json::json;
use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{BuyerCommand, KeyCommand, LimitArgs};
use crate::money::payment_table;
use crate::output::{local_time, word};
use crate::reports::call_table;
use crate::terminal::{SafeText, table};

const CALLS_LISTED: u32 = 100;

impl Cli {
    pub async fn key(&self, command: KeyCommand) -> Result<(), Error> {
        let mode = self.mode;
        let describe = |IssuedKey { key, key_id, buyer }: &_| {
            format!(
                "Key     {key}\nKey id  {key_id}\nBuyer   {buyer}\nCopy the key now: only its hash is stored."
            )
        };
        match command {
            KeyCommand::Create {
                name: label,
                credit,
                discount,
                server: servers,
            } => {
                self.report(
                    KeyCreate {
                        mode,
                        label,
                        buyer: None,
                        credit,
                        discount,
                        servers,
                    },
                    describe,
                )
                .await
            }
            KeyCommand::Add {
                buyer,
                server: servers,
            } => {
                let label = String::new();
                let buyer = Some(buyer);
                self.report(
                    KeyCreate {
                        mode,
                        label,
                        buyer,
                        credit: None,
                        discount: None,
                        servers,
                    },
                    describe,
                )
                .await
            }
            KeyCommand::Rotate { key_id } => {
                self.report(KeyRotate { mode, key_id }, describe).await
            }
            KeyCommand::Revoke { key_id } => {
                self.report(KeyRevoke { mode, key_id }, |()| "The key is revoked.")
                    .await
            }
        }
    }

    pub async fn buyer(&self, command: BuyerCommand) -> Result<(), Error> {
        let mode = self.mode;
        let blocking = |blocked| BuyerChanges {
            blocked: Some(blocked),
            ..BuyerChanges::default()
        };
        let (buyer, changes) = match command {
            BuyerCommand::List => {
                return self
                    .report(
                        BuyerList {
                            mode,
                            in_debt: None,
                        },
                        |buyers| buyer_table(buyers),
                    )
                    .await;
            }
            BuyerCommand::Show { buyer } => {
                return self.report(BuyerShow { mode, buyer }, describe_buyer).await;
            }
            BuyerCommand::History { buyer } => return self.buyer_history(buyer).await,
            BuyerCommand::Credit { buyer, amount } => {
                return self
                    .report(
                        BuyerCredit {
                            mode,
                            buyer,
                            amount,
                        },
                        describe_buyer,
                    )
                    .await;
            }
            BuyerCommand::Block { buyer } => (buyer, blocking(true)),
            BuyerCommand::Unblock { buyer } => (buyer, blocking(false)),
            BuyerCommand::Set {
                buyer,
                label,
                discount,
                daily_cap,
                limits,
            } => {
                let LimitArgs {
                    free_per_minute,
                    failed_per_minute,
                    at_once,
                } = limits;
                (
                    buyer,
                    BuyerChanges {
                        label,
                        blocked: None,
                        discount,
                        daily_cap,
                        free_per_minute,
                        failed_per_minute,
                        at_once,
                    },
                )
            }
        };
        self.report(
            BuyerSet {
                mode,
                buyer,
                changes,
            },
            describe_buyer,
        )
        .await
    }

    async fn buyer_history(&self, buyer: String) -> Result<(), Error> {
        let mode = self.mode;
        let filter = CallFilter {
            buyer: Some(buyer.clone()),
            ..CallFilter::default()
        };
        let calls = self.find_calls(filter, CALLS_LISTED).await?;
        let payments = self
            .control
            .run(PaymentList {
                mode,
                buyer: Some(buyer),
            })
            .await?;
        self.note_mode();
        let history = json!({ "calls": calls, "payments": payments });
        self.out.show(&history, |_| {
            call_table(&calls, "No paid calls yet.").then(payment_table(&payments))
        });
        Ok(())
    }

    pub async fn limits(
        &self,
        limits: LimitArgs,
        stranger_at_once: Option<String>,
    ) -> Result<(), Error> {
        let LimitArgs {
            free_per_minute,
            failed_per_minute,
            at_once,
        } = limits;
        let limits = self
            .control
            .run(LimitsSet {
                free_per_minute,
                failed_per_minute,
                at_once,
                stranger_at_once,
            })
            .await?;
        self.out.show(&limits, |limits| {
            let rows = [
                ("Free calls a minute", limits.free_per_minute),
                ("Failed calls a minute", limits.failed_per_minute),
                ("Calls at once, for a buyer", limits.at_once),
                (
                    "Calls at once, for an address that has never paid",
                    limits.stranger_at_once,
                ),
            ];
            table(
                ["FOR EACH CALLER", "LIMIT"],
                rows.map(|(what, limit)| [what.into(), limit.to_string()]),
                "",
            )
        });
        Ok(())
    }
}

fn terms(buyer: &BuyerView) -> String {
    let terms = [
        (buyer.blocked || buyer.first_buyer_blocked).then(|| "blocked".into()),
        (buyer.first_buyer.as_ref()).map(|first| format!("shares the limits of {first}")),
        match buyer.discount_percent {
            0 => None,
            100 => Some("free access".into()),
            percent => Some(format!("{percent}% off")),
        },
        buyer
            .daily_cap_micros
            .map(|cap| format!("up to {cap} a day")),
        buyer
            .own_daily_cap_micros
            .map(|cap| format!("own cap of {cap} a day")),
        buyer
            .own_call_cap_micros
            .map(|cap| format!("own cap of {cap} a call")),
        buyer
            .free_per_minute
            .map(|limit| format!("{limit} free calls a minute")),
        buyer
            .failed_per_minute
            .map(|limit| format!("{limit} failed calls a minute")),
        buyer.at_once.map(|limit| format!("{limit} calls at once")),
    ];
    terms.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The apps that it has signed in from, or else the kind of key that it has.
fn ways_in(buyer: &BuyerView) -> String {
    let mut ways = BTreeSet::new();
    for key in buyer.keys.iter().filter(|key| !key.revoked) {
        ways.extend(key.connections.iter().map(|connection| &*connection.app));
        if key.origin == KeyOrigin::Wallet {
            ways.insert("wallet");
        } else if key.connections.is_empty() {
            ways.insert("key");
        }
    }
    Vec::from_iter(ways).join(", ")
}

fn connection_table(buyer: &BuyerView) -> SafeText {
    let connections = buyer.keys.iter().flat_map(|key| &key.connections);
    let rows = connections.map(|connection| {
        [
            connection.app.clone(),
            connection.host.clone(),
            connection.server.clone(),
            local_time(connection.last_used_ms, "%Y-%m-%d %H:%M"),
        ]
    });
    table(["SIGNED IN FROM", "HOST", "SERVER", "LAST USED"], rows, "")
}

fn buyer_table(buyers: &[BuyerView]) -> SafeText {
    let rows = buyers.iter().map(|buyer| {
        let keys = buyer.keys.iter().map(|key| {
            format!(
                "{}{}",
                key.key_id,
                if key.revoked { " (revoked)" } else { "" }
            )
        });
        let [balance, spent] =
            [buyer.balance_micros, buyer.spent_micros].map(|amount| amount.to_string());
        [
            buyer.id.clone(),
            buyer.label.clone().unwrap_or_default(),
            balance,
            spent,
            terms(buyer),
            ways_in(buyer),
            keys.collect::<Vec<_>>().join(", "),
        ]
    });
    table(
        [
            "BUYER",
            "NAME",
            "BALANCE",
            "SPENT",
            "TERMS",
            "CONNECTS WITH",
            "KEYS",
        ],
        rows,
        "No buyers yet.",
    )
}

fn describe_buyer(buyer: &BuyerView) -> SafeText {
    let BuyerView {
        id,
        balance_micros,
        gifted_micros,
        spent_micros,
        spent_today_micros,
        paid_calls,
        ..
    } = buyer;
    let keys = buyer.keys.iter().map(|key| {
        let servers = if key.servers.is_empty() {
            "all that are not private".into()
        } else {
            key.servers.join(", ")
        };
        [
            key.key_id.clone(),
            word(&key.origin),
            if key.revoked { "revoked" } else { "works" }.into(),
            servers,
        ]
    });
    let described = SafeText::from(format!(
        "Buyer    {id} {}\nBalance  {balance_micros}, of it {gifted_micros} gifted\n\
         Spent    {spent_micros}, of it {spent_today_micros} today\nCalls    {paid_calls}\nTerms    {}",
        buyer.label.as_deref().unwrap_or_default(),
        Some(terms(buyer)).filter(|terms| !terms.is_empty()).unwrap_or("the usual".into()),
    ))
    .then(table(["KEY", "FROM", "STATE", "SERVERS"], keys, ""));
    match connection_table(buyer) {
        connections if connections.is_empty() => described,
        connections => described.then(connections),
    }
}
