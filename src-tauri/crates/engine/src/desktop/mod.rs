//! What a tray and a notification say.

pub mod types;

use tollbar_ledger::Payments;
use tollbar_money::Mode;
use tollbar_upstream::{MaskedSecret, State as ServerState};

use crate::engine::Engine;
use crate::error::Error;
use crate::prices::CatalogWarning;
use crate::reports::GetToday;
use crate::status::GetStatus;

pub use types::*;

fn alert(subject: impl ToString, stamp: i64, title: impl ToString, text: impl ToString) -> Alert {
    let text = text.to_string();
    Alert {
        subject: subject.to_string(),
        stamp,
        title: title.to_string(),
        text: text.lines().next().unwrap_or_default().into(),
    }
}

impl Engine {
    pub(crate) async fn glance(&self, _: GetGlance) -> Result<Glance, Error> {
        let (status, setup) = (self.status(GetStatus {}).await?, self.setup());
        let mode = setup
            .servers()
            .map(|(server, _)| server.mode)
            .max()
            .unwrap_or_default();
        let (mut attention, mut events) = (Vec::new(), Vec::new());

        attention.extend(status.pause.map(|pause| {
            alert(
                "pause",
                pause.since_ms,
                "Selling is paused",
                pause.explanation,
            )
        }));
        let failing = status
            .ledger_problem
            .map(|problem| alert("ledger", 1, "The ledger cannot be written", problem.message));
        let tunnel = status
            .public
            .as_ref()
            .and_then(|public| public.tunnel.as_ref());
        let lost = tunnel.and_then(|tunnel| {
            Some(alert(
                "tunnel",
                tunnel.since_ms,
                "The tunnel is down",
                &tunnel.problem.as_ref()?.message,
            ))
        });
        attention.extend(failing.iter().chain(&lost).cloned());
        events.extend(failing.into_iter().chain(lost));
        attention.extend(setup.wallet_alerts());
        events.extend(setup.wallet_alerts());
        let closed = status
            .local
            .problem
            .into_iter()
            .chain(status.public.and_then(|public| public.problem));
        attention.extend(
            closed.map(|problem| alert("listener", 1, "A port cannot be opened", problem.message)),
        );
        attention.extend(
            self.backup_problem
                .lock()
                .iter()
                .map(|problem| alert("backup", 1, "The daily backup failed", problem)),
        );

        for (server, status) in setup
            .servers()
            .map(|(server, upstream)| (server, upstream.status()))
        {
            let crash = status.problem.map(|problem| {
                alert(
                    format!("server/{}", server.name),
                    status.crashed_ms,
                    format!("{} crashed", server.name),
                    problem,
                )
            });
            attention.extend(
                crash
                    .clone()
                    .filter(|_| status.state != ServerState::Running),
            );
            events.extend(crash);
        }
        for (server, upstream) in setup.servers() {
            if let Some(MaskedSecret {
                name,
                found_in,
                first_ms,
            }) = upstream.masked_secrets().first()
            {
                let title = format!("{} sent a secret", server.name);
                let text = format!("Tollbar masked {name} in {found_in}, so no buyer saw it.");
                events.push(alert(
                    format!("secret/{}", server.id),
                    *first_ms,
                    title,
                    text,
                ));
            }
        }
        attention.extend(status.catalog_warnings.iter().map(CatalogWarning::alert));
        events.extend(status.catalog_warnings.iter().map(CatalogWarning::alert));
        for mode in Mode::ALL {
            let (ledger, money) = (
                self.ledger(mode),
                if mode == Mode::Test {
                    " in play money"
                } else {
                    ""
                },
            );
            if ledger.has_sold() {
                events.push(alert(
                    format!("first-sale/{mode}"),
                    1,
                    format!("Your first {mode} sale"),
                    "A call has been paid for.",
                ));
            }
            if let Some(payment) = ledger.payments(Payments::All, 1).await?.pop() {
                let title = payment
                    .credited
                    .map_or("A payment is held for you".into(), |amount| {
                        format!("{amount} paid{money}")
                    });
                events.push(alert(
                    format!("payment/{mode}"),
                    payment.id,
                    title,
                    format!(
                        "By {}, through {}.",
                        payment.buyer_label.unwrap_or(payment.buyer),
                        payment.rail
                    ),
                ));
            }
        }
        let held = self.ledger(mode).payments(Payments::Held, 1).await?.pop();
        attention.extend(held.map(|payment| {
            alert(
                "held",
                payment.id,
                "A payment is held for you",
                "It differs from its checkout.",
            )
        }));
        attention.extend(
            self.feed
                .stripe_problem(mode)
                .map(|problem| alert("stripe", 1, "Stripe needs a look", problem)),
        );

        let earned_today_micros = self.today(GetToday { mode }).await?.earned_micros;
        Ok(Glance {
            mode,
            earned_today_micros,
            attention,
            events,
            options: setup.stored.settings.desktop,
        })
    }

    pub(crate) async fn desktop_set(&self, input: DesktopSet) -> Result<(), Error> {
        self.edit(|setup| {
            let options = &mut setup.stored.settings.desktop;
            options.start_at_login = input.start_at_login.unwrap_or(options.start_at_login);
            options.keep_awake = input.keep_awake.unwrap_or(options.keep_awake);
            options.notifications = input.notifications.unwrap_or(options.notifications);
            Ok(())
        })
        .await
    }
}
