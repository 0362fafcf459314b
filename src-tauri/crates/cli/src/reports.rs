//! Earnings for a range of days, the calls behind them, and exports.

use std::io::{self, IsTerminal, Write};

use tollbar_engine::ExportFile;
use tollbar_engine::api::*;

use crate::Cli;
use crate::args::{Breakdown, ExportArgs, FilterArgs};
use crate::look::{Shown, table};
use crate::output::{local_time, note};

impl From<FilterArgs> for CallFilter {
    fn from(FilterArgs { range, server, tool, buyer }: FilterArgs) -> CallFilter {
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
    pub async fn earnings_report(&self, range: DateRange, by: Option<Breakdown>) -> Result<(), Error> {
        let mode = self.mode;
        match by {
            Some(Breakdown::Buyer) => self.report(GetBuyerReport { mode, range }, by_buyer).await,
            _ => self.report(GetEarningsReport { mode, range }, |report| describe(report, by)).await,
        }
    }

    pub async fn calls(&self, filter: CallFilter, limit: u32) -> Result<(), Error> {
        let (calls, mode) = (self.find_calls(filter, limit).await?, self.mode);
        self.note_mode();
        self.out.show(&calls, |calls| call_table(calls, &format!("No {mode} call was paid for then.")));
        Ok(())
    }

    pub async fn find_calls(&self, filter: CallFilter, limit: u32) -> Result<Vec<CallView>, Error> {
        let (mut calls, mut before) = (Vec::new(), None);
        while calls.len() < limit as usize {
            let list = CallList { mode: self.mode, filter: filter.clone(), before, limit: limit - calls.len() as u32 };
            let page = self.control.run(list).await?;
            calls.extend(page.calls);
            before = page.next;
            if before.is_none() {
                break;
            }
        }
        Ok(calls)
    }

    pub async fn export(&self, ExportArgs { subject, format, output, filter }: ExportArgs) -> Result<(), Error> {
        let format = format.unwrap_or(if self.out.json { ExportFormat::Json } else { ExportFormat::Csv });
        let export = Export { mode: self.mode, subject, format, filter: filter.into() };
        let mut file = output.as_deref().map(|path| ExportFile::create(path, format)).transpose()?;
        let (shows_progress, mut after) =
            (io::stderr().is_terminal() && (file.is_some() || !io::stdout().is_terminal()), None);
        self.note_mode();
        let rows = loop {
            let ExportText { text, rows, expected_rows, next } =
                self.control.run(ExportPiece { export: export.clone(), after }).await?;
            let printed = match &mut file {
                Some(file) => Ok(file.write(&text)?),
                None if io::stdout().is_terminal() => write!(io::stdout(), "{}", Shown::from(text)),
                None => io::stdout().write_all(text.as_bytes()),
            };
            match printed {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
                printed => printed.map_err(|error| {
                    Error::new(ErrorCode::Storage, format!("Cannot write the export: {error}."), "")
                })?,
            }
            if shows_progress {
                let of = expected_rows.map(|rows| format!(" of {rows}")).unwrap_or_default();
                let _ = write!(io::stderr(), "\r{rows}{of} rows{}", if next.is_none() { "\n" } else { "" });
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

fn figure_table<'a>(title: &str, rows: impl Iterator<Item = (String, &'a Figures)>) -> Shown {
    let rows = rows.map(|(name, figures)| {
        let Figures { paid_calls, free_calls, failed_calls, offers, payments, .. } = figures;
        let [paid, free, failed, offers, payments] =
            [paid_calls, free_calls, failed_calls, offers, payments].map(i64::to_string);
        let mean = figures.latency.as_ref().map(|latency| format!("{} ms", latency.mean_ms)).unwrap_or_default();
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
        [title, "EARNED", "COST", "PAID", "FREE", "FAILED", "402s", "PAYMENTS", "MEAN TIME"],
        rows,
        "There were no calls.",
    )
}

fn describe(report: &EarningsReport, by: Option<Breakdown>) -> Shown {
    let EarningsReport { from, to, total, received_micros, fees_micros, profit_micros, .. } = report;
    let totals = Shown::from(format!(
        "{from} to {to}\nEarned {}, from {} paid calls. Profit {profit_micros}, after {} in costs and {fees_micros} in fees. Received {received_micros}.",
        total.earned_micros, total.paid_calls, total.cost_micros
    ));
    let adjustments = match report.adjustments_micros {
        amount if amount.0 == 0 || matches!(by, Some(Breakdown::Time | Breakdown::Rail)) => String::new(),
        amount => format!("\nOf what was earned, {amount} is in no row below: refunds, and repaid debt."),
    };
    totals.and(adjustments).then(match by {
        Some(Breakdown::Time) => {
            let name = |bucket: &Bucket| {
                if report.step == Step::Hour { local_time(bucket.start_ms, "%R") } else { bucket.from.clone() }
            };
            figure_table("FROM", report.buckets.iter().map(|bucket| (name(bucket), &bucket.figures)))
        }
        Some(Breakdown::Server) => {
            figure_table("SERVER", report.servers.iter().map(|own| (own.server.clone(), &own.figures)))
        }
        Some(Breakdown::Rail) => {
            let rows = report.rails.iter().map(|rail| {
                let [received, refunded, fees] =
                    [rail.received_micros, rail.refunded_micros, rail.fees_micros].map(|amount| amount.to_string());
                [rail.rail.clone(), rail.payments.to_string(), received, refunded, fees]
            });
            table(["RAIL", "PAYMENTS", "RECEIVED", "REFUNDED", "FEES"], rows, "No money came in.")
        }
        _ => figure_table(
            "TOOL",
            report.items.iter().map(|item| (format!("{}/{}", item.server, item.name), &item.figures)),
        ),
    })
}

fn by_buyer(BuyerReport { buyers, other_buyers, other_earned_micros }: &BuyerReport) -> Shown {
    let rows = buyers.iter().map(|own| {
        let [earned, charged, cost] =
            [own.earned_micros, own.charged_micros, own.cost_micros].map(|amount| amount.to_string());
        [own.buyer.clone(), own.label.clone().unwrap_or_default(), earned, charged, cost, own.paid_calls.to_string()]
    });
    let table = table(["BUYER", "NAME", "EARNED", "CHARGED", "COST", "PAID"], rows, "No call was paid for.")
        .then("Refunds are not taken off here.");
    if *other_buyers > 0 {
        table.then(format!("{other_buyers} more buyers: {other_earned_micros} earned."))
    } else {
        table
    }
}

pub fn call_table(calls: &[CallView], empty: &str) -> Shown {
    let rows = calls.iter().map(|call| {
        [
            call.id.to_string(),
            local_time(call.at_ms, "%F %T"),
            format!("{}/{}", call.server, call.name),
            call.buyer_label.clone().unwrap_or(call.buyer.clone()),
            call.charged_micros.to_string(),
            format!("{}{}", if call.refunded { "Refunded. " } else { "" }, call.price_reason),
        ]
    });
    table(["CALL", "TIME", "NAME", "BUYER", "CHARGED", "WHY"], rows, empty)
}
