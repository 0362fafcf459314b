//! The public address: one that the owner has, or one that a tunnel gives.
//!
//! A tunnel runs only while Tollbar holds the port behind it, so it never exposes another program.

mod snippets;
pub mod types;

use std::net::Ipv4Addr;

use futures_util::future::join_all;
use tollbar_gateway::{Address, Reach};
use tollbar_upstream::{LogLine, Program};

use crate::changes::Topic;
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::listeners::{Listeners, open};
use crate::settings::{DEFAULT_PUBLIC_PORT, PublicSettings, Secrets, StoredTunnel};
use crate::status::GetStatus;
use crate::tunnels::{self, KINDS, Keeper, Tunnel, TunnelState};

pub use types::*;

/// Holds the port, and answers nobody, until a tunnel has said what its address is.
const NO_ADDRESS_YET: &str = "https://tunnel.invalid";

impl StoredTunnel {
    fn with_token(&self, secrets: &Secrets) -> Tunnel {
        let mut tunnel = self.tunnel.clone();
        tunnel
            .token()
            .into_iter()
            .for_each(|token| *token = self.token.as_ref().map(|id| secrets.get(id).into()));
        tunnel
    }
}

impl Engine {
    /// As saved. A failure shows in the status.
    pub(crate) async fn open_public(&self, listeners: &mut Listeners) {
        let setup = self.setup();
        let public = setup
            .stored
            .settings
            .public
            .as_ref()
            .filter(|_| self.is_serving() && !setup.has_moved());
        listeners.stop_tunnel().await;
        let Some(PublicSettings {
            address,
            port,
            tunnel,
            ..
        }) = public
        else {
            if let Some(Ok(listener)) = listeners.public.take() {
                listener.close().await;
            }
            return;
        };
        let opened = async {
            self.point_public(listeners, tunnels::address(address)?, *port)
                .await?;
            tunnel
                .as_ref()
                .map(|stored| self.keep(listeners, stored.with_token(&setup.stored.secrets), *port))
                .transpose()
        };
        match opened.await {
            Ok(keeper) => listeners.tunnel = keeper.inspect(|keeper| self.follow(keeper)),
            Err(error) => {
                tracing::warn!("The public listener is closed. {error}");
                listeners.public = Some(Err(error));
            }
        }
    }

    pub(crate) async fn reopen_public(&self) {
        self.open_public(&mut *self.listeners.lock().await).await;
    }

    /// Returns the port. If it cannot be opened, the listener stays as it was.
    async fn point_public(
        &self,
        listeners: &mut Listeners,
        address: Address,
        port: u16,
    ) -> Result<u16, Error> {
        let listener = match listeners
            .public
            .take_if(|slot| slot.as_ref().is_ok_and(|old| old.port == port))
        {
            Some(Ok(old)) if old.origin == address.to_string() => old,
            Some(Ok(old)) => {
                let readdressed = crate::sales_thread::run(
                    old.readdress(self.gateway.clone(), Reach::Public(address)),
                )
                .await;
                readdressed.map_err(|error| Error::new(ErrorCode::Internal, error, ""))?
            }
            _ => {
                self.bind(Reach::Public(address), listeners.asked.bind, port)
                    .await?
            }
        };
        let port = listener.port;
        listeners.public = Some(Ok(listener));
        Ok(port)
    }

    fn keep(&self, listeners: &Listeners, tunnel: Tunnel, port: u16) -> Result<Keeper, Error> {
        // The tunnel would publish whatever else holds this port on loopback.
        if let Some(bind) = listeners.asked.bind.filter(|bind| {
            ![Ipv4Addr::LOCALHOST, Ipv4Addr::UNSPECIFIED]
                .map(Into::into)
                .contains(bind)
        }) {
            return Err(Error::invalid(
                format!(
                    "A tunnel connects to 127.0.0.1, and --bind has put the public listener on {bind}."
                ),
                "Start Tollbar without --bind.",
            ));
        }
        let changes = self.changes.clone();
        Keeper::start(
            tunnel,
            port,
            self.gateway.clone(),
            Box::new(move || changes.mark(&[Topic::Logs])),
        )
    }

