//! Opening ports for the gateway, and the local listener. The public one belongs to `publishing`.

pub mod types;

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Mutex;
use tollbar_gateway::{Gateway, OpenPort, Reach};

use crate::error::{Error, ErrorCode};
use crate::setup::SharedSetup;

pub use types::*;

/// How one start differs from what is saved.
#[derive(Clone, Copy, Default)]
pub struct Ports {
    pub local_port: Option<u16>,
    /// The public listener's interface. It is loopback unless the proxy runs in another container.
    pub bind: Option<IpAddr>,
}

#[derive(Default)]
pub enum ListenerState {
    #[default]
    Closed,
    Open(OpenPort),
    /// Its port could not be opened.
    Failed(Error),
}

impl ListenerState {
    pub fn open(&self) -> Option<&OpenPort> {
        match self {
            ListenerState::Open(listener) => Some(listener),
            ListenerState::Closed | ListenerState::Failed(_) => None,
        }
    }

    pub fn problem(&self) -> Option<Error> {
        match self {
            ListenerState::Failed(problem) => Some(problem.clone()),
            ListenerState::Closed | ListenerState::Open(_) => None,
        }
    }

    /// Takes the listener out, if it is open on this port.
    pub fn take_on(&mut self, port: u16) -> Option<OpenPort> {
        match std::mem::take(self) {
            ListenerState::Open(listener) if listener.port == port => Some(listener),
            other => {
                *self = other;
                None
            }
        }
    }

    /// Returns once its port is free.
    pub async fn close(&mut self) {
        if let ListenerState::Open(listener) = std::mem::take(self) {
            listener.close().await;
        }
    }
}

pub struct Listeners {
    setup: Arc<SharedSetup>,
    gateway: Arc<Gateway>,
    /// False when a single command has opened the folder.
    is_serving: AtomicBool,
    asked: parking_lot::Mutex<Ports>,
    local: Mutex<ListenerState>,
}

impl Listeners {
    pub fn new(setup: Arc<SharedSetup>, gateway: Arc<Gateway>) -> Listeners {
        Listeners {
            setup,
            gateway,
            is_serving: AtomicBool::new(false),
            asked: parking_lot::Mutex::default(),
            local: Mutex::default(),
        }
    }

    pub fn is_serving(&self) -> bool {
        self.is_serving.load(Ordering::Relaxed)
    }

    pub fn begin_serving(&self, ports: Ports) {
        *self.asked.lock() = ports;
        self.is_serving.store(true, Ordering::Relaxed);
    }

    /// Takes no more connections on the local listener. Calls in flight go on.
    pub async fn stop_serving(&self) {
        self.is_serving.store(false, Ordering::Relaxed);
        *self.local.lock().await = ListenerState::Closed;
    }

    /// `None` for loopback.
    pub fn public_interface(&self) -> Option<IpAddr> {
        self.asked.lock().bind
    }

    pub async fn bind(
        &self,
        reach: Reach,
        interface: Option<IpAddr>,
        port: u16,
    ) -> Result<OpenPort, Error> {
        let address = (interface.unwrap_or(Ipv4Addr::LOCALHOST.into()), port).into();
        crate::sales_thread::run(OpenPort::bind(self.gateway.clone(), reach, address))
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

    /// Returns its URL. A failure shows in the status too.
    pub async fn open_local(&self) -> Result<String, Error> {
        let mut local = self.local.lock().await;
        match self.bind(Reach::Local, None, self.wanted_port()).await {
            Ok(listener) => {
                let url = listener.origin.clone();
                *local = ListenerState::Open(listener);
                Ok(url)
            }
            Err(error) => {
                *local = ListenerState::Failed(error.clone());
                Err(error)
            }
        }
    }

    /// [`Self::open_local`] then opens the same port again.
    pub async fn close_local(&self) {
        let mut local = self.local.lock().await;
        self.asked.lock().local_port = local.open().map(|listener| listener.port);
        local.close().await;
    }

    pub async fn local(&self) -> LocalListener {
        let local = self.local.lock().await;
        let port = local
            .open()
            .map_or_else(|| self.wanted_port(), |listener| listener.port);
        LocalListener {
            port,
            url: format!("http://127.0.0.1:{port}"),
            listening: local.open().is_some(),
            problem: local.problem(),
        }
    }

    /// Moves the local listener, now and for later starts.
    pub async fn move_local(&self, port: u16) -> Result<(), Error> {
        let mut local = self.local.lock().await;
        let moved = match local.open() {
            Some(listener) if listener.port == port => None,
            _ => Some(self.bind(Reach::Local, None, port).await?),
        };
        let saved = self.setup.edit(|setup| {
            setup.stored.settings.local_port =
                moved.as_ref().map_or(port, |listener| listener.port);
            Ok(())
        });
        saved.await?;
        if let Some(listener) = moved.filter(|_| self.is_serving()) {
            *local = ListenerState::Open(listener);
        }
        Ok(())
    }

    fn wanted_port(&self) -> u16 {
        let saved = self.setup.current().stored.settings.local_port;
        self.asked.lock().local_port.unwrap_or(saved)
    }
}
