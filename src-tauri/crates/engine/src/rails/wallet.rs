//! Setting up the wallet rail, and showing its settlements.

use std::collections::BTreeMap;
use std::sync::Arc;

use tollbar_ledger::Settlement;
use tollbar_money::Mode;
use tollbar_payments::Payments;
use tollbar_rails::wallet::{
    ApiKey, Chain, FACILITATORS, Facilitator, Findings, Health, Issuer, NETWORKS, Network, Preset,
    Wallet, read_address,
};
use url::Url;

use super::wallet_health::{
    FACILITATOR, NODE, WalletMonitor, check_services, problem, service_error,
};
use super::{
    AddressCheck, FacilitatorOption, GetWalletOptions, NetworkOption, RailAddWallet,
    RailRemoveWallet, RailView, SettlementCheck, SettlementList, SettlementState, SettlementView,
    WalletOptions, WalletPayment, WalletView,
};
use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::reports::server_label;
use crate::settings::{Secrets, WalletSettings};
use crate::setup::{Setup, SharedSetup};

fn networks(mode: Mode) -> impl Iterator<Item = &'static Network> {
    NETWORKS.iter().filter(move |network| network.mode == mode)
}

fn network(mode: Mode, typed: &str) -> Result<&'static Network, Error> {
    let known: Vec<_> = networks(mode)
        .map(|network| format!("{} ({})", network.name, network.id()))
        .collect();
    let choices = format!("In {mode} mode, choose from: {}.", known.join(", "));
    match Network::named(typed) {
        Some(network) if network.mode == mode => Ok(network),
        Some(Network {
            name,
            mode: Mode::Test,
            ..
        }) => Err(Error::invalid(
            format!("{name} is a test network, and live mode takes real money only."),
            choices,
        )),
        Some(Network { name, .. }) => Err(Error::invalid(
            format!("{name} carries real money, so it is for live mode only."),
            choices,
        )),
        None => Err(Error::invalid(
            format!("\"{typed:.40}\" is not a network that Tollbar knows."),
            choices,
        )),
    }
}

impl WalletSettings {
    /// Asks nobody anything.
    pub fn open(&self, secrets: &Secrets) -> Result<Wallet, Error> {
        let network = Network::named(&self.network).ok_or_else(|| {
            Error::invalid(format!("The network {} is unknown.", self.network), "")
        })?;
        let coinbase_key = self
            .coinbase_key
            .as_ref()
            .map(|id| ApiKey::read(Issuer::Coinbase, secrets.get(id)));
        let payai_key = self
            .payai_key
            .as_ref()
            .map(|id| ApiKey::read(Issuer::PayAi, secrets.get(id)));
        let key = coinbase_key
            .or(payai_key)
            .transpose()
            .map_err(|error| Error::invalid(error, ""))?;
        Ok(Wallet {
            pay_to: read_address(&self.pay_to).map_err(|reason| Error::invalid(reason, ""))?,
            facilitator: Facilitator::new(&self.facilitator_url, key)
                .map_err(|error| service_error(FACILITATOR, error))?,
            chain: Chain::new(
                self.rpc_url
                    .as_ref()
                    .map_or(network.rpc_url, |id| secrets.get(id)),
            )
            .map_err(|error| service_error(NODE, error))?,
            health: Arc::new(Health::new(self.findings)),
            bazaar: self.bazaar,
            network,
        })
    }
}

/// Who gave out the key that the owner has just typed, if there is one.
fn new_key_issuer(input: &RailAddWallet) -> Result<Option<Issuer>, Error> {
    let is_given =
        |typed: &Option<String>| typed.as_ref().is_some_and(|typed| !typed.trim().is_empty());
    match (is_given(&input.coinbase_key), is_given(&input.payai_key)) {
        (true, true) => Err(Error::invalid(
            "A facilitator takes one key.",
            "Give Coinbase's or PayAI's.",
        )),
        (true, false) => Ok(Some(Issuer::Coinbase)),
        (false, true) => Ok(Some(Issuer::PayAi)),
        (false, false) => Ok(None),
    }
}

