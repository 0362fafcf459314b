//! The `status` command.

pub mod types;

use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::listeners::{LocalListener, open, problem};
use crate::publishing::PublicListener;
use crate::tunnels::{TunnelState, TunnelView};

pub use types::*;

impl Engine {
    pub(crate) async fn status(&self, _: GetStatus) -> Result<Status, Error> {
        let (listeners, setup) = (self.listeners.lock().await, self.setup());
        let settings = &setup.stored.settings;
        let port = open(&listeners.local).map_or(
            listeners.asked.local_port.unwrap_or(settings.local_port),
            |local| local.port,
        );
        let sample = |sample: &tollbar_samples::Sample| SampleView {
            name: sample.name.into(),
            description: sample.description.into(),
        };
        let link = listeners
            .tunnel
            .as_ref()
            .map(|keeper| keeper.link.borrow().clone());
        let public = settings.public.clone().map(|public| PublicListener {
            tunnel: public.tunnel.map(|stored| TunnelView {
                tunnel: stored.tunnel,
                state: link
                    .as_ref()
                    .map_or(TunnelState::Stopped, |link| link.state),
                since_ms: link.as_ref().map_or(0, |link| link.since_ms),
                problem: link.and_then(|link| link.problem),
            }),
            address: public.address,
            port: public.port,
            forwarding: public.forwarding,
            listening: open(&listeners.public).is_some(),
            problem: problem(&listeners.public),
        });
        Ok(Status {
            version: env!("CARGO_PKG_VERSION").into(),
            data_dir: self.folder.path().display().to_string(),
            local: LocalListener {
                port,
                url: format!("http://127.0.0.1:{port}"),
                listening: open(&listeners.local).is_some(),
                problem: problem(&listeners.local),
            },
            public,
            pause: settings.pause.clone(),
            wallet_problem: setup.wallet_problem(),
            ledger_problem: tollbar_money::Mode::ALL.into_iter().find_map(|mode| self.ledger(mode).fault()).map(|fault| {
                let next_step = match fault {
                    tollbar_ledger::Error::Damaged(_) => format!("No paid call runs until you restore it. {}", self.folder.backup_hint()),
                    _ => "No paid call runs meanwhile. Check that the data folder's disk has room and can be written; selling then resumes by itself.".into(),
                };
                Error::new(ErrorCode::Storage, fault, next_step)
            }),
            catalog_warnings: self.catalog_warnings(),
            samples: tollbar_samples::SAMPLES.iter().map(sample).collect(),
        })
    }
}
