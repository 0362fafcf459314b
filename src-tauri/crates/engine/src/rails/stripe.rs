//! Setting up the Stripe rail, and keeping its webhook endpoint pointed at the public address.

use std::time::Duration;

use tokio::time::sleep;

use tollbar_money::Mode;
use tollbar_rails::providers::stripe::KIND;
use tollbar_rails::{Rail, Values};

use super::{RailAddStripe, RailView, Rails, StripeCheck, StripeView, StripeWebhooks, webhook_url};
use crate::changes::Topic;
use crate::error::{Error, ErrorCode};
use crate::settings::{Secrets, StripeEndpoint, StripeSettings};
use crate::setup::Setup;

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(10 * 60);

fn connect(
    mode: Mode,
    key: &str,
    signing_secret: Option<&str>,
    api_url: Option<&str>,
) -> Result<Rail, Error> {
    let mut values = Values::default();
    values.set("key", key);
    values.set("signing_secret", signing_secret.unwrap_or_default());
    values.set("api_url", api_url.unwrap_or_default());
    Ok((KIND.connect)(mode, &values)?)
}

impl StripeSettings {
    pub fn open(&self, mode: Mode, secrets: &Secrets) -> Result<Rail, Error> {
        let signing_secret = self.signing_secret.as_ref().map(|id| secrets.get(id));
        connect(
            mode,
            secrets.get(&self.key),
            signing_secret,
            self.api_url.as_deref(),
        )
    }

    fn has_pasted_secret(&self) -> bool {
        self.signing_secret.is_some() && self.endpoint.is_none()
    }
}

impl Setup {
    pub fn stripe(&self, mode: Mode) -> Result<Rail, Error> {
        self.stripes.get(&mode).cloned().ok_or_else(|| {
            Error::not_found(
                format!("There is no Stripe rail in {mode} mode."),
                "Add it first.",
            )
        })
    }

    /// The endpoint that Tollbar registered, even if a restore has left the rail without its key.
    fn own_endpoint(&self, mode: Mode) -> Option<StripeEndpoint> {
        let settings = &self.stored.settings;
        let in_use = settings
            .stripes
            .get(&mode)
            .and_then(StripeSettings::own_endpoint);
        in_use.or_else(|| settings.idle_stripe_endpoints.get(&mode).cloned())
    }

    fn put_stripe(&mut self, mode: Mode, settings: StripeSettings) -> Result<(), Error> {
        self.stripes
            .insert(mode, settings.open(mode, &self.stored.secrets)?);
        self.stored.settings.stripes.insert(mode, settings);
        Ok(())
    }
}

fn filled(typed: Option<String>) -> Option<String> {
    typed
        .map(|typed| typed.trim().to_owned())
        .filter(|typed| !typed.is_empty())
}

impl Rails {
    pub async fn rail_add_stripe(&self, input: RailAddStripe) -> Result<RailView, Error> {
        let (mode, key, pasted, api_url) = (
            input.mode,
            input.key.trim(),
            filled(input.signing_secret),
            filled(input.api_url),
        );
        let stripe = connect(mode, key, pasted.as_deref(), api_url.as_deref())?;
        stripe.check_settings().await?;

        let one_at_a_time = self.asking_provider.lock().await;
        self.payments.catch_up.begin_now(mode, &KIND).await?;
        // A secret that another address handed out must not vouch for this one's events.
        let mut own = self
            .setup
            .current()
            .own_endpoint(mode)
            .filter(|own| own.api_url == api_url);
        if let Some(unused) = own.take_if(|_| pasted.is_some()) {
            // Its events could no longer be verified. If this fails, Stripe turns it off in the end.
            let _ = stripe.point_endpoint(&unused.id, None).await;
        }
        self.setup
            .edit(|setup| {
                setup.stored.settings.idle_stripe_endpoints.remove(&mode);
                let secrets = &mut setup.stored.secrets;
                // The new key may be another account's, so the endpoint has no URL until it has been found again.
                let endpoint = own.as_ref().map(|own| (own.id.clone(), None));
                let signing_secret = pasted
                    .map(|secret| secrets.add(secret))
                    .or(own.and_then(|own| own.signing_secret));
                let settings = StripeSettings {
                    key: secrets.add(key.into()),
                    signing_secret,
                    endpoint,
                    api_url,
                };
                setup.put_stripe(mode, settings)
            })
            .await?;
        drop(one_at_a_time);
        // The rail works without these two, and its view says what went wrong.
        self.point_stripe_at_public_address().await;
        let _ = self.payments.catch_up.run(mode, &stripe).await;
        self.stripe_view(mode).await
    }

    pub async fn stripe_check(&self, StripeCheck { mode }: StripeCheck) -> Result<RailView, Error> {
        let stripe = self.setup.current().stripe(mode)?;
        let pointed = self.point_stripe(mode, true).await;
        self.payments.catch_up.run(mode, &stripe).await?;
        pointed?;
        // A restricted key can be edited at Stripe after it was added.
        stripe.check_permissions().await?;
        self.stripe_view(mode).await
    }

