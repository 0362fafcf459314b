//! The two listeners, and how they stand.

pub mod types;

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr};

use tollbar_gateway::{Listener, Reach};

use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::status::{GetStatus, Status};
use crate::tunnels::Keeper;

pub use types::*;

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
    pub local: Option<Result<Listener, Error>>,
    pub asked: Ports,
    pub public: Option<Result<Listener, Error>>,
    pub tunnel: Option<Keeper>,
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

pub fn open(slot: &Option<Result<Listener, Error>>) -> Option<&Listener> {
    slot.as_ref()?.as_ref().ok()
}

pub fn problem(slot: &Option<Result<Listener, Error>>) -> Option<Error> {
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
