//! Paying at the link with a wallet: one settlement buys credit for many calls.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde_json::json;
use tollbar_ledger::{Count, Product};
use tollbar_money::Micros;
use tollbar_payments::PaymentStep;
use tollbar_payments::wallet::{Admission, Declined, Goods, Paid, Purchase, Recipient};
use tollbar_rails::wallet::{Carriers, Credential, Listing};
use tollbar_tokens::Link;

use super::page;
use crate::listener::Listener;
use crate::status;

pub struct TopUp {
    pub listener: Arc<Listener>,
    pub link: Link,
    pub amount: Micros,
    /// What the link's 402 was for, or why the link takes no new payments.
    pub product: Result<Arc<Product>, String>,
}

fn credential(headers: &HeaderMap) -> Option<Result<Credential, String>> {
    Credential::find(Carriers {
        header: |name: &str| headers.get(name)?.to_str().ok(),
        meta: |_: &str| None,
    })
}

impl TopUp {
    /// A payment that was made while its link was good can still be asked about.
    pub fn at_closed_link(
        listener: &Arc<Listener>,
        link: Link,
        reason: String,
        headers: &HeaderMap,
    ) -> Option<TopUp> {
        Some(TopUp {
            listener: listener.clone(),
            link,
            amount: credential(headers)?.ok()?.authorization.amount(),
            product: Err(reason),
        })
    }

    pub async fn respond(self, headers: &HeaderMap) -> Response {
        let Some(credential) = credential(headers) else {
            return self.challenge(format!("Pay {} to add that much credit.", self.amount));
        };
        let top_up = Arc::new(self);
        // A task of its own, so that it runs to its end whatever the caller does.
        let buyer = top_up.clone();
        let buying = async move { buyer.buy(credential.map_err(Declined::Invalid)?).await };
        match top_up.listener.shared.tasks.spawn(buying).await {
            Ok(Ok(paid)) => credited(paid),
            Ok(Err(declined @ Declined::Invalid(_))) => top_up.challenge(declined.to_string()),
            Ok(Err(declined)) => refused(&declined),
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }

    fn purchase(&self) -> Purchase {
        let Link { mode, key, .. } = self.link;
        let digest = self.listener.sales.signer.digest([
            "credit",
            &key.buyer_id(),
            &key.key_id(),
            &self.amount.decimal(),
        ]);
        Purchase {
            mode,
            digest,
            timeout: Duration::ZERO,
            listing: Listing {
                url: format!("{}/pay", self.listener.origin()),
                tool: None,
            },
        }
    }

    fn challenge(&self, sentence: String) -> Response {
        let wallets = &self.listener.sales.payments.wallets;
        let Some(challenge) = wallets.challenge(
            &self.purchase(),
            self.amount,
            self.listener.ingress.host(),
            &sentence,
        ) else {
            return page::json(
                StatusCode::BAD_REQUEST,
                json!({ "error": "This seller takes no wallet payment of this amount now." }),
            );
        };
        (
            AppendHeaders(challenge.headers()),
            page::json(StatusCode::PAYMENT_REQUIRED, challenge.x402),
        )
            .into_response()
    }

    async fn buy(&self, credential: Credential) -> Result<Box<Paid>, Declined> {
        let sales = &self.listener.sales;
        let Link { mode, key, .. } = &self.link;
        let verified = match sales
            .payments
            .wallets
            .claim(self.purchase(), credential, None)
            .await?
        {
            Admission::Earlier(paid) => return Ok(paid),
            Admission::New(payment) => {
                if let Err(reason) = &self.product {
                    return Err(Declined::Unavailable(reason.trim_end_matches('.').into()));
                }
                match payment.verify(Recipient::default()).await? {
                    Admission::Earlier(paid) => return Ok(paid),
                    Admission::New(verified) => verified,
                }
            }
        };
        sales.payments.sink.payment_moved(
            *mode,
            *key,
            PaymentStep::CheckoutOpened {
                rail: "wallet",
                amount: self.amount,
            },
        );
        let settled = verified
            .settle(Goods {
                product: None,
                key: Some(*key),
                result: "{}".into(),
                duration_ms: 0,
                basis: Default::default(),
            })
            .await;
        let settlement = settled
            .as_ref()
            .map_or_else(Declined::settlement, |paid| Some(&paid.settlement));
        settlement.inspect(|settlement| {
            sales
                .payments
                .sink
                .settlement_changed(*mode, settlement, true)
        });
        if let (Ok(_), Ok(product)) = (&settled, &self.product) {
            sales.ledger(*mode).count(product, Count::Payment);
        }
        settled
    }
}

fn credited(paid: Box<Paid>) -> Response {
    let body = json!({
        "status": "credited",
        "credited_micros": paid.settlement.amount,
        "transaction": paid.settlement.transaction,
    });
    let proof = AppendHeaders(paid.proof().headers());
    paid.delivered();
    (proof, page::json(StatusCode::OK, body)).into_response()
}

fn refused(declined: &Declined) -> Response {
    let status = status::of_declined(declined);
    let retry = (status == StatusCode::SERVICE_UNAVAILABLE).then_some([(header::RETRY_AFTER, "5")]);
    let body = json!({ "status": declined.code(), "error": declined.to_string() });
    (retry, page::json(status, body)).into_response()
}
