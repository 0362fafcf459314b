//! The two listeners, and how they stand.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr};

use tollbar_gateway::{Listener, Reach};

use crate::Engine;
use crate::api::*;
use crate::tunnel::Keeper;

/// How one start differs from what is saved.
#[derive(Clone, Copy, Default)]
pub struct Ports {
    pub local_port: Option<u16>,
    /// The public listener's interface. It is loopback unless the proxy runs in another container.
    pub bind: Option<IpAddr>,
}

/// Each listener is `None` until it has been tried.
#[derive(Default)]
pub struct Listeners {
    local: Option<Result<Listener, Error>>,
    pub(super) asked: Ports,
    pub(super) public: Option<Result<Listener, Error>>,
    pub(super) tunnel: Option<Keeper>,
}

impl Listeners {
    /// The tunnel stays, for the replies of calls in flight.
    pub fn close(&mut self) {
        (self.local, self.public) = (None, None);
    }

    pub async fn stop_tunnel(&mut self) {
        if let Some(tunnel) = self.tunnel.take() {
            tunnel.stop().await;
        }
    }
}

pub(super) fn open(slot: &Option<Result<Listener, Error>>) -> Option<&Listener> {
    slot.as_ref()?.as_ref().ok()
}

fn problem(slot: &Option<Result<Listener, Error>>) -> Option<Error> {
    slot.as_ref()?.as_ref().err().cloned()
}

impl Engine {
    pub(crate) async fn bind(
        &self,
        reach: Reach,
        interface: Option<IpAddr>,
        port: u16,
    ) -> Result<Listener, Error> {
        let address = (interface.unwrap_or(Ipv4Addr::LOCALHOST.into()), port).into();
        crate::sales_thread::run(Listener::bind(self.gateway.clone(), reach, address))
            .await
            .map_err(|error| {
                let next_step =
                    "Choose another port, with --port on the command line or in the window.";
                match error.kind() {
                    ErrorKind::AddrInUse => Error::new(
                        ErrorCode::PortTaken,
                        format!("Port {port} is already in use by another program."),
                        next_step,
                    ),
                    _ => Error::invalid(format!("{address} cannot be opened: {error}."), next_step),
                }
            })
    }

    /// Opens the listeners as saved.
    pub(crate) async fn listen(&self, asked: Ports) -> Result<String, Error> {
        let mut listeners = self.listeners.lock().await;
        listeners.asked = asked;
        self.open_public(&mut listeners).await;
        let port = asked
            .local_port
            .unwrap_or(self.setup().stored.settings.local_port);
        let local = listeners
            .local
            .insert(self.bind(Reach::Local, None, port).await);
        local
            .as_ref()
            .map(|local| local.origin.clone())
            .map_err(Error::clone)
    }

    /// Closes both, and returns what opens them again as they were.
    pub(crate) async fn stop_listening(&self) -> Ports {
        let mut listeners = self.listeners.lock().await;
        let asked = Ports {
            local_port: open(&listeners.local).map(|local| local.port),
            ..listeners.asked
        };
        for listener in [listeners.local.take(), listeners.public.take()]
            .into_iter()
            .flatten()
            .flatten()
        {
            listener.close().await;
        }
        asked
    }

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

    pub(crate) async fn port_set(&self, PortSet { port }: PortSet) -> Result<Status, Error> {
        let mut listeners = self.listeners.lock().await;
        let moved = match open(&listeners.local) {
            Some(local) if local.port == port => None,
            _ => Some(self.bind(Reach::Local, None, port).await?),
        };
        self.edit(|setup| {
            setup.stored.settings.local_port = moved.as_ref().map_or(port, |local| local.port);
            Ok(())
        })
        .await?;
        if let Some(local) = moved.filter(|_| self.is_serving()) {
            listeners.local = Some(Ok(local));
        }
        drop(listeners);
        self.status(GetStatus {}).await
    }
}