    /// Links, webhook endpoints and the `Host` check follow the tunnel's address.
    fn follow(&self, keeper: &Keeper) {
        let (engine, mut link) = (self.shared(), keeper.link.clone());
        tokio::spawn(async move {
            let mut was = TunnelState::Connecting;
            while link.changed().await.is_ok() {
                let now = link.borrow_and_update().clone();
                match (
                    std::mem::replace(&mut was, now.state) != now.state,
                    &now.problem,
                    &now.address,
                ) {
                    (true, Some(problem), _) => tracing::warn!("The tunnel is down. {problem}"),
                    (true, None, Some(address)) => tracing::info!("The tunnel is up at {address}."),
                    _ => {}
                }
                if let Some(address) = now.address {
                    let _ = engine
                        .adopt(address, &link)
                        .await
                        .inspect_err(|error| tracing::warn!("{error}"));
                }
                engine.changes.mark(&[Topic::Setup]);
            }
        });
    }

    async fn adopt(
        &self,
        address: Address,
        link: &tokio::sync::watch::Receiver<tunnels::Link>,
    ) -> Result<(), Error> {
        let mut listeners = self.listeners.lock().await;
        let is_current = listeners
            .tunnel
            .as_ref()
            .is_some_and(|keeper| keeper.link.same_channel(link));
        let stale = open(&listeners.public)
            .filter(|listener| is_current && listener.origin != address.to_string());
        let Some(port) = stale.map(|listener| listener.port) else {
            return Ok(());
        };
        self.point_public(&mut listeners, address.clone(), port)
            .await?;
        self.edit(|setup| {
            Ok(setup
                .stored
                .settings
                .public
                .as_mut()
                .map(|public| public.address = address.to_string()))
        })
        .await?;
        drop(listeners);
        self.point_stripe_at_public_address().await;
        Ok(())
    }

    /// If `change` fails, or nothing is served, the listener and the tunnel go back to what is saved.
    async fn change_public(
        &self,
        change: impl AsyncFnOnce() -> Result<(), Error>,
    ) -> Result<Option<PublicListener>, Error> {
        let _one_at_a_time = self.publishing.lock().await;
        let changed = change().await;
        if changed.is_err() || !self.is_serving() {
            self.reopen_public().await;
        }
        self.changes.mark(&[Topic::Setup]);
        changed?;
        self.point_stripe_at_public_address().await;
        Ok(self.status(GetStatus {}).await?.public)
    }

    fn public_port(&self, asked: Option<u16>) -> u16 {
        asked
            .or(self
                .setup()
                .stored
                .settings
                .public
                .as_ref()
                .map(|public| public.port))
            .unwrap_or(DEFAULT_PUBLIC_PORT)
    }

    /// Whether `address` would take the place of another one that buyers can reach now.
    async fn replaces_working_address(&self, address: &Address) -> Result<bool, Error> {
        let public = self.status(GetStatus {}).await?.public;
        let Some(public) =
            public.filter(|public| public.listening && public.address != address.to_string())
        else {
            return Ok(false);
        };
        Ok(match public.tunnel {
            Some(tunnel) => tunnel.state == TunnelState::Connected,
            None => self
                .require_answer(&tunnels::address(&public.address)?, public.port)
                .await
                .is_ok(),
        })
    }

    async fn require_answer(&self, address: &Address, port: u16) -> Result<(), Error> {
        let cause = if address.is_reserved() {
            format!("{address} is a reserved name, which no buyer can reach.")
        } else {
            match self.round_trip(address, port).await {
                Ok(_) => return Ok(()),
                Err(unreached) => unreached.detail,
            }
        };
        let next_step = format!(
            "Point {address} at port {port} of this computer first, keeping the Host header. \
             To change the address anyway, disconnect the old one first, or run `tollbar unpublish address`."
        );
        Err(Error::new(
            ErrorCode::Unreachable,
            format!("{cause} The public address stays as it was."),
            next_step,
        ))
    }

    /// Tries a new address while the old one goes on serving.
    async fn try_address(&self, address: &Address, port: u16) -> Result<(), Error> {
        let listeners = self.listeners.lock().await;
        let is_open = open(&listeners.public).is_some_and(|listener| listener.port == port);
        let interface = listeners.asked.bind;
        drop(listeners);
        if is_open {
            return self.require_answer(address, port).await;
        }
        let trial = self
            .bind(
                Reach::Public(tunnels::address(NO_ADDRESS_YET)?),
                interface,
                port,
            )
            .await?;
        let answered = self.require_answer(address, trial.port).await;
        trial.close().await;
        answered
    }

