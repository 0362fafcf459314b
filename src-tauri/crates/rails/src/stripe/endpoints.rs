//! Tollbar's own webhook endpoint at Stripe.

use super::{Listing, Stripe, StripeError, array, client, events, form, text};

const PATH: &str = "webhook_endpoints";
/// Tells Tollbar's endpoints from those that the owner made.
const DESCRIPTION: &str = "Tollbar";

/// A webhook endpoint that Tollbar has registered.
pub struct Endpoint {
    pub id: String,
    pub secret: String,
}

impl Stripe {
    /// Stripe shows an endpoint's secret only once, so an earlier one whose secret is lost cannot be used again.
    /// It is removed: the one named by `replaced_id`, and any of Tollbar's at the same URL.
    pub async fn register(
        &self,
        url: &str,
        replaced_id: Option<&str>,
    ) -> Result<Endpoint, StripeError> {
        let mut earlier = self.own_endpoints_at(url).await?;
        earlier.extend(replaced_id.map(String::from));
        earlier.sort();
        earlier.dedup();
        for id in earlier {
            self.remove(&id).await?;
        }
        let fields = [
            form([
                ("url", &url),
                ("api_version", &client::API_VERSION),
                ("description", &DESCRIPTION),
            ]),
            array("enabled_events", events::TYPES),
        ];
        let endpoint = self.client.post(&[PATH], &fields.concat(), None).await?;
        Ok(Endpoint {
            id: text(&endpoint, "id")?,
            secret: text(&endpoint, "secret")?,
        })
    }

    /// Moves an endpoint, or with no URL turns it off. False if Stripe no longer has it.
    pub async fn point(&self, endpoint_id: &str, url: Option<&str>) -> Result<bool, StripeError> {
        let fields = url.map_or_else(
            || form([("disabled", &true)]),
            |url| form([("url", &url), ("disabled", &false)]),
        );
        match self.client.post(&[PATH, endpoint_id], &fields, None).await {
            Err(StripeError::Refused { status: 404, .. }) => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    /// If Stripe will not delete it, it is turned off.
    async fn remove(&self, endpoint_id: &str) -> Result<(), StripeError> {
        match self.client.delete(&[PATH, endpoint_id]).await {
            Err(error) if error.is_lasting() => self.point(endpoint_id, None).await.map(drop),
            outcome => outcome.map(drop),
        }
    }

    async fn own_endpoints_at(&self, url: &str) -> Result<Vec<String>, StripeError> {
        let mut listing = Listing::new(PATH, Vec::new());
        let mut ids = Vec::new();
        loop {
            let endpoints = match self.next_objects(&mut listing).await {
                Ok(Some(endpoints)) => endpoints,
                Err(error) if !error.is_lasting() => return Err(error),
                // A list that is refused must not keep payments from being heard of.
                Ok(None) | Err(_) => return Ok(ids),
            };
            for endpoint in endpoints {
                if endpoint["url"] == url && endpoint["description"] == DESCRIPTION {
                    ids.push(text(&endpoint, "id")?);
                }
            }
        }
    }
}
