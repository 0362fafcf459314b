//! Paying at the link with a wallet: one settlement buys credit for many calls.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde_json::json;
use tollbar_ledger::{Count, Product};
use tollbar_money::Micros;
use tollbar_payments::PaymentStep;
use tollbar_payments::wallet::{Admission, Declined, Goods, Paid, Purchase, ResultScope};
use tollbar_rails::wallet::{Carriers, Credential, Listing};
use tollbar_tokens::Link;

use super::page;
use crate::sale::declined_status;
use crate::site::Site;

pub struct TopUp {
    pub site: Arc<Site>,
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
        site: &Arc<Site>,
        link: Link,
        reason: String,
        headers: &HeaderMap,
    ) -> Option<TopUp> {
        Some(TopUp {
            site: site.clone(),
            link,
            amount: credential(headers)?.ok()?.authorization.amount(),
            product: Err(reason),
        })
    }

    pub async fn respond(self, headers: &HeaderMap) -> Response {
        let Some(credential) = credential(headers) else {
            return self.challenge(format!("Pay {} to add that much credit.", self.amount));
        };
        let (gateway, top_up) = (self.site.gateway.clone(), Arc::new(self));
        // A task of its own, so that it runs to its end whatever the caller does.
        let buying = top_up.clone();
        match gateway
            .tasks
            .spawn(async move { buying.buy(credential.map_err(Declined::Invalid)?).await })
            .await
        {
            Ok(Ok(paid)) => {
                let credited = json!({ "status": "credited", "credited_micros": paid.settlement.amount, "transaction": paid.settlement.transaction });
                let response = (
                    AppendHeaders(paid.proof().headers()),
                    page::json(StatusCode::OK, credited),
                )
                    .into_response();
                paid.delivered();
                response
            }
            Ok(Err(declined @ Declined::Invalid(_))) => top_up.challenge(declined.to_string()),
            Ok(Err(declined)) => {
                let retry = (declined_status(&declined) == StatusCode::SERVICE_UNAVAILABLE)
                    .then_some([(header::RETRY_AFTER, "5")]);
                (
                    retry,
                    page::json(
                        declined_status(&declined),
                        json!({ "status": declined.code(), "error": declined.to_string() }),
                    ),
                )
                    .into_response()
            }
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }

    fn purchase(&self) -> Purchase {
        let Link { mode, key, .. } = self.link;
        let digest = self.site.gateway.signer.digest([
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
                url: format!("{}/pay", self.site.origin),
                tool: None,
            },
        }
    }

    fn challenge(&self, sentence: String) -> Response {
        let wallets = &self.site.gateway.payments.wallets;
        let Some(challenge) =
            wallets.challenge(&self.purchase(), self.amount, self.site.host(), &sentence)
        else {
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
        let (gateway, Link { mode, key, .. }) = (&self.site.gateway, &self.link);
        let verified = match gateway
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
                match payment.verify(ResultScope::AnyKey).await? {
                    Admission::Earlier(paid) => return Ok(paid),
                    Admission::New(verified) => verified,
                }
            }
        };
        gateway.payments.sink.payment_moved(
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
            gateway
                .payments
                .sink
                .settlement_changed(*mode, settlement, true)
        });
        if let (Ok(_), Ok(product)) = (&settled, &self.product) {
            gateway.ledger(*mode).count(product, Count::Payment);
        }
        settled
    }
}
