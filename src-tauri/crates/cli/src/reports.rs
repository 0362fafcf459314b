//! Earnings for a range of days, the calls behind them, and exports.

use std::io::{self, IsTerminal, Write};

use tollbar_engine::ExportFile;
use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{Breakdown, ExportArgs, FilterArgs};
use crate::output::{local_time, note};
use crate::terminal::{SafeText, table};

impl From<FilterArgs> for CallFilter {
    fn from(
        FilterArgs {
            range,
            server,
            tool,
            buyer,
        }: FilterArgs,
    ) -> CallFilter {
        CallFilter {
            range: Some(range.into()),
            server,
            item: tool.map(|name| Item::new(ItemKind::Tool, name)),
            buyer,
            ..CallFilter::default()
        }
    }
}

impl Cli {
    pub async fn earnings_report(
        &self,
        range: DateRange,
        by: Option<Breakdown>,
    ) -> Result<(), Error> {
        let mode = self.mode;
        match by {
            Some(Breakdown::Buyer) => self.report(GetBuyerReport { mode, range }, by_buyer).await,
            _ => {
                self.report(GetEarningsReport { mode, range }, |report| {
                    describe(report, by)
                })
                .await
            }
        }
    }

    pub async fn calls(&self, filter: CallFilter, limit: u32) -> Result<(), Error> {
        let calls = self.find_calls(filter, limit).await?;
        let mode = self.mode;
        self.note_mode();
        self.out.show(&calls, |calls| {
            call_table(
                calls,
                &format!("No {mode} call was paid for or refunded then."),
            )
        });
        Ok(())
    }

    pub async fn find_calls(&self, filter: CallFilter, limit: u32) -> Result<Vec<CallView>, Error> {
        let mut calls = Vec::new();
        let mut before = None;
        while calls.len() < limit as usize {
            let list = CallList {
                mode: self.mode,
                filter: filter.clone(),
                before,
                limit: limit - calls.len() as u32,
            };
            let page = self.control.run(list).await?;
            calls.extend(page.calls);
            before = page.next;
            if before.is_none() {
                break;
            }
        }
        Ok(calls)
    }

    pub async fn export(
        &self,
        ExportArgs {
            subject,
            format,
            output,
            filter,
        }: ExportArgs,
    ) -> Result<(), Error> {
        let format = format.unwrap_or(if self.out.json {
            ExportFormat::Json
        } else {
            ExportFormat::Csv
        });
        let export = Export {
            mode: self.mode,
            subject,
            format,
            filter: filter.into(),
        };
        let mut file = output
            .as_deref()
            .map(|path| ExportFile::create(path, format))
            .transpose()?;
        let shows_progress =
            io::stderr().is_terminal() && (file.is_some() || !io::stdout().is_terminal());
        let mut after = None;
        self.note_mode();
        let rows = loop {
            let ExportText {
                text,
                rows,
                expected_rows,
                next,
            } = self
                .control
                .run(ExportPiece {
                    export: export.clone(),
                    after,
                })
                .await?;
            let printed = match &mut file {
                Some(file) => Ok(file.write(&text)?),
                None if io::stdout().is_terminal() => {
                    write!(io::stdout(), "{}", SafeText::from(text))
                }
                None => io::stdout().write_all(text.as_bytes()),
            };
            match printed {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
                printed => printed.map_err(|error| {
                    Error::new(
                        ErrorCode::Storage,
                        format!("Cannot write the export: {error}."),
                        "",
                    )
                })?,
            }
            if shows_progress {
                let of = expected_rows
                    .map(|rows| format!(" of {rows}"))
                    .unwrap_or_default();
                let _ = write!(
                    io::stderr(),
                    "\r{rows}{of} rows{}",
                    if next.is_none() { "\n" } else { "" }
                );
            }
            after = next;
            if after.is_none() {
                break rows;
            }
        };
        if let Some((file, path)) = file.zip(output) {
            file.finish()?;
            note(format_args!("Wrote {rows} rows to {}.", path.display()));
        }
        Ok(())
    }
}

fn figure_table<'a>(title: &str, rows: impl Iterator<Item = (String, &'a Figures)>) -> SafeText {
    let rows = rows.map(|(name, figures)| {
        let Figures {
            paid_calls,
            free_calls,
            failed_calls,
            offers,
            payments,
            ..
        } = figures;
        let [paid, free, failed, offers, payments] =
            [paid_calls, free_calls, failed_calls, offers, payments].map(i64::to_string);
        let mean = figures
            .latency
            .as_ref()
            .map(|latency| format!("{} ms", latency.mean_ms))
            .unwrap_or_default();
        [
            name,
            figures.earned_micros.to_string(),
            figures.cost_micros.to_string(),
            paid,
            free,
            failed,
            offers,
            payments,
            mean,
        ]
    });
    table(
        [
            title,
            "EARNED",
            "COST",
            "PAID",
            "FREE",
            "FAILED",
            "402s",
            "PAYMENTS",
            "MEAN TIME",
        ],
        rows,
        "There were no calls.",
    )
}

