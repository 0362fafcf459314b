//! The public listener, and the tunnel that leads to it.
//!
//! A tunnel runs only while Tollbar holds the port behind it, so it never exposes another program.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use tokio::sync::watch;
use tollbar_gateway::{Address, Reach};

use super::{PublicListener, Publishing};
use crate::changes::Topic;
use crate::error::{Error, ErrorCode};
use crate::listeners::ListenerState;
use crate::sales_thread;
use crate::tunnels::{self, Tunnel, TunnelState, TunnelStatus, TunnelSupervisor, TunnelView};

#[derive(Default)]
pub struct Public {
    pub listener: ListenerState,
    pub tunnel: Option<TunnelSupervisor>,
}

impl Public {
    pub async fn stop_tunnel(&mut self) {
        if let Some(tunnel) = self.tunnel.take() {
            tunnel.stop().await;
        }
    }
}

impl Publishing {
    /// `None` until the owner sets a public address.
    pub async fn public_listener(&self) -> Option<PublicListener> {
        let public = self.public.lock().await;
        let settings = self.setup.current().stored.settings.public.clone()?;
        let status = public
            .tunnel
            .as_ref()
            .map(|tunnel| tunnel.status.borrow().clone());
        let sign_in_address = settings.second_host().map(String::from);
        let tunnel = settings.tunnel.map(|stored| TunnelView {
            tunnel: Tunnel::shown(&stored),
            state: status
                .as_ref()
                .map_or(TunnelState::Stopped, |status| status.state),
            since_ms: status.as_ref().map_or(0, |status| status.since_ms),
            problem: status.and_then(|status| status.problem),
        });
        Some(PublicListener {
            address: settings.address,
            port: settings.port,
            forwarding: settings.forwarding.into(),
            tunnel,
            sign_in_address,
            listening: public.listener.open().is_some(),
            problem: public.listener.problem(),
        })
    }

    /// Brings the listener and the tunnel to what is saved. A failure shows in the status.
    pub async fn reopen(self: &Arc<Self>) {
        let mut public = self.public.lock().await;
        let setup = self.setup.current();
        let is_wanted = self.listeners.is_serving() && !setup.has_moved();
        public.stop_tunnel().await;
        let Some(settings) = setup.stored.settings.public.as_ref().filter(|_| is_wanted) else {
            public.listener.close().await;
            return;
        };
        let opened = async {
            let address = tunnels::address(&settings.address)?;
            self.listen_at(&mut public, address, settings.port).await?;
            if let Some(stored) = &settings.tunnel {
                let tunnel = Tunnel::load(stored, &setup.stored.secrets);
                let supervisor = self.start_tunnel(tunnel, settings.port)?;
                self.follow(public.tunnel.insert(supervisor));
            }
            Ok::<_, Error>(())
        };
        if let Err(error) = opened.await {
            tracing::warn!("The public listener is closed. {error}");
            public.listener = ListenerState::Failed(error);
        }
    }

    /// The tunnel stays, for the replies of calls in flight.
    pub async fn close_listener(&self) {
        self.public.lock().await.listener.close().await;
    }

    pub async fn stop_tunnel(&self) {
        self.public.lock().await.stop_tunnel().await;
    }

    /// Returns the port. If it cannot be opened, the listener stays as it was.
    pub(super) async fn listen_at(
        &self,
        public: &mut Public,
        address: Address,
        port: u16,
    ) -> Result<u16, Error> {
        let listener = match public.listener.take_on(port) {
            Some(old) if old.origin == address.to_string() => old,
            Some(old) => {
                let readdressed = old.readdress(self.gateway.clone(), Reach::Public(address));
                sales_thread::run(readdressed)
                    .await
                    .map_err(|error| Error::new(ErrorCode::Internal, error, ""))?
            }
            None => {
                let interface = self.listeners.public_interface();
                self.listeners
                    .bind(Reach::Public(address), interface, port)
                    .await?
            }
        };
        let port = listener.port;
        public.listener = ListenerState::Open(listener);
        Ok(port)
    }

    pub(super) fn start_tunnel(
        &self,
        tunnel: Tunnel,
        port: u16,
    ) -> Result<TunnelSupervisor, Error> {
        let covers_loopback =
            |bind: IpAddr| bind == Ipv4Addr::LOCALHOST || bind == Ipv4Addr::UNSPECIFIED;
        // The tunnel would publish whatever else holds this port on loopback.
        if let Some(bind) = self.listeners.public_interface()
            && !covers_loopback(bind)
        {
            return Err(Error::invalid(
                format!(
                    "A tunnel connects to 127.0.0.1, and --bind has put the public listener on {bind}."
                ),
                "Start Tollbar without --bind.",
            ));
        }
        let changes = self.changes.clone();
        let on_line = Box::new(move || changes.mark(&[Topic::Logs]));
        TunnelSupervisor::start(tunnel, port, on_line)
    }

    /// Makes links, webhook endpoints and the `Host` check follow the tunnel's address until it ends.
    pub(super) fn follow(self: &Arc<Self>, tunnel: &TunnelSupervisor) {
        let publishing = self.clone();
        let mut updates = tunnel.status.clone();
        tokio::spawn(async move {
            let mut last_state = TunnelState::Connecting;
            while updates.changed().await.is_ok() {
                let status = updates.borrow_and_update().clone();
                if status.state != last_state {
                    log_state(&status);
                    last_state = status.state;
                }
                if let Some(address) = status.address
                    && let Err(error) = publishing.adopt(address, &updates).await
                {
                    tracing::warn!("{error}");
                }
                publishing.changes.mark(&[Topic::Setup]);
            }
        });
    }

    /// Takes a new address from the tunnel that sends `updates`, unless another has replaced that tunnel.
    async fn adopt(
        &self,
        address: Address,
        updates: &watch::Receiver<TunnelStatus>,
    ) -> Result<(), Error> {
        let mut public = self.public.lock().await;
        let is_current = public
            .tunnel
            .as_ref()
            .is_some_and(|tunnel| tunnel.status.same_channel(updates));
        let port = match public.listener.open() {
            Some(listener) if is_current && listener.origin != address.to_string() => listener.port,
            _ => return Ok(()),
        };
        self.listen_at(&mut public, address.clone(), port).await?;
        let saved = self.setup.edit(|setup| {
            if let Some(settings) = &mut setup.stored.settings.public {
                settings.address = address.to_string();
            }
            Ok(())
        });
        saved.await?;
        drop(public);
        self.rails.endpoints.follow_public_address().await;
        Ok(())
    }
}

fn log_state(status: &TunnelStatus) {
    if let Some(problem) = &status.problem {
        tracing::warn!("The tunnel is down. {problem}");
    } else if let Some(address) = &status.address {
        tracing::info!("The tunnel is up at {address}.");
    }
}