    /// Stripe turns off an endpoint that has failed for days, so it is set again at start and on waking.
    pub async fn keep_stripe_pointed(&self) {
        let mut pause = FIRST_PAUSE;
        loop {
            let (test, live) = tokio::join!(
                self.point_stripe(Mode::Test, true),
                self.point_stripe(Mode::Live, true)
            );
            let is_to_repeat = [test, live]
                .into_iter()
                .filter_map(Result::err)
                .any(|error| error.code == ErrorCode::Unreachable);
            tokio::select! {
                () = sleep(pause), if is_to_repeat => pause = LONGEST_PAUSE.min(pause * 2),
                () = self.endpoint_failed.notified(), if !is_to_repeat => pause = FIRST_PAUSE,
                () = crate::wake::woken() => pause = FIRST_PAUSE,
            }
        }
    }

    /// A failure shows in the rail's view, and is tried again.
    pub async fn point_stripe_at_public_address(&self) {
        let (test, live) = tokio::join!(
            self.point_stripe(Mode::Test, false),
            self.point_stripe(Mode::Live, false)
        );
        if test.and(live).is_err() {
            self.endpoint_failed.notify_one();
        }
    }

    async fn point_stripe(&self, mode: Mode, doubts_stripe: bool) -> Result<(), Error> {
        let _one_at_a_time = self.asking_provider.lock().await;
        let setup = self.setup.current();
        let Some(mut settings) = setup
            .stored
            .settings
            .stripes
            .get(&mode)
            .filter(|settings| !settings.has_pasted_secret() && !setup.has_moved())
            .cloned()
        else {
            self.note_endpoint_problem(mode, None);
            return Ok(());
        };
        let wanted = setup
            .stored
            .settings
            .public
            .as_ref()
            .map(|public| webhook_url(&public.address, mode, KIND.name));
        let pointed = async {
            let stripe = setup.stripe(mode)?;
            let mut new_secret = None;
            let can_verify = settings.signing_secret.is_some();
            settings.endpoint = match (settings.endpoint.take(), wanted) {
                (None, None) => return Ok(()),
                (Some((_, url)), wanted) if url == wanted && (url.is_none() || !doubts_stripe) => {
                    return Ok(());
                }
                (Some((id, _)), None) => {
                    stripe.point_endpoint(&id, None).await?;
                    Some((id, None))
                }
                (Some((id, _)), Some(url))
                    if can_verify && stripe.point_endpoint(&id, Some(&url)).await? =>
                {
                    Some((id, Some(url)))
                }
                (earlier, Some(url)) => {
                    let unverifiable = earlier.filter(|_| !can_verify).map(|(id, _)| id);
                    let registered = stripe
                        .register_endpoint(&url, unverifiable.as_deref())
                        .await?;
                    new_secret = Some(registered.secret);
                    Some((registered.id, Some(url)))
                }
            };
            self.setup
                .edit(|setup| {
                    if let Some(secret) = new_secret {
                        settings.signing_secret = Some(setup.stored.secrets.add(secret));
                    }
                    setup.put_stripe(mode, settings)
                })
                .await
        };
        let pointed: Result<(), Error> = pointed.await;
        let problem = pointed
            .as_ref()
            .err()
            .map(|error| format!("The webhook endpoint could not be set. {}", error.message));
        self.note_endpoint_problem(mode, problem);
        pointed
    }

    fn note_endpoint_problem(&self, mode: Mode, problem: Option<String>) {
        *self.endpoint_problems[mode].lock() = problem;
        self.changes.mark(&[Topic::Setup]);
    }

    pub fn stripe_problem(&self, mode: Mode) -> Option<String> {
        let problem = self.payments.health.problem(mode, &KIND);
        problem.or_else(|| self.endpoint_problems[mode].lock().clone())
    }

    pub(super) async fn stripe_view(&self, mode: Mode) -> Result<RailView, Error> {
        let setup = self.setup.current();
        setup.stripe(mode)?;
        let settings = &setup.stored.settings.stripes[&mode];
        let key = setup.stored.secrets.get(&settings.key);
        Ok(RailView::Stripe(StripeView {
            key_ending: key[key.len() - 4..].into(),
            api_url: settings.api_url.clone(),
            webhooks: match &settings.endpoint {
                Some((_, Some(_))) => StripeWebhooks::Registered,
                _ if settings.has_pasted_secret() => StripeWebhooks::Pasted,
                _ => StripeWebhooks::None,
            },
            webhook_url: webhook_url(&self.webhook_origin().await?, mode, KIND.name),
            caught_up_ms: self.payments.catch_up.caught_up_ms(mode, &KIND).await?,
            problem: self.stripe_problem(mode),
        }))
    }
}