fn describe(report: &EarningsReport, by: Option<Breakdown>) -> SafeText {
    let EarningsReport {
        from,
        to,
        total,
        received_micros,
        fees_micros,
        profit_micros,
        ..
    } = report;
    let refunds = match total.refunded_micros {
        amount if amount.is_positive() => format!(", after refunding calls for {amount}"),
        _ => String::new(),
    };
    let totals = SafeText::from(format!(
        "{from} to {to}\nEarned {}, from {} paid calls{refunds}. Profit {profit_micros}, after {} in costs and {fees_micros} in fees. Received {received_micros}.",
        total.earned_micros, total.paid_calls, total.cost_micros
    ));
    let adjustments = match report.adjustments_micros {
        amount if amount.0 == 0 || matches!(by, Some(Breakdown::Time | Breakdown::Rail)) => {
            String::new()
        }
        amount => {
            format!(
                "\nOf what was earned, {amount} is in no row below: refunds of spent credit, and repaid debt."
            )
        }
    };
    totals.and(adjustments).then(match by {
        Some(Breakdown::Time) => {
            let name = |bucket: &Bucket| {
                if report.step == Step::Hour {
                    local_time(bucket.start_ms, "%R")
                } else {
                    bucket.from.clone()
                }
            };
            figure_table(
                "FROM",
                report
                    .buckets
                    .iter()
                    .map(|bucket| (name(bucket), &bucket.figures)),
            )
        }
        Some(Breakdown::Server) => {
            let table = figure_table(
                "SERVER",
                report
                    .servers
                    .iter()
                    .map(|own| (own.server.label(), &own.figures)),
            );
            let removed = report
                .servers
                .iter()
                .map(|own| &own.server)
                .filter(|server| server.server_removed);
            removed.fold(table, |shown, server| {
                shown.and(format!(
                    "\nFor the calls of {}, use --server {}.",
                    server.label(),
                    server.server_id
                ))
            })
        }
        Some(Breakdown::Rail) => {
            let rows = report.rails.iter().map(|rail| {
                let [received, refunded, fees] =
                    [rail.received_micros, rail.refunded_micros, rail.fees_micros]
                        .map(|amount| amount.to_string());
                [
                    rail.rail.clone(),
                    rail.payments.to_string(),
                    received,
                    refunded,
                    fees,
                ]
            });
            table(
                ["RAIL", "PAYMENTS", "RECEIVED", "REFUNDED", "FEES"],
                rows,
                "No money came in.",
            )
        }
        _ => figure_table(
            "TOOL",
            report.items.iter().map(|item| {
                (
                    format!("{}/{}", item.server.label(), item.name),
                    &item.figures,
                )
            }),
        ),
    })
}

/// A buyer's label, or else whose moves have funded it.
fn buyer_name(label: &Option<String>, first_buyer: &Option<String>) -> String {
    let funded = || first_buyer.as_ref().map(|id| format!("a chat of {id}"));
    label.clone().or_else(funded).unwrap_or_default()
}

fn by_buyer(
    BuyerReport {
        buyers,
        other_buyers,
        other_earned_micros,
        ..
    }: &BuyerReport,
) -> SafeText {
    let rows = buyers.iter().map(|own| {
        [
            own.buyer.clone(),
            buyer_name(&own.label, &own.first_buyer),
            own.sales.earned_micros.to_string(),
            own.sales.charged_micros.to_string(),
            own.sales.refunded_micros.to_string(),
            own.sales.cost_micros.to_string(),
            own.sales.paid_calls.to_string(),
        ]
    });
    let headings = [
        "BUYER", "NAME", "EARNED", "CHARGED", "REFUNDED", "COST", "PAID",
    ];
    let table = table(headings, rows, "No call was paid for or refunded.");
    if *other_buyers > 0 {
        table.then(format!(
            "{other_buyers} more buyers: {other_earned_micros} earned."
        ))
    } else {
        table
    }
}

/// `server/tool`, or nothing for a row that is about no call.
fn sold(call: &CallView) -> String {
    let (Some(server), Some(id), Some(name)) = (&call.server, &call.server_id, &call.name) else {
        return String::new();
    };
    format!("{}/{name}", server_label(server, id, call.server_removed))
}

fn why(call: &CallView) -> String {
    let reason = call.price_reason.as_deref().unwrap_or_default();
    match call.row_type {
        RowType::Call if call.refunded => format!("Refunded. {reason}"),
        RowType::Call => reason.into(),
        RowType::CallRefund => format!("Refund of {}, as credit.", call.refunded_micros),
        RowType::PaymentRefund => {
            "A payment was refunded or disputed after its credit was spent.".into()
        }
        RowType::DebtRepaid => "Debt repaid.".into(),
    }
}

pub fn call_table(calls: &[CallView], empty: &str) -> SafeText {
    let rows = calls.iter().map(|call| {
        [
            call.id.map(|id| id.to_string()).unwrap_or_default(),
            local_time(call.at_ms, "%F %T"),
            sold(call),
            call.buyer_label.clone().unwrap_or(call.buyer.clone()),
            if call.row_type == RowType::Call {
                call.charged_micros.to_string()
            } else {
                String::new()
            },
            call.earned_micros.to_string(),
            why(call),
        ]
    });
    table(
        ["CALL", "TIME", "NAME", "BUYER", "CHARGED", "EARNED", "WHY"],
        rows,
        empty,
    )
}
