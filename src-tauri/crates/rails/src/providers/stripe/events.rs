//! Reads Stripe's objects, whether a webhook, the event list or a direct question brought them.
//! It takes only the fields that it needs, since old events keep their old API version.

use serde_json::Value;
use tollbar_money::Micros;

use crate::{Event, Reversal, ReversalKind};

/// The reference's name in a session's metadata. Unlike its `client_reference_id`, no buyer can set that.
pub const REFERENCE: &str = "tollbar_reference";
pub const MICROS_PER_CENT: i64 = Micros::CENT.0;

pub const TYPES: &[&str] = &[
    "checkout.session.completed",
    "checkout.session.async_payment_succeeded",
    "checkout.session.async_payment_failed",
    "checkout.session.expired",
    "charge.updated",
    "charge.refunded",
    "refund.created",
    "refund.updated",
    "refund.failed",
    "charge.dispute.created",
    "charge.dispute.updated",
    "charge.dispute.closed",
    "charge.dispute.funds_withdrawn",
    "charge.dispute.funds_reinstated",
];

pub fn of_event(event: &Value) -> Option<Event> {
    let object = &event["data"]["object"];
    match event["type"].as_str().filter(|kind| TYPES.contains(kind))? {
        "checkout.session.async_payment_failed" => Some(Event::Closed {
            reference: reference(object)?,
        }),
        "charge.updated" => reference(object).map(|_| Event::ChargeChanged),
        "charge.refunded" => Some(Event::RefundsChanged {
            charge_id: id_of(&object["payment_intent"])?,
            reference: reference(object),
        }),
        _ => of_object(object, event["created"].as_i64()?),
    }
}

/// A page of any list: events, or objects as they stood at that time.
pub fn of_page(objects: &[Value], as_of_seconds: i64) -> Vec<Event> {
    let read = |object: &Value| match object["object"].as_str() {
        Some("event") => of_event(object),
        _ => of_object(object, as_of_seconds),
    };
    objects.iter().filter_map(read).collect()
}

/// A session, a refund or a dispute, as it stood at that time.
pub fn of_object(object: &Value, as_of_seconds: i64) -> Option<Event> {
    match object["object"].as_str()? {
        "checkout.session" => of_session(object),
        "refund" => of_refund(object, as_of_seconds).map(Event::Reversed),
        "dispute" => of_dispute(object, as_of_seconds).map(Event::Reversed),
        _ => None,
    }
}

fn of_session(session: &Value) -> Option<Event> {
    let id = id_of(session)?;
    if session["payment_status"] == "paid" {
        return Some(Event::Paid {
            charge_id: id_of(&session["payment_intent"]).unwrap_or_else(|| id.clone()),
            payment_id: id,
            reference: reference(session),
            amount: micros(&session["amount_total"])?,
            currency: currency(session)?,
        });
    }
    if session["status"] == "expired" {
        return Some(Event::Closed {
            reference: reference(session)?,
        });
    }
    None
}

fn of_refund(refund: &Value, as_of_seconds: i64) -> Option<Reversal> {
    Some(Reversal {
        kind: ReversalKind::Refund,
        id: id_of(refund)?,
        charge_id: id_of(&refund["payment_intent"])?,
        amount: micros(&refund["amount"])?,
        currency: currency(refund)?,
        stands: !matches!(refund["status"].as_str(), Some("failed" | "canceled")),
        as_of_seconds,
        fee: Micros::ZERO,
    })
}

fn of_dispute(dispute: &Value, as_of_seconds: i64) -> Option<Reversal> {
    let movements = dispute["balance_transactions"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    let amounts = movements
        .iter()
        .filter_map(|movement| movement["amount"].as_i64());
    // A dispute can be prevented by paying it, which shows only in its movements.
    let was_paid = amounts.fold(0, i64::saturating_add) < 0;
    let stands = match dispute["status"].as_str() {
        Some("won") => false,
        Some("warning_closed" | "prevented") => was_paid,
        _ => true,
    };
    let fees = movements
        .iter()
        .filter_map(|movement| fee_in_dollars(movement, &dispute["amount"]));
    let kind = if dispute["is_charge_refundable"] == true {
        ReversalKind::Inquiry
    } else {
        ReversalKind::Dispute
    };
    Some(Reversal {
        kind,
        id: id_of(dispute)?,
        charge_id: id_of(&dispute["payment_intent"])?,
        amount: micros(&dispute["amount"])?,
        currency: currency(dispute)?,
        stands,
        as_of_seconds,
        fee: fees.sum(),
    })
}

/// A fee is in the currency that the seller is paid in. It is converted at the rate of its own movement.
pub fn fee_in_dollars(movement: &Value, cents: &Value) -> Option<Micros> {
    let fee = i128::from(movement["fee"].as_i64()?);
    let moved = i128::from(movement["amount"].as_i64()?).abs();
    let fee = match movement["currency"].as_str() {
        Some("usd") => fee * i128::from(MICROS_PER_CENT),
        _ => (fee * i128::from(micros(cents)?.0)).checked_div(moved)?,
    };
    i64::try_from(fee)
        .ok()
        .map(Micros)
        .filter(|fee| (-Micros::MAX..=Micros::MAX).contains(fee))
}

fn micros(cents: &Value) -> Option<Micros> {
    Micros(cents.as_i64()?)
        .checked_mul(MICROS_PER_CENT)
        .filter(|amount| (Micros::ZERO..=Micros::MAX).contains(amount))
}

fn currency(object: &Value) -> Option<String> {
    object["currency"].as_str().map(str::to_ascii_uppercase)
}

fn reference(object: &Value) -> Option<String> {
    object["metadata"][REFERENCE].as_str().map(String::from)
}

/// Of an object, or of a field that may or may not be expanded.
fn id_of(value: &Value) -> Option<String> {
    value.as_str().or(value["id"].as_str()).map(String::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_fee_in_another_currency_is_converted_at_its_own_rate() {
        assert_eq!(
            fee_in_dollars(
                &json!({ "currency": "usd", "amount": 1000, "fee": 59 }),
                &json!(1000)
            ),
            Some(Micros(590_000))
        );
        assert_eq!(
            fee_in_dollars(
                &json!({ "currency": "jpy", "amount": 1500, "fee": 54 }),
                &json!(1000)
            ),
            Some(Micros(360_000))
        );
        assert_eq!(fee_in_dollars(&Value::Null, &json!(1000)), None);
    }

    #[test]
    fn a_dispute_holds_the_credit_until_the_money_is_known_to_be_back() {
        let stands = |status, moved: i64| {
            let movements = [json!({ "amount": moved })];
            let dispute = json!({
                "object": "dispute", "id": "d", "payment_intent": "p", "amount": 500, "currency": "usd",
                "status": status, "balance_transactions": movements,
            });
            matches!(
                of_object(&dispute, 0),
                Some(Event::Reversed(Reversal { stands: true, .. }))
            )
        };
        assert!(
            stands("needs_response", -500)
                && stands("lost", -500)
                && stands("prevented", -500)
                && stands("appeal_under_review", 0)
        );
        assert!(!stands("won", -500) && !stands("warning_closed", 0) && !stands("prevented", 0));
    }
}
