//! Prints the feed, a line per call.

use futures_util::StreamExt;
use tollbar_engine::api::*;

use crate::Cli;
use crate::output::{local_time, note, word};
use crate::terminal::{SafeText, one_line};

impl Cli {
    pub async fn feed(&self, once: bool) -> Result<(), Error> {
        self.note_mode();
        let mut changes = self.control.changes().await?;
        let mut after_seq = 0;
        while let Some(topics) = changes.next().await {
            if !topics.contains(&Topic::Feed) {
                continue;
            }
            let query = GetFeed {
                mode: self.mode,
                filter: FeedFilter::default(),
                window_seconds: 0,
                after_seq,
                limit: 1000,
                until_ms: None,
            };
            for row in self.control.run(query).await?.rows.iter().rev() {
                if after_seq > 0 && row.seq > after_seq + 1 {
                    note(format_args!(
                        "({} calls not shown)",
                        row.seq - after_seq - 1
                    ));
                }
                after_seq = row.seq;
                if self.out.try_show(row, line).is_err() {
                    return Ok(());
                }
            }
            if once || !self.control.is_attached() {
                self.note_if_idle();
                return Ok(());
            }
        }
        note("Tollbar has stopped.");
        Ok(())
    }
}

fn line(row: &FeedRow) -> SafeText {
    let outcome = match row.outcome {
        Outcome::PaymentRequired => "402".into(),
        _ if row.refunded_at_ms.is_some() => "refunded".into(),
        outcome => word(&outcome),
    };
    let amount = row
        .amount_micros
        .map(|amount| amount.to_string())
        .unwrap_or_default();
    let duration = row
        .duration_ms
        .map(|ms| format!("{ms} ms"))
        .unwrap_or_default();
    let time = local_time(row.at_ms, "%F %T");
    let buyer = row.buyer.as_deref().unwrap_or("-");
    let server = server_label(&row.server, &row.server_id, row.server_removed);
    let name = &row.name;
    let detail = row
        .reason
        .clone()
        .or(row.call_id.map(|id| format!("call {id}")))
        .unwrap_or_default();
    let rest = one_line(
        format!(" {amount:>10} {duration:>8}  {buyer:14}  {server}/{name}  {detail}").trim_end(),
    );
    SafeText::from(format!("{time}  "))
        .and(SafeText::status(&format!("{outcome:8}")))
        .and(rest)
}
