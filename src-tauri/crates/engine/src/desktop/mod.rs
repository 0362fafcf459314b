//! What a tray and a notification say.

mod alerts;
pub mod types;

use std::sync::Arc;

use tollbar_ledger::Payments;
use tollbar_money::Mode;

use crate::backups::Backups;
use crate::error::Error;
use crate::ledgers::Ledgers;
use crate::rails::Rails;
use crate::reports::{GetToday, Reports};
use crate::setup::SharedSetup;
use crate::status::{GetStatus, StatusReporter};
use alerts::Alerts;

pub use types::*;

const HELD_TITLE: &str = "A payment is held for you";

pub struct Desktop {
    setup: Arc<SharedSetup>,
    ledgers: Ledgers,
    status: Arc<StatusReporter>,
    rails: Arc<Rails>,
    backups: Arc<Backups>,
    reports: Arc<Reports>,
}

impl Desktop {
    pub fn new(
        setup: Arc<SharedSetup>,
        ledgers: Ledgers,
        status: Arc<StatusReporter>,
        rails: Arc<Rails>,
        backups: Arc<Backups>,
        reports: Arc<Reports>,
    ) -> Desktop {
        Desktop {
            setup,
            ledgers,
            status,
            rails,
            backups,
            reports,
        }
    }

    pub async fn tray_status(&self, _: GetTrayStatus) -> Result<TrayStatus, Error> {
        let status = self.status.status(GetStatus {}).await?;
        let setup = self.setup.current();
        let modes = setup.servers().map(|(server, _)| server.mode);
        let mode = modes.max().unwrap_or_default();

        let mut alerts = Alerts::default();
        alerts.add_outages(&status, &setup);
        if let Some(problem) = self.backups.problem() {
            alerts.list(Alert::new("backup", 1, "The daily backup failed", problem));
        }
        alerts.add_servers(&setup);
        alerts.add_catalog_warnings(&status.catalog_warnings);
        for mode in Mode::ALL {
            self.add_money_events(mode, &mut alerts).await?;
        }
        if let Some(held) = self
            .ledgers
            .of(mode)
            .payments(Payments::Held, 1)
            .await?
            .pop()
        {
            let text = "It differs from its checkout.";
            alerts.list(Alert::new("held", held.id.0, HELD_TITLE, text));
        }
        for kind in tollbar_rails::providers::KINDS {
            if let Some(problem) = self.rails.problem(mode, kind) {
                let title = format!("{} needs a look", kind.brand);
                alerts.list(Alert::new(kind.name, 1, title, problem));
            }
        }

        let options = setup.stored.settings.desktop;
        Ok(TrayStatus {
            mode,
            earned_today_micros: self.reports.today(GetToday { mode }).await?.earned_micros,
            attention: alerts.attention,
            events: alerts.events,
            options: DesktopOptions {
                start_at_login: options.start_at_login,
                keep_awake: options.keep_awake,
                notifications: options.notifications,
            },
        })
    }

    async fn add_money_events(&self, mode: Mode, alerts: &mut Alerts) -> Result<(), Error> {
        let ledger = self.ledgers.of(mode);
        if ledger.has_sold() {
            let title = format!("Your first {mode} sale");
            let text = "A call has been paid for.";
            alerts.notify_of_income(Alert::new(format!("first-sale/{mode}"), 1, title, text));
        }
        if let Some(payment) = ledger.payments(Payments::All, 1).await?.pop() {
            let title = match (payment.credited, mode) {
                (Some(amount), Mode::Test) => format!("{amount} paid in play money"),
                (Some(amount), Mode::Live) => format!("{amount} paid"),
                (None, _) => HELD_TITLE.into(),
            };
            let buyer = payment.buyer_label.unwrap_or(payment.buyer);
            let text = format!("By {buyer}, through {}.", payment.rail);
            alerts.notify_of_income(Alert::new(
                format!("payment/{mode}"),
                payment.id.0,
                title,
                text,
            ));
        }
        Ok(())
    }

    pub async fn desktop_set(&self, input: DesktopSet) -> Result<(), Error> {
        self.setup
            .edit(|setup| {
                let options = &mut setup.stored.settings.desktop;
                options.start_at_login = input.start_at_login.unwrap_or(options.start_at_login);
                options.keep_awake = input.keep_awake.unwrap_or(options.keep_awake);
                options.notifications = input.notifications.unwrap_or(options.notifications);
                Ok(())
            })
            .await
    }
}