/// The facilitator's URL. A new key goes only to its own issuer, or to a URL that was given along
/// with it.
fn choose_facilitator(
    input: &RailAddWallet,
    kept: Option<&str>,
    new_key: Option<Issuer>,
) -> Result<String, Error> {
    let presets = || {
        FACILITATORS
            .iter()
            .filter(|preset| preset.modes.contains(&input.mode))
    };
    let default = presets().find(|preset| new_key.is_none() || preset.issuer == new_key);
    let default = default.expect("each mode has a preset for each issuer");
    let named = input.facilitator.as_deref().map(str::trim);
    let asked = named.or(kept).unwrap_or(default.url);
    let preset =
        presets().find(|preset| preset.name.eq_ignore_ascii_case(asked) || is_at(preset, asked));
    let url = preset.map_or(asked, |preset| preset.url);

    let is_named_by_url = named.is_some() && preset.is_none();
    if new_key.is_some() && url != default.url && !is_named_by_url {
        let message = format!(
            "That key is for {}, and the facilitator is {url}.",
            default.name
        );
        return Err(Error::invalid(
            message,
            "Name the facilitator that the key is for, with --facilitator.",
        ));
    }
    Ok(url.into())
}

fn is_at(preset: &Preset, url: &str) -> bool {
    preset.url == url.trim_end_matches('/')
}

/// Puts the settings into the setup, and returns the rail that they describe. `findings` are `None`
/// until the facilitator has been asked.
fn apply(
    input: &RailAddWallet,
    findings: Option<Findings>,
    setup: &mut Setup,
) -> Result<Arc<Wallet>, Error> {
    let mode = input.mode;
    let secrets = &mut setup.stored.secrets;
    let before = setup.stored.settings.wallets.get(&mode);
    let default_network = || {
        before
            .map(|before| before.network.clone())
            .or(networks(mode).next().map(Network::id))
            .unwrap_or_default()
    };
    let network = network(mode, &input.network.clone().unwrap_or_else(default_network))?.id();

    let new_key = new_key_issuer(input)?;
    let facilitator_url = choose_facilitator(
        input,
        before.map(|before| &*before.facilitator_url),
        new_key,
    )?;
    let same_facilitator = before.filter(|before| before.facilitator_url == facilitator_url);
    let mut secret = |typed: &Option<String>, kept: Option<_>| match typed.as_deref().map(str::trim)
    {
        Some("") => None,
        Some(typed) => Some(secrets.add(typed.into())),
        None => kept,
    };
    let kept_keys = same_facilitator.filter(|_| new_key.is_none());
    let coinbase_key = secret(
        &input.coinbase_key,
        kept_keys.and_then(|before| before.coinbase_key.clone()),
    );
    let payai_key = secret(
        &input.payai_key,
        kept_keys.and_then(|before| before.payai_key.clone()),
    );
    let rpc_url = secret(
        &input.rpc_url,
        before
            .filter(|before| before.network == network)
            .and_then(|before| before.rpc_url.clone()),
    );
    let is_coinbase = |preset: &Preset| {
        preset.issuer == Some(Issuer::Coinbase) && is_at(preset, &facilitator_url)
    };
    if coinbase_key.is_none() && FACILITATORS.iter().any(is_coinbase) {
        return Err(Error::invalid(
            "Coinbase's facilitator needs an API key.",
            "Make a secret API key on Coinbase's developer platform, and give its file.",
        ));
    }

    let running = setup
        .wallets
        .get(&mode)
        .filter(|_| same_facilitator.is_some());
    let findings = findings
        .or(running.map(|wallet| wallet.health.findings().after_set_up()))
        .unwrap_or_default();
    let mut settings = WalletSettings {
        network,
        pay_to: input.pay_to.clone(),
        facilitator_url,
        coinbase_key,
        payai_key,
        rpc_url,
        bazaar: input.bazaar,
        findings,
    };
    let wallet = Arc::new(settings.open(secrets)?);
    settings.pay_to = wallet.pay_to.to_string();
    setup.stored.settings.wallets.insert(mode, settings);
    setup.wallets.insert(mode, wallet.clone());
    Ok(wallet)
}

