//! Adding, listing and checking rails. All that differs between providers comes from their
//! [`Kind`].

use std::collections::BTreeMap;
use std::sync::Arc;

use tollbar_money::Mode;
use tollbar_payments::Payments;
use tollbar_rails::{Kind, ProviderError, Rail, Values, providers};

use super::endpoints::{Refresh, WebhookEndpoints, webhook_url};
use super::types::{
    GetRailKinds, KindView, ProviderView, RailAdd, RailCheck, RailList, RailView, SyncView,
    WebhookList, WebhookSource, WebhookView,
};
use super::{views, wallet};
use crate::changes::Changes;
use crate::error::{Error, ErrorCode};
use crate::listeners::Listeners;
use crate::settings::StoredProvider;
use crate::setup::SharedSetup;

pub struct Rails {
    setup: Arc<SharedSetup>,
    payments: Arc<Payments>,
    listeners: Arc<Listeners>,
    pub endpoints: WebhookEndpoints,
}

impl Rails {
    pub fn new(
        setup: Arc<SharedSetup>,
        payments: Arc<Payments>,
        listeners: Arc<Listeners>,
        changes: Arc<Changes>,
    ) -> Rails {
        Rails {
            endpoints: WebhookEndpoints::new(setup.clone(), changes),
            setup,
            payments,
            listeners,
        }
    }

    pub async fn rail_kinds(
        &self,
        GetRailKinds { mode }: GetRailKinds,
    ) -> Result<Vec<KindView>, Error> {
        Ok(providers::KINDS
            .iter()
            .map(|kind| views::of_kind(kind, mode))
            .collect())
    }

    pub async fn rail_list(&self, RailList { mode }: RailList) -> Result<Vec<RailView>, Error> {
        let setup = self.setup.current();
        let mut rails = setup.rails(mode);
        rails.sort_by_key(|rail| rail.kind().name);
        let mut views = Vec::new();
        for rail in rails {
            views.push(RailView::Provider(self.view(mode, rail.kind()).await?));
        }
        views.extend(wallet::view(&setup, mode));
        Ok(views)
    }

    pub async fn rail_add(
        &self,
        RailAdd { mode, kind, values }: RailAdd,
    ) -> Result<ProviderView, Error> {
        let kind = find_kind(&kind)?;
        let values = read_values(kind, &values)?;
        let rail = (kind.connect)(mode, &values)?;
        check_complete(kind, &values)?;
        rail.check_settings().await?;
        if kind.can_be_asked {
            self.payments.catch_up.begin_now(mode, kind).await?;
        }
        self.endpoints.store_provider(mode, &rail, &values).await?;

        // The rail works without these two, and its view says what went wrong.
        if kind.endpoint_secret_field.is_some() {
            self.endpoints.follow_public_address().await;
        }
        if kind.can_be_asked {
            let _ = self.payments.catch_up.run(mode, &rail).await;
        }
        self.view(mode, kind).await
    }

    pub async fn rail_check(
        &self,
        RailCheck { mode, kind }: RailCheck,
    ) -> Result<Vec<ProviderView>, Error> {
        let mut rails = self.setup.current().rails(mode);
        rails.retain(|rail| rail.kind().can_be_asked);
        if let Some(name) = kind {
            rails.retain(|rail| rail.kind().name == name);
        }
        if rails.is_empty() {
            return Err(no_rail(&providers::askable_brands(), mode));
        }
        // One provider's failure does not keep the others from being checked.
        let mut outcomes = Vec::new();
        for rail in &rails {
            outcomes.push(self.check(mode, rail).await);
        }
        outcomes.into_iter().collect()
    }

    pub async fn webhook_list(
        &self,
        WebhookList { mode }: WebhookList,
    ) -> Result<Vec<WebhookView>, Error> {
        let webhooks = self.payments.health.webhooks(mode);
        Ok(webhooks.into_iter().map(views::of_webhook).collect())
    }

    /// What last went wrong with a provider, until something goes right.
    pub fn problem(&self, mode: Mode, kind: &Kind) -> Option<String> {
        self.payments
            .health
            .problem(mode, kind)
            .or_else(|| self.endpoints.problem(mode, kind))
    }

