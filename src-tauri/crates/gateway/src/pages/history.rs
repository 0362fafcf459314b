//! A buyer's statement, in words. Its lines add up to the balance.

use serde::Serialize;
use tollbar_ledger::{Line, LineKind, MoveKind};
use tollbar_money::Micros;

#[derive(Serialize)]
pub struct HistoryLine {
    pub at_ms: i64,
    kind: &'static str,
    pub description: String,
    pub amount_micros: Micros,
    /// What the seller needs to find it.
    #[serde(skip)]
    pub detail: Option<String>,
}

impl HistoryLine {
    pub fn of(line: &Line) -> HistoryLine {
        let is_incoming = line.amount.is_positive();
        let mut detail = None;
        let description = match &line.kind {
            LineKind::Payment { .. } => "Payment".into(),
            LineKind::Gift => "Gift from the seller".into(),
            LineKind::Call(call) => {
                let by_wallet = call.settlement.as_ref().map_or("", |_| ", paid by wallet");
                detail = Some(format!("call {}{by_wallet}", call.id));
                format!("{}/{}", call.product.server_name, call.product.name)
            }
            LineKind::CallRefund(call) => format!("Call {call} refunded"),
            LineKind::Refund => "Payment refunded or disputed".into(),
            LineKind::RefundUndone => "Refund or dispute reversed".into(),
            LineKind::Move(kind) => describe_move(*kind, is_incoming).into(),
        };
        HistoryLine {
            at_ms: line.at_ms,
            kind: name_of(&line.kind),
            description,
            amount_micros: line.amount,
            detail,
        }
    }
}

fn name_of(kind: &LineKind) -> &'static str {
    match kind {
        LineKind::Payment { .. } => "payment",
        LineKind::Gift => "gift",
        LineKind::Call(_) => "call",
        LineKind::CallRefund(_) => "call_refund",
        LineKind::Refund => "refund",
        LineKind::RefundUndone => "refund_undone",
        LineKind::Move(_) => "move",
    }
}

fn describe_move(kind: MoveKind, is_incoming: bool) -> &'static str {
    match (kind, is_incoming) {
        (MoveKind::Use, true) => "Moved here from another key",
        (MoveKind::Use, false) => "Moved to another key by its payer",
        (MoveKind::TakeBack, true) => "Taken back from another key",
        (MoveKind::TakeBack, false) => "Taken back by its payer",
        (MoveKind::Recovery, true) => "Recovered with a code",
        (MoveKind::Recovery, false) => "Moved away with a recovery code",
    }
}

/// `+$5.00` or `-$0.01`.
pub fn signed(amount: &Micros) -> String {
    let plus = if amount.is_positive() { "+" } else { "" };
    format!("{plus}{amount}")
}

pub fn utc(at_ms: &i64) -> String {
    let time = jiff::Timestamp::from_millisecond(*at_ms).unwrap_or_default();
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
