//! Tollbar's own webhook endpoint at Stripe.

use std::collections::BTreeSet;
use std::pin::pin;

use futures_util::StreamExt;

use super::client::{API_VERSION, Client, array, form, text};
use super::error::StripeError;
use super::events;
use super::lists::List;
use crate::Endpoint;

const PATH: &str = "webhook_endpoints";
/// Tells Tollbar's endpoints from those that the owner made.
const DESCRIPTION: &str = "Tollbar";

/// Stripe shows an endpoint's secret only once, so an earlier one whose secret is lost cannot be used again.
pub async fn register(
    client: &Client,
    url: &str,
    replaced_id: Option<&str>,
) -> Result<Endpoint, StripeError> {
    let mut earlier = own_endpoints_at(client, url).await?;
    earlier.extend(replaced_id.map(String::from));
    for id in earlier {
        remove(client, &id).await?;
    }
    let mut fields = form([
        ("url", &url),
        ("api_version", &API_VERSION),
        ("description", &DESCRIPTION),
    ]);
    fields.extend(array("enabled_events", events::TYPES));
    let endpoint = client.post(&[PATH], &fields, None).await?;
    Ok(Endpoint {
        id: text(&endpoint, "id")?,
        secret: text(&endpoint, "secret")?,
    })
}

pub async fn point(client: &Client, id: &str, url: Option<&str>) -> Result<bool, StripeError> {
    let fields = match url {
        Some(url) => form([("url", &url), ("disabled", &false)]),
        None => form([("disabled", &true)]),
    };
    match client.post(&[PATH, id], &fields, None).await {
        Ok(_) => Ok(true),
        Err(StripeError::Refused { status: 404, .. }) => Ok(false),
        Err(error) => Err(error),
    }
}

/// If Stripe will not delete it, it is turned off.
async fn remove(client: &Client, id: &str) -> Result<(), StripeError> {
    match client.delete(&[PATH, id]).await {
        Err(error) if !error.is_retryable() => point(client, id, None).await.map(drop),
        outcome => outcome.map(drop),
    }
}

async fn own_endpoints_at(client: &Client, url: &str) -> Result<BTreeSet<String>, StripeError> {
    let mut pages = pin!(List::all(&[PATH]).pages(client));
    let mut ids = BTreeSet::new();
    while let Some(page) = pages.next().await {
        let endpoints = match page {
            Ok(endpoints) => endpoints,
            Err(error) if error.is_retryable() => return Err(error),
            // A list that is refused must not keep payments from being heard of.
            Err(_) => break,
        };
        for endpoint in endpoints {
            if endpoint["url"] == url && endpoint["description"] == DESCRIPTION {
                ids.insert(text(&endpoint, "id")?);
            }
        }
    }
    Ok(ids)
}