    /// Reads what each provider has reported since the backup was made.
    pub async fn catch_up_after_restore(&self) -> Result<(), Error> {
        for mode in Mode::ALL {
            for rail in self.payments.rails.askable(mode) {
                if let Err(error) = self.payments.catch_up.run(mode, &rail).await {
                    let brand = rail.kind().brand;
                    let message = format!(
                        "{brand}'s {mode} payments and refunds since the backup could not be read. {error}"
                    );
                    let next_step = "Try again, or sell without them by `tollbar resume --force`.";
                    return Err(Error::new(ErrorCode::Unreachable, message, next_step));
                }
            }
        }
        Ok(())
    }

    async fn check(&self, mode: Mode, rail: &Rail) -> Result<ProviderView, Error> {
        let pointed = self
            .endpoints
            .point(mode, rail.kind(), Refresh::Always)
            .await;
        // The ledger of a folder that has been moved takes no payments.
        if !self.setup.current().has_moved() {
            self.payments.catch_up.run(mode, rail).await?;
        }
        pointed?;
        rail.check_permissions().await?;
        self.view(mode, rail.kind()).await
    }

    async fn view(&self, mode: Mode, kind: &Kind) -> Result<ProviderView, Error> {
        let setup = self.setup.current();
        let (stored, rail) = setup
            .provider(mode, kind)
            .ok_or_else(|| no_rail(kind.brand, mode))?;
        let values = stored.given_values(kind, &setup.stored.secrets);
        let origin = match &setup.stored.settings.public {
            Some(public) => public.address.clone(),
            None => self.listeners.local().await.url,
        };
        let sync = if kind.can_be_asked {
            Some(self.sync_view(stored, kind).await?)
        } else {
            None
        };
        Ok(ProviderView {
            kind: kind.name.into(),
            brand: kind.brand.into(),
            summary: rail.summary(),
            fields: kind
                .fields
                .iter()
                .map(|field| views::of_value(field, &values))
                .collect(),
            webhook_url: webhook_url(&origin, mode, kind),
            sync,
        })
    }

    async fn sync_view(&self, stored: &StoredProvider, kind: &Kind) -> Result<SyncView, Error> {
        let is_owners = stored.has_pasted_secret(kind) || kind.endpoint_secret_field.is_none();
        let webhooks = match &stored.endpoint {
            Some(endpoint) if endpoint.url.is_some() => WebhookSource::Registered,
            _ if is_owners => WebhookSource::Pasted,
            _ => WebhookSource::None,
        };
        Ok(SyncView {
            webhooks,
            caught_up_ms: self
                .payments
                .catch_up
                .caught_up_ms(stored.mode, kind)
                .await?,
            problem: self.problem(stored.mode, kind),
        })
    }
}

fn no_rail(brand: &str, mode: Mode) -> Error {
    Error::not_found(
        format!("There is no {brand} rail in {mode} mode."),
        "Add it first.",
    )
}

fn find_kind(name: &str) -> Result<&'static Kind, Error> {
    providers::find(name).ok_or_else(|| {
        let names: Vec<&str> = providers::KINDS.iter().map(|kind| kind.name).collect();
        let message = format!("\"{name:.40}\" is not a provider that Tollbar knows.");
        Error::invalid(message, format!("Choose from: {}.", names.join(", ")))
    })
}

fn read_values(kind: &Kind, typed: &BTreeMap<String, String>) -> Result<Values, Error> {
    let mut values = Values::default();
    for (name, value) in typed {
        let unknown =
            || Error::invalid(format!("{} has no setting \"{name:.40}\".", kind.brand), "");
        values.set(kind.field(name).ok_or_else(unknown)?.name, value);
    }
    Ok(values)
}

/// It comes after the provider's own checks, whose messages say more.
fn check_complete(kind: &Kind, values: &Values) -> Result<(), ProviderError> {
    let mut required = kind.fields.iter().filter(|field| !field.is_optional);
    match required.find(|field| values.get(field.name).is_none()) {
        Some(field) => Err(ProviderError::invalid(
            field.name,
            format!("\"{}\" must not be empty.", field.label),
            "",
        )),
        None => Ok(()),
    }
}
