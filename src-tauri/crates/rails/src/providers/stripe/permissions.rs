//! Finds out whether a key may do all that Tollbar needs, before a buyer does.

use reqwest::Method;

use super::client::{Client, Form, form};
use super::error::StripeError;

struct Permission {
    method: Method,
    path: &'static [&'static str],
    /// Completes "This key may not…".
    words: &'static str,
}

const fn permission(
    method: Method,
    path: &'static [&'static str],
    words: &'static str,
) -> Permission {
    Permission {
        method,
        path,
        words,
    }
}

static ALWAYS_NEEDED: [Permission; 7] = [
    permission(
        Method::POST,
        &["checkout", "sessions"],
        "write Checkout Sessions",
    ),
    permission(Method::POST, &["refunds"], "write refunds"),
    permission(Method::GET, &["events"], "read events"),
    permission(Method::GET, &["disputes"], "read disputes"),
    permission(Method::GET, &["payment_intents"], "read payment intents"),
    permission(Method::GET, &["charges"], "read charges"),
    permission(
        Method::GET,
        &["balance_transactions"],
        "read balance transactions",
    ),
];
static TO_REGISTER: Permission = permission(
    Method::POST,
    &["webhook_endpoints"],
    "write webhook endpoints",
);

/// Tries each permission in a way that changes nothing at Stripe.
pub async fn check(client: &Client, has_to_register: bool) -> Result<(), StripeError> {
    let mut needed: Vec<&Permission> = ALWAYS_NEEDED.iter().collect();
    if has_to_register {
        needed.push(&TO_REGISTER);
    }
    let mut lacking = Vec::new();
    for permission in needed {
        if !has(client, permission).await? {
            lacking.push(permission.words);
        }
    }
    if lacking.is_empty() {
        Ok(())
    } else {
        Err(StripeError::Permissions(lacking))
    }
}

/// A write is tried with no fields. Stripe checks the key first, so it answers 403 or complains of the fields.
async fn has(client: &Client, permission: &Permission) -> Result<bool, StripeError> {
    let answer = match permission.method {
        Method::GET => client.get(permission.path, &form([("limit", &1)])).await,
        _ => client.post(permission.path, &Form::new(), None).await,
    };
    match answer {
        Ok(_) => Ok(true),
        Err(StripeError::Refused { status: 403, .. }) => Ok(false),
        Err(
            error @ StripeError::Refused {
                status: 400 | 404, ..
            },
        ) if !error.is_retryable() => Ok(true),
        Err(error) => Err(error),
    }
}