pub fn view(setup: &Setup, mode: Mode) -> Option<RailView> {
    let settings = setup.stored.settings.wallets.get(&mode)?;
    let wallet = setup.wallets.get(&mode)?;
    let rpc_url = settings
        .rpc_url
        .as_ref()
        .and_then(|id| Url::parse(setup.stored.secrets.get(id)).ok());
    Some(RailView::Wallet(WalletView {
        network: settings.network.clone(),
        network_name: wallet.network.name.into(),
        pay_to: settings.pay_to.clone(),
        facilitator_url: settings.facilitator_url.clone(),
        rpc_origin: rpc_url.map(|url| url.origin().ascii_serialization()),
        has_coinbase_key: settings.coinbase_key.is_some(),
        has_payai_key: settings.payai_key.is_some(),
        bazaar: settings.bazaar,
        minimum_micros: wallet.health.findings().minimum(),
        problem: problem(wallet),
    }))
}

impl From<&Settlement> for WalletPayment {
    fn from(settlement: &Settlement) -> WalletPayment {
        let network = Network::named(&settlement.network);
        let transaction = settlement.transaction.clone();
        let explorer_url = network
            .zip(transaction.as_ref())
            .map(|(network, hash)| network.transaction_url(hash));
        WalletPayment {
            protocol: settlement.protocol.clone(),
            payer: settlement.payer.clone(),
            transaction,
            explorer_url,
        }
    }
}

/// Without its names, which can change. [`Rails::settlement_view`] adds them.
impl From<&Settlement> for SettlementView {
    fn from(settlement: &Settlement) -> SettlementView {
        let (state, note) = match (settlement.state, &settlement.reason) {
            (tollbar_ledger::SettlementState::Pending, reason) => {
                let known = reason
                    .as_deref()
                    .unwrap_or("It has been sent to be settled");
                (
                    SettlementState::Pending,
                    Some(format!(
                        "{known}. Tollbar keeps checking the chain until it is paid or expires."
                    )),
                )
            }
            (tollbar_ledger::SettlementState::Rejected, reason) => (
                SettlementState::Rejected,
                reason.as_ref().map(|reason| format!("{reason}.")),
            ),
            (tollbar_ledger::SettlementState::Settled, _) => (SettlementState::Settled, None),
        };
        SettlementView {
            id: settlement.id.0,
            at_ms: settlement.at_ms,
            state,
            amount_micros: settlement.amount,
            sold: None,
            buyer_label: None,
            wallet: settlement.into(),
            note,
        }
    }
}

pub struct WalletRail {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    payments: Arc<Payments>,
    pub monitor: WalletMonitor,
}

impl WalletRail {
    pub fn new(setup: Arc<SharedSetup>, ledgers: Ledgers, payments: Arc<Payments>) -> WalletRail {
        WalletRail {
            monitor: WalletMonitor::new(setup.clone()),
            setup,
            ledgers,
            payments,
        }
    }

    pub async fn wallet_options(
        &self,
        GetWalletOptions { mode }: GetWalletOptions,
    ) -> Result<WalletOptions, Error> {
        let networks = networks(mode).map(|network| NetworkOption {
            id: network.id(),
            name: network.name.into(),
            rpc_url: network.rpc_url.into(),
        });
        let facilitators = FACILITATORS
            .iter()
            .filter(|preset| preset.modes.contains(&mode))
            .map(|preset| FacilitatorOption {
                name: preset.name.into(),
                url: preset.url.into(),
                needs_coinbase_key: preset.issuer == Some(Issuer::Coinbase),
                takes_payai_key: preset.issuer == Some(Issuer::PayAi),
            });
        Ok(WalletOptions {
            networks: networks.collect(),
            facilitators: facilitators.collect(),
        })
    }

