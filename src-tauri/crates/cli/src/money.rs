//! Commands about money. Each says which mode it acted on.

use serde::Serialize;
use tollbar_engine::api::*;
use tollbar_money::Mode;

use crate::Cli;
use crate::args::{CallCommand, PaymentCommand, RefundArgs};
use crate::output::{local_time, note};
use crate::terminal::{SafeText, table};

impl Cli {
    pub fn note_mode(&self) {
        note(match self.mode {
            Mode::Test => "Test mode: play money. Add --live for real money.",
            Mode::Live => "Live mode: real money.",
        });
    }

    pub async fn report<C: Command, S: Into<SafeText>>(
        &self,
        command: C,
        describe: impl FnOnce(&C::Output) -> S,
    ) -> Result<(), Error>
    where
        C::Output: Serialize,
    {
        let output = self.control.run(command).await?;
        self.note_mode();
        self.out.show(&output, describe);
        Ok(())
    }

    pub async fn payment(&self, command: PaymentCommand) -> Result<(), Error> {
        let mode = self.mode;
        match command {
            PaymentCommand::List => {
                self.report(PaymentList { mode, buyer: None }, |payments| {
                    payment_table(payments)
                })
                .await
            }
            PaymentCommand::Refund(args) => self.refund(args).await,
            PaymentCommand::Accept { id, amount } => {
                self.report(PaymentAccept { mode, id, amount }, |()| {
                    format!("Payment {id} is credited.")
                })
                .await
            }
        }
    }

    async fn refund(
        &self,
        RefundArgs {
            id,
            unspent,
            all,
            amount,
            token,
        }: RefundArgs,
    ) -> Result<(), Error> {
        let part = match amount {
            Some(typed) => RefundPart::Amount(typed),
            None if all => RefundPart::All,
            None if unspent => RefundPart::Unspent,
            None => RefundPart::AllIfUnspent,
        };
        let token = token.unwrap_or_else(|| format!("{:016x}", rand::random::<u64>()));
        let describe = |payment: &PaymentView| {
            // An inquiry counts in `refunded_micros`, though it has sent nothing back.
            let refunded = payment.collected_micros - payment.refundable_micros;
            format!("Refunds of payment {id} now stand at {refunded}.")
        };
        let refund = PaymentRefund {
            mode: self.mode,
            id,
            part,
            action_token: Some(token.clone()),
        };
        self.report(refund, describe).await.map_err(|error| match error.code {
            ErrorCode::InDoubt | ErrorCode::Disconnected => {
                let next_step = format!(
                    "The refund may have been made. Repeat the command with --token {token} to make it only once."
                );
                Error { next_step, ..error }
            }
            _ => error,
        })
    }

    pub async fn call(
        &self,
        CallCommand::Refund { id: call_id }: CallCommand,
    ) -> Result<(), Error> {
        self.report(
            CallRefund {
                mode: self.mode,
                call_id,
            },
            |amount| format!("The buyer has {amount} back as credit."),
        )
        .await
    }

    pub async fn earnings(&self) -> Result<(), Error> {
        let describe = |totals: &Earnings| {
            let rows = [
                (
                    "Earned",
                    totals.earned_micros.to_string(),
                    "Paid-for credit that buyers have spent",
                ),
                (
                    "Profit",
                    totals.profit_micros.to_string(),
                    "Earned, less your costs and providers' fees",
                ),
                (
                    "Cost",
                    totals.cost_micros.to_string(),
                    "What calls cost you, free ones included",
                ),
                (
                    "Free tier",
                    totals.free_cost_micros.to_string(),
                    "The part of the cost that went to free calls",
                ),
                (
                    "Unspent",
                    totals.unspent_micros.to_string(),
                    "Paid-for credit that buyers still hold",
                ),
                (
                    "Received",
                    totals.received_micros.to_string(),
                    "Came in through rails, less refunds",
                ),
                (
                    "Charged",
                    totals.charged_micros.to_string(),
                    "Everything billed, gifted credit included",
                ),
                (
                    "Refunded",
                    totals.refunded_micros.to_string(),
                    "Calls that you gave back, taken off Earned",
                ),
                (
                    "Pending",
                    totals.pending_micros.to_string(),
                    "Wallet payments of unknown outcome, not counted above",
                ),
                (
                    "Fees",
                    totals.fees_micros.to_string(),
                    "Kept by providers, taken off profit only",
                ),
                (
                    "Owed",
                    totals.debt_micros.to_string(),
                    "Credit that was spent, then refunded or disputed",
                ),
                ("Paid calls", totals.paid_calls.to_string(), ""),
            ];
            let mut lines = rows
                .map(|(name, figure, meaning)| {
                    format!("{name:11}{figure:>14}  {meaning}")
                        .trim_end()
                        .to_owned()
                })
                .to_vec();
            if totals.held_payments > 0 {
                lines.push(format!(
                    "Payments held for you: {}. See `tollbar payment list`.",
                    totals.held_payments
                ));
            }
            lines.join("\n")
        };
        self.report(GetEarnings { mode: self.mode }, describe).await
    }

    pub async fn audit(&self) -> Result<(), Error> {
        let audit = self.control.run(RunAudit { mode: self.mode }).await?;
        self.note_mode();
        self.out.show(&audit, |audit| {
            if audit.balanced {
                format!("The books balance. Entries checked: {}.", audit.entries)
            } else {
                String::new()
            }
        });
        let message = format!("The books do not balance.\n{}", audit.problems.join("\n"));
        let unbalanced = Error::new(
            ErrorCode::Storage,
            message,
            "Copy the data folder before you change anything.",
        );
        if audit.balanced {
            Ok(())
        } else {
            Err(unbalanced)
        }
    }
}

pub fn payment_table(payments: &[PaymentView]) -> SafeText {
    let rows = payments.iter().map(|payment| {
        [
            payment.id.to_string(),
            local_time(payment.at_ms, "%F %R"),
            format!("{} {}", payment.rail, payment.payment_id),
            payment.buyer_label.clone().unwrap_or(payment.buyer.clone()),
            format!(
                "{} {}",
                payment.collected_micros.decimal(),
                payment.currency
            ),
            payment.credited_micros.map_or(
                format!("held: expected {}", payment.expected_micros),
                |amount| amount.to_string(),
            ) + if payment.odd_refunds > 0 {
                " (a refund in another currency was not applied)"
            } else {
                ""
            },
            match payment.refunded_micros {
                amount if payment.disputed => format!("{amount} (disputed)"),
                amount => {
                    if amount.is_positive() {
                        amount.to_string()
                    } else {
                        String::new()
                    }
                }
            },
            payment
                .fee_micros
                .map(|fee| fee.to_string())
                .unwrap_or_default(),
        ]
    });
    table(
        [
            "ID",
            "TIME",
            "PAYMENT",
            "BUYER",
            "COLLECTED",
            "CREDITED",
            "REFUNDED",
            "FEE",
        ],
        rows,
        "No payments yet.",
    )
}
