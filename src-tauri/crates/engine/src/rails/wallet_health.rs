//! Checking that a wallet rail can take payments, and telling the owner when it cannot.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tollbar_ledger::now_ms;
use tollbar_money::Mode;
use tollbar_rails::ServiceError;
use tollbar_rails::wallet::{AccountFault, Network, Support, Wallet};

use crate::error::{Error, ErrorCode};
use crate::setup::{Setup, SharedSetup};

const SHORTEST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub const FACILITATOR: &str = "The facilitator";
pub const NODE: &str = "The chain's node";

pub fn service_error(service: &str, error: ServiceError) -> Error {
    let (code, next_step) = match error {
        ServiceError::Url => (ErrorCode::InvalidInput, "Give its URL in full."),
        ServiceError::Status(401 | 403) => (ErrorCode::Unreachable, "Check its API key."),
        _ => (
            ErrorCode::Unreachable,
            "Check its URL and your connection, or choose another.",
        ),
    };
    Error::new(code, format!("{service} {error}."), next_step)
}

/// Asks the facilitator and the node for all that a sale needs of them.
pub async fn check_services(wallet: &Wallet) -> Result<(), Error> {
    let Network { name, chain_id, .. } = wallet.network;
    wallet
        .read_support()
        .await
        .map_err(|error| service_error(FACILITATOR, error))?;
    if let Some(problem) = support_problem(wallet) {
        return Err(problem);
    }
    let found = wallet
        .chain
        .id()
        .await
        .map_err(|error| service_error(NODE, error))?;
    if found != *chain_id {
        return Err(Error::invalid(
            format!("The node has chain id {found}, and {name} has {chain_id}."),
            format!("Give the URL of a node on {name}."),
        ));
    }
    wallet
        .chain
        .try_lookup(wallet.network)
        .await
        .map_err(|error| {
            let message = format!("{NODE} cannot look a payment up: it {error}.");
            Error::new(
                ErrorCode::Unreachable,
                message,
                "Choose a node that answers eth_call and eth_getLogs.",
            )
        })?;
    wallet.probe().await;
    Ok(())
}

/// Fails unless the services answer and the facilitator takes the owner's account.
pub async fn check_wallet(wallet: &Wallet) -> Result<(), Error> {
    check_services(wallet).await?;
    problem(wallet).map_or(Ok(()), Err)
}

/// Why wallets cannot pay, as last learnt.
pub fn problem(wallet: &Wallet) -> Option<Error> {
    let cause = account_problem(wallet).or_else(|| support_problem(wallet))?;
    let message = format!(
        "Wallets cannot pay in {} mode. {}",
        wallet.network.mode, cause.message
    );
    Some(Error { message, ..cause })
}

fn account_problem(wallet: &Wallet) -> Option<Error> {
    let refusal = wallet.health.findings().refusal?;
    let fault = refusal.fault;
    let remedy = match fault {
        AccountFault::FreeTierExhausted => "Buy credits from it and give the rail your API key",
        AccountFault::PaymentMethodRequired => "Add a payment method to your account there",
        AccountFault::NoCredit => "Add credit to your account there",
        AccountFault::KeyRefused => "Check this computer's clock and give the rail a new API key",
        AccountFault::KeepsFailing => "Check your connection and wait for it",
    };
    let then = if refusal.needs_set_up() {
        "Then save the rail again."
    } else {
        "Wallet sales then resume by themselves."
    };
    let next_step = format!("{remedy}, or choose another facilitator. {then}");
    Some(Error::new(
        ErrorCode::Unreachable,
        format!("{FACILITATOR} {fault}."),
        next_step,
    ))
}

fn support_problem(wallet: &Wallet) -> Option<Error> {
    let name = wallet.network.name;
    let message = match wallet.health.findings().support? {
        Support::Settles { .. } => return None,
        Support::Unlisted => {
            format!("{FACILITATOR} does not support x402 version 2 exact payments on {name}.")
        }
        Support::OtherTransferMethod => format!(
            "{FACILITATOR} does not support EIP-3009 authorizations on {name}. It names another transfer method, such as permit2."
        ),
    };
    Some(Error::invalid(
        message,
        "Choose another facilitator or network.",
    ))
}

/// Until the next look. The longer a refusal has lasted, the less often the facilitator is asked.
fn pause(wallet: &Wallet) -> Duration {
    let Some(refusal) = wallet.health.findings().refusal else {
        return LONGEST_PAUSE;
    };
    let lasted = Duration::from_millis(now_ms().abs_diff(refusal.since_ms));
    (lasted / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
}

impl Setup {
    /// The live rail's comes first.
    pub fn wallet_problem(&self) -> Option<Error> {
        self.wallets
            .values()
            .rev()
            .find_map(|wallet| problem(wallet))
    }
}

pub struct WalletMonitor {
    setup: Arc<SharedSetup>,
    added: watch::Sender<()>,
}

impl WalletMonitor {
    pub fn new(setup: Arc<SharedSetup>) -> WalletMonitor {
        WalletMonitor {
            setup,
            added: watch::Sender::new(()),
        }
    }

    pub fn note_added(&self) {
        self.added.send_replace(());
    }

    /// Stores what sales learn about the facilitator, and looks for the end of any problem.
    pub async fn keep_checking(&self, mode: Mode) {
        let mut added = self.added.subscribe();
        loop {
            let Some(wallet) = self.setup.current().wallets.get(&mode).cloned() else {
                let _ = added.changed().await;
                continue;
            };
            let mut changes = wallet.health.changes();
            self.store_findings(mode).await;
            self.refresh(mode).await;
            tokio::select! {
                () = tokio::time::sleep(pause(&wallet)) => {}
                _ = changes.changed() => {}
                _ = added.changed() => {}
            }
        }
    }

    pub(super) async fn refresh(&self, mode: Mode) {
        let setup = self.setup.current();
        if let Some(wallet) = setup.wallets.get(&mode).filter(|_| !setup.has_moved()) {
            wallet.refresh_health().await;
            self.store_findings(mode).await;
        }
    }

    /// If it fails, the next look stores them.
    async fn store_findings(&self, mode: Mode) {
        let unstored = |setup: &Setup| {
            let findings = setup.wallets.get(&mode)?.health.findings();
            (setup.stored.settings.wallets.get(&mode)?.findings != findings).then_some(findings)
        };
        if unstored(&self.setup.current()).is_none() {
            return;
        }
        let stored = self.setup.edit(|setup| {
            if let (Some(findings), Some(settings)) = (
                unstored(setup),
                setup.stored.settings.wallets.get_mut(&mode),
            ) {
                settings.findings = findings;
            }
            Ok(())
        });
        let _ = stored.await;
        if let Some(problem) = self
            .setup
            .current()
            .wallets
            .get(&mode)
            .and_then(|wallet| problem(wallet))
        {
            tracing::warn!("{problem}");
        }
    }
}
