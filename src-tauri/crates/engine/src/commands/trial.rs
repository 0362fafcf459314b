//! The test buyer: an ordinary MCP client and an ordinary browser form, against the real listener.

use std::time::Instant;

use rmcp::ServiceExt;
use rmcp::model::{CallToolRequestParams, CallToolResult, JsonObject};
use rmcp::service::{RoleClient, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tollbar_gateway::Reach;
use tollbar_money::{Micros, Mode};

use super::prices::check_offered;
use crate::Engine;
use crate::api::*;

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Engine {
    pub(crate) async fn try_call(&self, input: TryCall) -> Result<Trial, Error> {
        let (setup, item) = (self.setup(), Item::tool(&input.tool));
        let (server, upstream) = setup.server(&input.server)?;
        let arguments = Some(input.arguments.trim()).filter(|text| !text.is_empty()).unwrap_or("{}");
        let arguments = serde_json::from_str(arguments).map_err(|error| {
            Error::invalid(
                format!("The arguments are not a JSON object: {error}."),
                r#"Write them like {"query": "refunds"}."#,
            )
        })?;
        check_offered(&server.name, &upstream.status().catalog, &item)?;
        let quote = server.prices.get(&item).and_then(Price::quote).ok_or_else(|| {
            Error::invalid(
                format!("{} is hidden, so buyers cannot call it.", item.name),
                "Give it a price first, or mark it free.",
            )
        })?;
        if !server.enabled {
            return Err(Error::invalid(format!("{} is stopped.", server.name), "Start it first."));
        }

        // With no Tollbar running, the server and a listener come up for this one call.
        let local = self.status(GetStatus {}).await?.local;
        let mut own_listener = None;
        if !self.is_serving() {
            upstream.start().await?;
            self.restock().await;
            own_listener = Some(self.bind(Reach::Local, 0).await?);
        }
        local.problem.map_or(Ok(()), Err)?;
        let origin = own_listener.as_ref().map_or(&local.url, |listener| &listener.origin);

        let mut walk = Walk::new(CallToolRequestParams::new(input.tool), arguments);
        let gift = (server.mode == Mode::Live && quote.price.is_positive()).then_some(quote.price);
        let mut key = None;
        if gift.is_some() || server.private {
            let (label, credit, servers) = ("Test buyer".into(), gift.map(Micros::decimal), vec![server.name.clone()]);
            key = Some(self.key_create(KeyCreate { mode: server.mode, label, credit, servers }).await?);
        }
        if let Some(gift) = gift {
            walk.step(
                TrialStepKind::Gift,
                "Credit given",
                format!("{gift} of gifted credit, which never counts as earned."),
            );
        }
        let bought = walk.buy(&format!("{origin}/mcp/{}", server.name), key.as_ref().map(|key| &*key.key)).await;
        if let Some(IssuedKey { key_id, .. }) = key {
            self.key_revoke(KeyRevoke { mode: server.mode, key_id }).await?;
        }
        let mut trial = walk.finish(bought);
        trial.result = trial.result.map(|text| upstream.log().mask(&text));
        trial.steps.iter_mut().for_each(|step| step.detail = upstream.log().mask(&step.detail));
        Ok(trial)
    }
}

#[derive(Deserialize)]
struct Offer {
    price_micros: Micros,
    payment_url: String,
}

#[derive(Deserialize)]
struct Receipt {
    charged_micros: Micros,
    balance_micros: Micros,
}

struct Walk {
    call: CallToolRequestParams,
    trial: Trial,
    /// What is being attempted, for when it fails.
    attempt: TrialStepKind,
    since: Instant,
}

impl Walk {
    fn new(mut call: CallToolRequestParams, arguments: JsonObject) -> Walk {
        call.arguments = Some(arguments);
        let trial = Trial { steps: Vec::new(), succeeded: false, result: None, charged_micros: Micros::ZERO };
        Walk { call, trial, attempt: TrialStepKind::Call, since: Instant::now() }
    }

    async fn buy(&mut self, url: &str, key: Option<&str>) -> Result<(), Failure> {
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build()?;
        let mut config = StreamableHttpClientTransportConfig::with_uri(url);
        config.auth_header = key.map(String::from);
        let client: RunningService<RoleClient, ()> =
            ().serve(StreamableHttpClientTransport::with_client(http.clone(), config)).await?;

        let mut answer = client.call_tool(self.call.clone()).await?;
        if let Some(offer) = meta::<Offer>(&answer, "tollbar/payment-required") {
            self.step(TrialStepKind::Call, &format!("Called {}", self.call.name), "As a new buyer, with no credit.");
            self.step(
                TrialStepKind::Offer,
                "402 Payment required",
                format!("Quoted {} with a payment link.", offer.price_micros),
            );
            self.pay(&http, &offer).await?;
            self.attempt = TrialStepKind::Retry;
            answer = client.call_tool(self.call.clone()).await?;
        }

        let texts =
            answer.content.iter().map(|block| block.as_text().map_or("[content that is not text]", |text| &text.text));
        let text = format!("{:.20000}", texts.collect::<Vec<_>>().join("\n"));
        if answer.is_error == Some(true) {
            return Err(format!("The tool reported an error, so nothing was charged: {text:.500}").into());
        }
        let receipt = meta::<Receipt>(&answer, "tollbar/receipt");
        let detail = receipt.as_ref().map_or("It is free, so nothing was charged.".into(), |receipt| {
            format!("Charged {}. {} left.", receipt.charged_micros, receipt.balance_micros)
        });
        let title = if self.attempt == TrialStepKind::Retry {
            "Call retried".into()
        } else {
            format!("Called {}", self.call.name)
        };
        self.step(self.attempt.clone(), &title, detail);
        self.trial.result = Some(text);
        self.trial.charged_micros = receipt.map_or(Micros::ZERO, |receipt| receipt.charged_micros);
        Ok(())
    }

    async fn pay(&mut self, http: &reqwest::Client, offer: &Offer) -> Result<(), Failure> {
        self.attempt = TrialStepKind::Pay;
        let amount = offer.price_micros.max(Micros::DOLLAR);
        http.get(&offer.payment_url).send().await?.error_for_status()?;
        let form = [("rail", "test"), ("amount", &amount.decimal())];
        let redirect = http.post(&offer.payment_url).form(&form).send().await?.error_for_status()?;
        let checkout = redirect.headers().get("location").ok_or("The payment page led to no checkout.")?.to_str()?;
        self.step(TrialStepKind::Pay, "Paid at the link", format!("Chose {amount} of credit, in play money."));

        self.attempt = TrialStepKind::Webhook;
        http.post(checkout).send().await?.error_for_status()?;
        self.step(TrialStepKind::Webhook, "Webhook verified", format!("Signature valid. {amount} credited."));
        Ok(())
    }

    fn step(&mut self, kind: TrialStepKind, title: &str, detail: impl ToString) -> &mut TrialStep {
        let duration_ms = std::mem::replace(&mut self.since, Instant::now()).elapsed().as_millis() as u32;
        self.trial.steps.push(TrialStep {
            kind,
            ok: true,
            title: title.into(),
            detail: detail.to_string(),
            duration_ms,
        });
        self.trial.steps.last_mut().expect("a step was just added")
    }

    fn finish(mut self, bought: Result<(), Failure>) -> Trial {
        self.trial.succeeded = bought.is_ok();
        if let Err(failure) = bought {
            let title = match self.attempt {
                TrialStepKind::Pay => "The payment failed",
                TrialStepKind::Webhook => "The webhook failed",
                _ => "The call failed",
            };
            self.step(self.attempt.clone(), title, failure).ok = false;
        }
        self.trial
    }
}

fn meta<T: DeserializeOwned>(answer: &CallToolResult, key: &str) -> Option<T> {
    T::deserialize(answer.meta.as_ref()?.get(key)?).ok()
}
