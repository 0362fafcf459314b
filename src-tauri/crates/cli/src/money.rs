//! Commands about money. Each says which mode it acted on.

use serde::Serialize;
use tollbar_engine::api::*;
use tollbar_money::Mode;

use crate::Cli;
use crate::args::{BuyerCommand, KeyCommand, PaymentCommand, RailCommand, RailKind};
use crate::output::{local_time, note, table, word};

impl Cli {
    pub fn note_mode(&self) {
        note(match self.mode {
            Mode::Test => "Test mode: play money. Add --live for real money.",
            Mode::Live => "Live mode: real money.",
        });
    }

    async fn report<C: Command>(&self, command: C, describe: impl FnOnce(&C::Output) -> String) -> Result<(), Error>
    where
        C::Output: Serialize,
    {
        let output = self.control.run(command).await?;
        self.note_mode();
        self.out.show(&output, describe);
        Ok(())
    }

    pub async fn key(&self, command: KeyCommand) -> Result<(), Error> {
        let mode = self.mode;
        match command {
            KeyCommand::Create { name: label, credit, server: servers } => {
                let describe = |IssuedKey { key, key_id, buyer }: &_| {
                    format!(
                        "Key     {key}\nKey id  {key_id}\nBuyer   {buyer}\nCopy the key now: only its hash is stored."
                    )
                };
                self.report(KeyCreate { mode, label, credit, servers }, describe).await
            }
            KeyCommand::Revoke { key_id } => {
                self.report(KeyRevoke { mode, key_id }, |()| "The key is revoked.".into()).await
            }
        }
    }

    pub async fn buyer(&self, command: BuyerCommand) -> Result<(), Error> {
        let mode = self.mode;
        match command {
            BuyerCommand::List => self.report(BuyerList { mode }, |buyers| buyer_table(buyers)).await,
            BuyerCommand::Show { buyer } => {
                self.report(BuyerShow { mode, buyer }, |buyer| buyer_table(std::slice::from_ref(buyer))).await
            }
        }
    }

    pub async fn rail(&self, command: RailCommand, secret: Option<String>) -> Result<(), Error> {
        let mode = self.mode;
        match command {
            RailCommand::Add(RailKind::Custom { checkout_url }) => {
                self.report(RailAddCustom { mode, checkout_url, secret: secret.unwrap_or_default() }, describe_rail)
                    .await
            }
            RailCommand::Add(RailKind::Wallet { pay_to, network, facilitator, rpc: rpc_url, bazaar, .. }) => {
                self.report(
                    RailAddWallet { mode, network, pay_to, facilitator, rpc_url, coinbase_key: secret, bazaar },
                    describe_rail,
                )
                .await
            }
            RailCommand::Remove { .. } => {
                self.report(RailRemoveWallet { mode }, |()| "Wallet payments are off.".into()).await
            }
            RailCommand::List => {
                let describe = |rails: &Vec<_>| match rails.is_empty() {
                    true => "No rails have been added.".into(),
                    false => rails.iter().map(describe_rail).collect::<Vec<_>>().join("\n"),
                };
                self.report(RailList { mode }, describe).await
            }
        }
    }

    pub async fn settlements(&self, check: bool) -> Result<(), Error> {
        let describe = |settlements: &Vec<SettlementView>| {
            let rows =
                settlements.iter().map(|SettlementView { at_ms, state, amount_micros, sold, wallet, note, .. }| {
                    let detail = note.clone().or(wallet.explorer_url.clone()).unwrap_or_default();
                    let sold = sold.clone().unwrap_or("credit".into());
                    [
                        local_time(*at_ms, "%F %R"),
                        word(state),
                        amount_micros.to_string(),
                        sold,
                        format!("{} {}", wallet.protocol, wallet.payer),
                        detail,
                    ]
                });
            table(["TIME", "STATE", "AMOUNT", "FOR", "PAYER", ""], rows, "No wallet has paid yet.")
        };
        match check {
            true => self.report(SettlementCheck { mode: self.mode }, describe).await,
            false => self.report(SettlementList { mode: self.mode }, describe).await,
        }
    }

