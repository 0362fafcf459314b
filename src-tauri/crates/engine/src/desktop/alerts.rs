//! Turns how Tollbar stands into lines for the tray, and into notifications.

use tollbar_upstream::{MaskedSecret, State as ServerState};

use super::{Alert, AlertKind};
use crate::confinement::ConfinementNoticeKind;
use crate::prices::CatalogWarning;
use crate::rails;
use crate::setup::Setup;
use crate::status::Status;

impl Alert {
    /// Keeps only the first line of `text`.
    pub(super) fn new(
        subject: impl ToString,
        stamp: i64,
        title: impl ToString,
        text: impl ToString,
    ) -> Alert {
        Alert {
            subject: subject.to_string(),
            kind: AlertKind::Problem,
            stamp,
            title: title.to_string(),
            text: text.to_string().lines().next().unwrap_or_default().into(),
        }
    }
}

#[derive(Default)]
pub struct Alerts {
    pub attention: Vec<Alert>,
    pub events: Vec<Alert>,
}

impl Alerts {
    /// Shows it in the tray for as long as it lasts.
    pub fn list(&mut self, alert: Alert) {
        self.attention.push(alert);
    }

    /// Tells the owner once for each stamp.
    fn notify(&mut self, alert: Alert) {
        self.events.push(alert);
    }

    pub fn notify_of_income(&mut self, alert: Alert) {
        self.notify(Alert {
            kind: AlertKind::Income,
            ..alert
        });
    }

    fn list_and_notify(&mut self, alert: Alert) {
        self.list(alert.clone());
        self.notify(alert);
    }

    /// Whatever keeps buyers from calling or paying, or a server from what it may need.
    pub fn add_outages(&mut self, status: &Status, setup: &Setup) {
        if let Some(pause) = &status.pause {
            self.list(Alert::new(
                "pause",
                pause.since_ms,
                "Selling is paused",
                &pause.explanation,
            ));
        }
        if let Some(problem) = &status.ledger_problem {
            let title = "The ledger cannot be written";
            self.list_and_notify(Alert::new("ledger", 1, title, &problem.message));
        }
        let public = status.public.as_ref();
        if let Some(tunnel) = public.and_then(|public| public.tunnel.as_ref())
            && let Some(problem) = &tunnel.problem
        {
            let title = "The tunnel is down";
            self.list_and_notify(Alert::new(
                "tunnel",
                tunnel.since_ms,
                title,
                &problem.message,
            ));
        }
        for (mode, wallet) in &setup.wallets {
            if let Some(problem) = rails::wallet_problem(wallet) {
                let refusal = wallet.health.findings().refusal;
                let stamp = refusal.map_or(1, |refusal| refusal.since_ms);
                let title = "Wallet payments have stopped";
                self.list_and_notify(Alert::new(
                    format!("wallet/{mode}"),
                    stamp,
                    title,
                    problem.message,
                ));
            }
        }
        // Each is news only once, since buyers can cause any number of refusals.
        for notice in &status.confinement_notices {
            let text = match notice.kind {
                ConfinementNoticeKind::Upgraded => "Open Tollbar to see what it can reach.",
                _ => &notice.text,
            };
            self.list_and_notify(Alert::new(notice.subject(), 1, &notice.title, text));
        }
        let public_problem = public.and_then(|public| public.problem.as_ref());
        for problem in status.local.problem.iter().chain(public_problem) {
            self.list(Alert::new(
                "listener",
                1,
                "A port cannot be opened",
                &problem.message,
            ));
        }
    }

    /// Crashes, and secrets that a server tried to send.
    pub fn add_servers(&mut self, setup: &Setup) {
        for (server, upstream) in setup.servers() {
            let name = &server.name;
            let status = upstream.status();
            if let Some(problem) = status.problem {
                let title = format!("{name} crashed");
                let crash = Alert::new(format!("server/{name}"), status.crashed_ms, title, problem);
                if status.state != ServerState::Running {
                    self.list(crash.clone());
                }
                self.notify(crash);
            }
            if let Some(MaskedSecret {
                name: secret,
                found_in,
                first_ms,
            }) = upstream.masked_secrets().first()
            {
                let title = format!("{name} sent a secret");
                let text = format!("Tollbar masked {secret} in {found_in}, so no buyer saw it.");
                self.notify(Alert::new(
                    format!("secret/{}", server.id),
                    *first_ms,
                    title,
                    text,
                ));
            }
        }
    }

    /// A warning is news whenever its words are, so its stamp is their hash.
    pub fn add_catalog_warnings(&mut self, warnings: &[CatalogWarning]) {
        for warning in warnings {
            let hash = blake3::hash(format!("{}{}", warning.title, warning.text).as_bytes());
            let stamp = u32::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]));
            self.list_and_notify(Alert {
                subject: warning.subject(),
                kind: AlertKind::Problem,
                stamp: stamp.into(),
                title: warning.title.clone(),
                text: warning.text.clone(),
            });
        }
    }
}
