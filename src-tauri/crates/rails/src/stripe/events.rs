//! Reads Stripe's objects, whether a webhook, the event list or a direct question brought them.
//! It takes only the fields that it needs, since old events keep their old API version.

use serde_json::Value;
use tollbar_money::Micros;

use super::{MICROS_PER_CENT, REFERENCE};
use crate::Event;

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

/// A session, a refund or a dispute, as it stood at that time.
pub fn of_object(object: &Value, as_of_seconds: i64) -> Option<Event> {
    let (id, status) = (
        id_of(object)?,
        object["status"].as_str().unwrap_or_default(),
    );
    let (charge_id, currency) = (
        id_of(&object["payment_intent"]),
        object["currency"].as_str().map(str::to_ascii_uppercase),
    );
    let (is_dispute, stands, fee) = match object["object"].as_str()? {
        "checkout.session" if object["payment_status"] == "paid" => {
            let (amount, charge_id) = (
                micros(&object["amount_total"])?,
                charge_id.unwrap_or_else(|| id.clone()),
            );
            return Some(Event::Paid {
                payment_id: id,
                charge_id,
                reference: reference(object),
                amount,
                currency: currency?,
            });
        }
        "checkout.session" => {
            return reference(object)
                .filter(|_| status == "expired")
                .map(|reference| Event::Closed { reference });
        }
        "refund" => (
            false,
            !matches!(status, "failed" | "canceled"),
            Micros::ZERO,
        ),
        "dispute" => {
            let movements = object["balance_transactions"]
                .as_array()
                .map_or(&[][..], Vec::as_slice);
            // A dispute can be prevented by paying it, which shows only in its movements.
            let was_paid = movements
                .iter()
                .filter_map(|movement| movement["amount"].as_i64())
                .fold(0, i64::saturating_add)
                < 0;
            let is_released =
                status == "won" || matches!(status, "warning_closed" | "prevented") && !was_paid;
            (
                true,
                !is_released,
                movements
                    .iter()
                    .filter_map(|movement| fee_in_dollars(movement, &object["amount"]))
                    .sum(),
            )
        }
        _ => return None,
    };
    Some(Event::TakenBack {
        charge_id: charge_id?,
        id,
        amount: micros(&object["amount"])?,
        currency: currency?,
        is_dispute,
        stands,
        allows_refund: object["is_charge_refundable"] == true,
        as_of_seconds,
        fee,
    })
}

/// A fee is in the currency that the seller is paid in. It is converted at the rate of its own movement.
pub fn fee_in_dollars(movement: &Value, cents: &Value) -> Option<Micros> {
    let (fee, moved) = (
        i128::from(movement["fee"].as_i64()?),
        i128::from(movement["amount"].as_i64()?).abs(),
    );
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
                Some(Event::TakenBack { stands: true, .. })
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