    pub async fn payment(&self, command: PaymentCommand) -> Result<(), Error> {
        let mode = self.mode;
        match command {
            PaymentCommand::List => self.report(PaymentList { mode }, |payments| payment_table(payments)).await,
            PaymentCommand::Accept { id, amount } => {
                self.report(PaymentAccept { mode, id, amount }, |()| format!("Payment {id} is credited.")).await
            }
        }
    }

    pub async fn earnings(&self) -> Result<(), Error> {
        let describe = |totals: &Earnings| {
            let rows = [
                ("Earned", totals.earned_micros.to_string(), "Paid-for credit that buyers have spent"),
                ("Unspent", totals.unspent_micros.to_string(), "Paid-for credit that buyers still hold"),
                ("Received", totals.received_micros.to_string(), "Came in through rails, less refunds"),
                ("Charged", totals.charged_micros.to_string(), "Everything billed, gifted credit included"),
                ("Pending", totals.pending_micros.to_string(), "Wallet payments of unknown outcome, not counted above"),
                ("Paid calls", totals.paid_calls.to_string(), ""),
            ];
            let mut lines = rows
                .map(|(name, figure, meaning)| format!("{name:11}{figure:>14}  {meaning}").trim_end().to_owned())
                .to_vec();
            if totals.held_payments > 0 {
                lines.push(format!("Payments held for you: {}. See `tollbar payment list`.", totals.held_payments));
            }
            lines.join("\n")
        };
        self.report(GetEarnings { mode: self.mode }, describe).await
    }

    pub async fn audit(&self) -> Result<(), Error> {
        let audit = self.control.run(RunAudit { mode: self.mode }).await?;
        self.note_mode();
        self.out.show(&audit, |audit| match audit.balanced {
            true => format!("The books balance. Entries checked: {}.", audit.entries),
            false => String::new(),
        });
        let message = format!("The books do not balance.\n{}", audit.problems.join("\n"));
        let unbalanced = Error::new(ErrorCode::Storage, message, "Copy the data folder before you change anything.");
        if audit.balanced { Ok(()) } else { Err(unbalanced) }
    }
}

fn describe_rail(rail: &RailView) -> String {
    match rail {
        RailView::Custom { checkout_url, webhook_url } => {
            format!("custom: buyers pay at {checkout_url}. Have the provider send its webhooks to {webhook_url}")
        }
        RailView::Wallet(WalletView { network_name, pay_to, facilitator_url, .. }) => {
            format!("wallet: USDC on {network_name} goes to {pay_to}, through {facilitator_url}")
        }
    }
}

fn buyer_table(buyers: &[BuyerView]) -> String {
    let rows = buyers.iter().map(|buyer| {
        let keys =
            buyer.keys.iter().map(|key| format!("{}{}", key.key_id, if key.revoked { " (revoked)" } else { "" }));
        let (balance, gifted) = (buyer.balance_micros.to_string(), buyer.gifted_micros.to_string());
        [
            buyer.id.clone(),
            buyer.label.clone().unwrap_or_default(),
            balance,
            gifted,
            keys.collect::<Vec<_>>().join(", "),
        ]
    });
    table(["BUYER", "NAME", "BALANCE", "OF IT GIFTED", "KEYS"], rows, "No buyers yet.")
}

fn payment_table(payments: &[PaymentView]) -> String {
    let rows = payments.iter().map(|payment| {
        [
            payment.id.to_string(),
            local_time(payment.at_ms, "%F %R"),
            format!("{} {}", payment.rail, payment.payment_id),
            payment.buyer.clone(),
            format!("{} {}", payment.collected_micros.decimal(), payment.currency),
            payment
                .credited_micros
                .map_or(format!("held: expected {}", payment.expected_micros), |amount| amount.to_string())
                + if payment.odd_refunds > 0 { " (a refund in another currency was not applied)" } else { "" },
        ]
    });
    table(["ID", "TIME", "PAYMENT", "BUYER", "COLLECTED", "CREDITED"], rows, "No payments yet.")
}