    pub(crate) async fn publish_address(
        &self,
        input: PublishAddress,
    ) -> Result<PublicListener, Error> {
        let (address, before) = (
            tunnels::address(&input.address)?,
            self.setup().stored.settings.public.clone(),
        );
        // Another address may be another kind of proxy, which lets the old header through from callers.
        let kept = before
            .filter(|before| before.address == address.to_string())
            .map(|before| before.forwarding);
        if self.replaces_working_address(&address).await? {
            self.try_address(&address, self.public_port(input.port))
                .await?;
        }
        let changed = self.change_public(async || {
            let mut listeners = self.listeners.lock().await;
            listeners.stop_tunnel().await;
            let port = self
                .point_public(
                    &mut listeners,
                    address.clone(),
                    self.public_port(input.port),
                )
                .await?;
            let forwarding = input.forwarding.or(kept).unwrap_or_default();
            let public = PublicSettings {
                address: address.to_string(),
                port,
                forwarding,
                tunnel: None,
            };
            self.edit(|setup| Ok(setup.stored.settings.public.replace(public)))
                .await
                .map(drop)
        });
        Ok(changed.await?.expect("it was just set"))
    }

    pub(crate) async fn publish_tunnel(
        &self,
        PublishTunnel { mut tunnel, port }: PublishTunnel,
    ) -> Result<PublicListener, Error> {
        let setup = self.setup();
        let before = setup
            .stored
            .settings
            .public
            .as_ref()
            .and_then(|public| public.tunnel.as_ref());
        let same_kind = before.filter(|before| {
            std::mem::discriminant(&before.tunnel) == std::mem::discriminant(&tunnel)
        });
        if let Some(token @ None) = tunnel.token() {
            *token = same_kind
                .and_then(|before| before.token.as_ref())
                .map(|id| setup.stored.secrets.get(id).into());
        }
        let forwarding = tunnel.client()?.forwarding();
        // ssh connects whatever address was typed, so its being connected says nothing about that address.
        let must_answer = match &tunnel {
            Tunnel::Ssh(ssh) => {
                self.replaces_working_address(&tunnels::address(&ssh.address)?)
                    .await?
            }
            _ => false,
        };
        let changed = self.change_public(async || {
            let port = {
                let mut listeners = self.listeners.lock().await;
                listeners.stop_tunnel().await;
                self.point_public(
                    &mut listeners,
                    tunnels::address(NO_ADDRESS_YET)?,
                    self.public_port(port),
                )
                .await?
            };
            let keeper = self.keep(&*self.listeners.lock().await, tunnel.clone(), port)?;
            let connected = async {
                let address = keeper.connected().await?;
                if must_answer {
                    self.require_answer(&address, port).await?;
                }
                Ok::<_, Error>(address)
            };
            let address = match connected.await {
                Ok(address) => address,
                Err(error) => {
                    keeper.stop().await;
                    return Err(error);
                }
            };
            let mut listeners = self.listeners.lock().await;
            self.follow(listeners.tunnel.insert(keeper));
            self.edit(|setup| {
                let token = tunnel
                    .token()
                    .and_then(Option::take)
                    .filter(|token| !token.trim().is_empty());
                let tunnel = Some(StoredTunnel {
                    token: token.map(|token| setup.stored.secrets.add(token)),
                    tunnel,
                });
                setup.stored.settings.public = Some(PublicSettings {
                    address: address.to_string(),
                    port,
                    forwarding,
                    tunnel,
                });
                Ok(())
            })
            .await?;
            self.point_public(&mut listeners, address, port)
                .await
                .map(drop)
        });
        Ok(changed.await?.expect("it was just set"))
    }

    pub(crate) async fn unpublish_address(&self, _: UnpublishAddress) -> Result<(), Error> {
        let changed = self.change_public(async || {
            self.edit(|setup| Ok(setup.stored.settings.public.take()))
                .await?;
            self.reopen_public().await;
            Ok(())
        });
        changed.await.map(drop)
    }

    pub(crate) async fn tunnel_choices(
        &self,
        _: GetTunnelChoices,
    ) -> Result<Vec<TunnelChoice>, Error> {
        let choices = KINDS.map(async |kind| TunnelChoice {
            kind: kind.name.into(),
            title: kind.title.into(),
            installed: Program::is_installed(kind.program).await,
            how_to_install: kind.how_to_install.into(),
            limits: kind.limits.iter().map(ToString::to_string).collect(),
        });
        Ok(join_all(choices).await)
    }

    pub(crate) async fn tunnel_logs(&self, _: TunnelLogs) -> Result<Vec<LogLine>, Error> {
        Ok(self
            .listeners
            .lock()
            .await
            .tunnel
            .as_ref()
            .map(|keeper| keeper.log.lines())
            .unwrap_or_default())
    }
}
