//! The test buyer: an ordinary MCP client and an ordinary browser form, against the real listener.

pub mod types;

use std::sync::Arc;
use std::time::Instant;

use rmcp::ServiceExt;
use rmcp::model::{
    CallToolRequestParams, GetPromptRequestParams, JsonObject, ReadResourceRequestParams,
};
use rmcp::service::{RoleClient, RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tollbar_gateway::Reach;
use tollbar_ledger::Source;
use tollbar_money::{Micros, Mode};
use tollbar_pricing::{Item, ItemKind};
use tollbar_sale::Sales;

use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::listeners::Listeners;
use crate::prices;
use crate::setup::SharedSetup;

pub use types::*;

const OFFER: &str = "tollbar/payment-required";

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct TestBuyer {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    sales: Arc<Sales>,
    listeners: Arc<Listeners>,
    /// Held while the test buyer buys.
    trying: Mutex<()>,
}

impl TestBuyer {
    pub fn new(
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        sales: Arc<Sales>,
        listeners: Arc<Listeners>,
    ) -> TestBuyer {
        TestBuyer {
            setup,
            ledgers,
            sales,
            listeners,
            trying: Mutex::default(),
        }
    }

    pub async fn try_call(&self, input: TryCall) -> Result<Trial, Error> {
        let setup = self.setup.current();
        let item = input.item;
        let (server, upstream) = setup.server(&input.server)?;
        let quote = prices::quote(
            &prices::current_tariff(&setup, &server.name, &item)?,
            &input.arguments,
        )?;
        let arguments = serde_json::from_str(
            Some(input.arguments.trim())
                .filter(|text| !text.is_empty())
                .unwrap_or("{}"),
        )?;
        setup.check_not_moved()?;
        if !server.enabled {
            return Err(Error::invalid(
                format!("{} is stopped.", server.name),
                "Start it first.",
            ));
        }

        // With no Tollbar running, the server and a listener come up for this one call.
        let local = self.listeners.local().await;
        let mut own_listener = None;
        if !self.listeners.is_serving() {
            upstream.start().await?;
            self.setup.update_catalog().await;
            own_listener = Some(self.listeners.bind(Reach::Local, None, 0).await?);
        }
        local.problem.map_or(Ok(()), Err)?;
        let origin = own_listener
            .as_ref()
            .map_or(&local.url, |listener| &listener.origin);

        // One trial at a time, since they share the test buyer's credit.
        let _trying = self.trying.lock().await;
        let ledger = self.ledgers.of(server.mode);
        let key = self.sales.test_buyers_key(server.mode);
        let buyer = ledger.test_buyer(key.hash()).await?;
        let price = quote.price.less_percent(buyer.terms.discount_percent);
        let mut purchase = Purchase::new(item, arguments);
        // With play money left from an earlier trial, this one would skip the 402 and the payment.
        let left_over = match server.mode {
            Mode::Test => ledger.set_aside(Source::AllCredit(buyer.id)).await?,
            Mode::Live => None,
        };
        if server.mode == Mode::Live && price.is_positive() {
            let lacking = price - buyer.funds().balance();
            if lacking.is_positive() {
                ledger.give_credit(buyer.id, lacking).await?;
            }
            let detail = format!(
                "The test buyer pays {price} in gifted credit, which never counts as earned."
            );
            purchase.step(TrialStepKind::Gift, "Credit given", detail);
        }
        let bought = purchase
            .buy(&format!("{origin}/mcp/{}", server.name), key.reveal())
            .await;
        if let Some(hold) = left_over {
            ledger.release(hold);
        }
        Ok(purchase.finish(bought))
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

/// One call as the test buyer buys it, with the steps taken so far.
struct Purchase {
    item: Item,
    arguments: JsonObject,
    trial: Trial,
    /// What is being attempted, for when it fails.
    attempt: TrialStepKind,
    since: Instant,
}

impl Purchase {
    fn new(item: Item, arguments: JsonObject) -> Purchase {
        let trial = Trial {
            steps: Vec::new(),
            succeeded: false,
            result: None,
            charged_micros: Micros::ZERO,
        };
        Purchase {
            item,
            arguments,
            trial,
            attempt: TrialStepKind::Call,
            since: Instant::now(),
        }
    }

    async fn buy(&mut self, url: &str, key: &str) -> Result<(), Failure> {
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        let mut config = StreamableHttpClientTransportConfig::with_uri(url);
        config.auth_header = Some(key.into());
        let client: RunningService<RoleClient, ()> = ()
            .serve(StreamableHttpClientTransport::with_client(
                http.clone(),
                config,
            ))
            .await?;

        let mut answer = self.ask(&client).await?;
        if let Ok(offer) = Offer::deserialize(&answer["_meta"][OFFER]) {
            self.step(
                TrialStepKind::Call,
                &self.asked(),
                "As a buyer with no credit.",
            );
            self.step(
                TrialStepKind::Offer,
                "402 Payment required",
                format!("Quoted {} with a payment link.", offer.price_micros),
            );
            self.pay(&http, &offer).await?;
            self.attempt = TrialStepKind::Retry;
            answer = self.ask(&client).await?;
        }

        let text = format!("{:.20000}", text_of(&answer));
        if answer["isError"] == true {
            return Err(
                format!("The tool reported an error, so nothing was charged: {text:.500}").into(),
            );
        }
        let receipt = Receipt::deserialize(&answer["_meta"]["tollbar/receipt"]).ok();
        let detail =
            receipt
                .as_ref()
                .map_or("It is free, so nothing was charged.".into(), |receipt| {
                    format!(
                        "Charged {}. {} left.",
                        receipt.charged_micros, receipt.balance_micros
                    )
                });
        let title = if self.attempt == TrialStepKind::Retry {
            "Call retried".into()
        } else {
            self.asked()
        };
        self.step(self.attempt.clone(), &title, detail);
        self.trial.result = Some(text);
        self.trial.charged_micros = receipt.map_or(Micros::ZERO, |receipt| receipt.charged_micros);
        Ok(())
    }

    fn asked(&self) -> String {
        match self.item.kind {
            ItemKind::Tool | ItemKind::Prompt => format!("Called {}", self.item.name),
            ItemKind::Resource | ItemKind::Template => "Asked to read it".into(),
        }
    }

    /// The result as JSON. An offer that came as an error is put where a tool's would be.
    async fn ask(&self, client: &RunningService<RoleClient, ()>) -> Result<Value, Failure> {
        let name = self.item.name.clone();
        let arguments = Some(self.arguments.clone());
        let answer = match self.item.kind {
            ItemKind::Tool => {
                let mut call = CallToolRequestParams::new(name);
                call.arguments = arguments;
                client.call_tool(call).await.map(|result| json!(result))
            }
            ItemKind::Prompt => {
                let mut call = GetPromptRequestParams::new(name);
                call.arguments = arguments;
                client.get_prompt(call).await.map(|result| json!(result))
            }
            ItemKind::Resource | ItemKind::Template => {
                let uri = self
                    .arguments
                    .get("uri")
                    .and_then(Value::as_str)
                    .unwrap_or(&name);
                client
                    .read_resource(ReadResourceRequestParams::new(uri))
                    .await
                    .map(|result| json!(result))
            }
        };
        match answer {
            Err(ServiceError::McpError(error)) if error.code.0 == 402 => {
                Ok(json!({ "isError": true, "_meta": { OFFER: error.data } }))
            }
            Err(ServiceError::McpError(error)) => Err(error.message.into()),
            answer => Ok(answer?),
        }
    }

    async fn pay(&mut self, http: &reqwest::Client, offer: &Offer) -> Result<(), Failure> {
        self.attempt = TrialStepKind::Pay;
        let amount = offer.price_micros.max(Micros::DOLLAR);
        http.get(&offer.payment_url)
            .send()
            .await?
            .error_for_status()?;
        let form = [("rail", "test"), ("amount", &amount.decimal())];
        let redirect = http
            .post(&offer.payment_url)
            .form(&form)
            .send()
            .await?
            .error_for_status()?;
        let checkout = redirect
            .headers()
            .get("location")
            .ok_or("The payment page led to no checkout.")?
            .to_str()?;
        self.step(
            TrialStepKind::Pay,
            "Paid at the link",
            format!("Chose {amount} of credit, in play money."),
        );

        self.attempt = TrialStepKind::Webhook;
        http.post(checkout).send().await?.error_for_status()?;
        self.step(
            TrialStepKind::Webhook,
            "Webhook verified",
            format!("Signature valid. {amount} credited."),
        );
        Ok(())
    }

    fn step(&mut self, kind: TrialStepKind, title: &str, detail: impl ToString) -> &mut TrialStep {
        let duration_ms = std::mem::replace(&mut self.since, Instant::now())
            .elapsed()
            .as_millis() as u32;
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

fn text_of(answer: &Value) -> String {
    let blocks = ["content", "contents", "messages"]
        .into_iter()
        .filter_map(|field| answer[field].as_array())
        .flatten();
    let texts = blocks.map(|block| {
        block["text"]
            .as_str()
            .or(block["content"]["text"].as_str())
            .unwrap_or("[content that is not text]")
    });
    texts.collect::<Vec<_>>().join("\n")
}