    pub async fn address_check(&self, input: AddressCheck) -> Result<String, Error> {
        read_address(&input.address)
            .map(|address| address.to_string())
            .map_err(|reason| Error::invalid(reason, ""))
    }

    pub async fn rail_add_wallet(&self, input: RailAddWallet) -> Result<RailView, Error> {
        let wallet = apply(&input, None, &mut Setup::clone(&self.setup.current()))?;
        self.check_none_stranded(input.mode, Some(wallet.network))
            .await?;
        check_services(&wallet).await?;
        let findings = Some(wallet.health.findings());
        let added = self
            .setup
            .edit(|setup| apply(&input, findings, setup).map(|_| view(setup, input.mode)))
            .await?;
        self.monitor.note_added();
        Ok(added.expect("it was just added"))
    }

    pub async fn rail_remove_wallet(
        &self,
        RailRemoveWallet { mode }: RailRemoveWallet,
    ) -> Result<(), Error> {
        self.check_none_stranded(mode, None).await?;
        self.setup
            .edit(|setup| {
                setup.stored.settings.wallets.remove(&mode);
                setup.wallets.remove(&mode).map(drop).ok_or_else(|| {
                    Error::not_found(format!("There is no wallet rail in {mode} mode."), "")
                })
            })
            .await
    }

    /// A pending settlement can be followed only on its own network.
    async fn check_none_stranded(&self, mode: Mode, kept: Option<&Network>) -> Result<(), Error> {
        let open = self.ledgers.of(mode).open_settlements().await?;
        let is_stranded = |open: &&Settlement| {
            open.state == tollbar_ledger::SettlementState::Pending
                && kept.is_none_or(|kept| kept.id() != open.network)
        };
        match open.iter().find(is_stranded) {
            Some(pending) => Err(Error::invalid(
                format!(
                    "A payment on {} is still pending.",
                    Network::named(&pending.network)
                        .map_or(&*pending.network, |network| network.name)
                ),
                "Wait until it has settled or expired.",
            )),
            None => Ok(()),
        }
    }

    fn settlement_view(&self, mode: Mode, settlement: &Settlement) -> SettlementView {
        let sold = settlement.product.as_ref().map(|product| {
            let is_removed = self.setup.current().is_removed(product.server_id);
            let server = server_label(
                &product.server_name,
                &product.server_id.to_string(),
                is_removed,
            );
            format!("{server}/{}", product.name)
        });
        let label = self
            .ledgers
            .of(mode)
            .key(settlement.key)
            .and_then(|key| key.buyer.label());
        let buyer_label = label.filter(|label| *label != settlement.payer);
        SettlementView {
            sold,
            buyer_label,
            ..settlement.into()
        }
    }

    pub async fn settlement_list(
        &self,
        SettlementList { mode }: SettlementList,
    ) -> Result<Vec<SettlementView>, Error> {
        let ledger = self.ledgers.of(mode);
        let open = ledger.open_settlements().await?;
        let recent = ledger.recent_settlements(100).await?;
        let by_id: BTreeMap<_, _> = open
            .iter()
            .chain(&recent)
            .map(|settlement| (settlement.id, self.settlement_view(mode, settlement)))
            .collect();
        Ok(by_id.into_values().rev().collect())
    }

    pub async fn settlement_check(
        &self,
        SettlementCheck { mode }: SettlementCheck,
    ) -> Result<Vec<SettlementView>, Error> {
        self.monitor.refresh(mode).await;
        self.payments.wallets.reconcile(mode).await?;
        self.settlement_list(SettlementList { mode }).await
    }
}
