//! Finds out whether a key may do all that Tollbar needs, before a buyer does.

use reqwest::Method;

use super::{Form, Stripe, StripeError, form};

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

impl Stripe {
    /// Whether Stripe takes the key for all that Tollbar does. It changes nothing at Stripe.
    pub async fn check_key(&self) -> Result<(), StripeError> {
        if self.client.is_restricted() {
            self.check_permissions().await
        } else {
            self.client
                .get(&["events"], &form([("limit", &1)]))
                .await
                .map(drop)
        }
    }

    /// Asks nothing about a secret key, which has every permission.
    pub async fn check_permissions(&self) -> Result<(), StripeError> {
        if !self.client.is_restricted() {
            return Ok(());
        }
        let mut needed: Vec<&Permission> = ALWAYS_NEEDED.iter().collect();
        if self.signing_secret.is_none() {
            needed.push(&TO_REGISTER);
        }
        let mut lacking = Vec::new();
        for permission in needed {
            if !self.has(permission).await? {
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
    async fn has(&self, permission: &Permission) -> Result<bool, StripeError> {
        let answer = match permission.method {
            Method::GET => {
                self.client
                    .get(permission.path, &form([("limit", &1)]))
                    .await
            }
            _ => self.client.post(permission.path, &Form::new(), None).await,
        };
        match answer {
            Ok(_) => Ok(true),
            Err(StripeError::Refused { status: 403, .. }) => Ok(false),
            Err(
                error @ StripeError::Refused {
                    status: 400 | 404, ..
                },
            ) if error.is_lasting() => Ok(true),
            Err(error) => Err(error),
        }
    }
}
