//! The public address: one that the owner has, or one that a tunnel gives.

mod listener;
mod probe;
mod snippets;
pub mod types;

use std::sync::Arc;

use futures_util::future::join_all;
use tokio::sync::{Mutex, MutexGuard};
use tollbar_gateway::{Address, Gateway, Reach};
use tollbar_upstream::{LogLine, Program};

use crate::changes::{Changes, Topic};
use crate::error::{Error, ErrorCode};
use crate::listeners::Listeners;
use crate::rails::Rails;
use crate::servers::Servers;
use crate::settings::{DEFAULT_PUBLIC_PORT, PublicSettings};
use crate::setup::SharedSetup;
use crate::tunnels::{self, TUNNEL_KINDS, Tunnel, TunnelState};
use listener::Public;

pub use probe::{Answer, NO_ANSWER, Redirects, Skew, Unreached, ask, round_trip};
pub use types::*;

/// Holds the port, and answers nobody, until a tunnel has said what its address is.
const NO_ADDRESS_YET: &str = "https://tunnel.invalid";

pub struct Publishing {
    setup: Arc<SharedSetup>,
    gateway: Arc<Gateway>,
    listeners: Arc<Listeners>,
    servers: Arc<Servers>,
    rails: Arc<Rails>,
    changes: Arc<Changes>,
    public: Mutex<Public>,
    /// Held while the address changes, which can take longer than `public` may be locked.
    changing: Mutex<()>,
}

impl Publishing {
    pub fn new(
        setup: Arc<SharedSetup>,
        gateway: Arc<Gateway>,
        listeners: Arc<Listeners>,
        servers: Arc<Servers>,
        rails: Arc<Rails>,
        changes: Arc<Changes>,
    ) -> Publishing {
        Publishing {
            setup,
            gateway,
            listeners,
            servers,
            rails,
            changes,
            public: Mutex::default(),
            changing: Mutex::default(),
        }
    }

    /// While the guard lives, the public address does not change.
    pub async fn lock(&self) -> MutexGuard<'_, ()> {
        self.changing.lock().await
    }

    pub async fn publish_address(
        self: &Arc<Self>,
        input: PublishAddress,
    ) -> Result<PublicListener, Error> {
        let address = tunnels::address(&input.address)?;
        let before = self.setup.current().stored.settings.public.clone();
        // Another address may be another kind of proxy, which lets the old header through from callers.
        let same = before.filter(|before| before.address == address.to_string());
        let kept_forwarding = same.map(|before| before.forwarding.into());
        let forwarding = input.forwarding.or(kept_forwarding).unwrap_or_default();
        if self.replaces_working_address(&address).await? {
            self.try_address(&address, self.public_port(input.port))
                .await?;
        }
        let changed = self.change(async {
            let mut public = self.public.lock().await;
            public.stop_tunnel().await;
            let port = self.public_port(input.port);
            let port = self.listen_at(&mut public, address.clone(), port).await?;
            let settings = PublicSettings {
                address: address.to_string(),
                port,
                forwarding: forwarding.into(),
                tunnel: None,
                sign_in_address: self.sign_in_address(),
            };
            self.save(Some(settings)).await
        });
        Ok(changed.await?.expect("it was just set"))
    }

    pub async fn publish_tunnel(
        self: &Arc<Self>,
        input: PublishTunnel,
    ) -> Result<PublicListener, Error> {
        let setup = self.setup.current();
        let settings = setup.stored.settings.public.as_ref();
        let tunnel = match settings.and_then(|public| public.tunnel.as_ref()) {
            Some(stored) => input
                .tunnel
                .or_token_of(&Tunnel::load(stored, &setup.stored.secrets)),
            None => input.tunnel,
        };
        let forwarding = tunnel.client()?.forwarding();
        // ssh connects whatever address was typed, so its being connected says nothing about that address.
        let must_answer = match &tunnel {
            Tunnel::Ssh(ssh) => {
                self.replaces_working_address(&tunnels::address(&ssh.address)?)
                    .await?
            }
            _ => false,
        };

        let changed = self.change(async {
            let port = self.hold_port(self.public_port(input.port)).await?;
            let supervisor = self.start_tunnel(tunnel.clone(), port)?;
            let connected = async {
                let address = supervisor.connected().await?;
                if must_answer {
                    self.require_answer(&address, port).await?;
                }
                Ok::<_, Error>(address)
            };
            let address = match connected.await {
                Ok(address) => address,
                Err(error) => {
                    supervisor.stop().await;
                    return Err(error);
                }
            };

            let mut public = self.public.lock().await;
            self.follow(public.tunnel.insert(supervisor));
            let sign_in_address = self.sign_in_address();
            let saved = self.setup.edit(|setup| {
                setup.stored.settings.public = Some(PublicSettings {
                    address: address.to_string(),
                    port,
                    forwarding: forwarding.into(),
                    tunnel: Some(tunnel.store(&mut setup.stored.secrets)),
                    sign_in_address,
                });
                Ok(())
            });
            saved.await?;
            self.listen_at(&mut public, address, port).await?;
            Ok(())
        });
        Ok(changed.await?.expect("it was just set"))
    }

    pub async fn unpublish_address(self: &Arc<Self>, _: UnpublishAddress) -> Result<(), Error> {
        let changed = self.change(async {
            self.save(None).await?;
            self.reopen().await;
            Ok(())
        });
        changed.await.map(drop)
    }

    pub async fn publish_sign_in_address(
        &self,
        input: PublishSignInAddress,
    ) -> Result<PublicListener, Error> {
        let _changing = self.lock().await;
        let public = self
            .public_listener()
            .await
            .ok_or_else(|| Error::invalid("There is no public address.", "Set one first."))?;
        let address = input.address.as_deref().map(tunnels::address).transpose()?;
        if let Some(address) = &address {
            self.check_sign_in_address(address, &public).await?;
        }
        let address = address.map(|address| address.to_string());
        let saved = self.setup.edit(|setup| {
            if let Some(settings) = &mut setup.stored.settings.public {
                settings.sign_in_address = address.clone();
            }
            Ok(())
        });
        saved.await?;
        Ok(PublicListener {
            sign_in_address: address,
            ..public
        })
    }

    /// Buyers are sent to it at once, so it must work.
    async fn check_sign_in_address(
        &self,
        address: &Address,
        public: &PublicListener,
    ) -> Result<(), Error> {
        if address.to_string() == public.address {
            return Err(Error::invalid(
                format!("{address} is the public address."),
                "Give another host name, which leads to the same port.",
            ));
        }
        if self.setup.current().stored.settings.has_quick_tunnel() {
            return Err(Error::invalid(
                "A quick tunnel's address is temporary, so it has no sign-in.",
                "Set a lasting public address first.",
            ));
        }
        if !public.listening {
            return Err(Error::invalid(
                format!("The public listener is closed, so {address} cannot be tried."),
                "Start Tollbar first.",
            ));
        }
        let port = public.port;
        self.check_round_trip(address, port).await.map_err(|cause| {
            Error::new(
                ErrorCode::Unreachable,
                cause,
                format!("Point {address} at port {port} of this computer first, keeping the Host header."),
            )
        })
    }

    fn sign_in_address(&self) -> Option<String> {
        let setup = self.setup.current();
        setup
            .stored
            .settings
            .public
            .as_ref()?
            .sign_in_address
            .clone()
    }

    pub async fn tunnel_choices(&self, _: GetTunnelChoices) -> Result<Vec<TunnelChoice>, Error> {
        let choices = TUNNEL_KINDS.map(async |kind| TunnelChoice {
            kind: kind.name.into(),
            title: kind.title.into(),
            installed: Program::is_installed(kind.program).await,
            how_to_install: kind.how_to_install.into(),
            limits: kind.limits.iter().map(ToString::to_string).collect(),
        });
        Ok(join_all(choices).await)
    }

    pub async fn tunnel_logs(&self, _: TunnelLogs) -> Result<Vec<LogLine>, Error> {
        let public = self.public.lock().await;
        Ok(public
            .tunnel
            .as_ref()
            .map(|tunnel| tunnel.log.lines())
            .unwrap_or_default())
    }

    /// Makes one change at a time. If it fails, or nothing is served, the listener and the tunnel
    /// go back to what is saved.
    async fn change(
        self: &Arc<Self>,
        change: impl Future<Output = Result<(), Error>>,
    ) -> Result<Option<PublicListener>, Error> {
        let _changing = self.lock().await;
        let changed = change.await;
        if changed.is_err() || !self.listeners.is_serving() {
            self.reopen().await;
        }
        self.changes.mark(&[Topic::Setup]);
        changed?;
        self.rails.endpoints.follow_public_address().await;
        Ok(self.public_listener().await)
    }

    async fn save(&self, public: Option<PublicSettings>) -> Result<(), Error> {
        let saved = self.setup.edit(|setup| {
            setup.stored.settings.public = public;
            Ok(())
        });
        saved.await
    }

    /// Ends any tunnel, and opens the port for the next one. Returns the port.
    async fn hold_port(&self, port: u16) -> Result<u16, Error> {
        let mut public = self.public.lock().await;
        public.stop_tunnel().await;
        self.listen_at(&mut public, tunnels::address(NO_ADDRESS_YET)?, port)
            .await
    }

    fn public_port(&self, asked: Option<u16>) -> u16 {
        asked
            .or(self
                .setup
                .current()
                .stored
                .settings
                .public
                .as_ref()
                .map(|public| public.port))
            .unwrap_or(DEFAULT_PUBLIC_PORT)
    }

    /// Whether `address` would take the place of another one that buyers can reach now.
    async fn replaces_working_address(&self, address: &Address) -> Result<bool, Error> {
        let public = self.public_listener().await;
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

    /// The error says why `address` does not lead to the public listener.
    async fn check_round_trip(&self, address: &Address, port: u16) -> Result<(), String> {
        if address.is_reserved() {
            return Err(format!(
                "{address} is a reserved name, which no buyer can reach."
            ));
        }
        let answered = round_trip(&self.gateway, address, port).await;
        answered.map(drop).map_err(|unreached| unreached.detail)
    }

    async fn require_answer(&self, address: &Address, port: u16) -> Result<(), Error> {
        let Err(cause) = self.check_round_trip(address, port).await else {
            return Ok(());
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
        let open_port = self
            .public
            .lock()
            .await
            .listener
            .open()
            .map(|listener| listener.port);
        if open_port == Some(port) {
            return self.require_answer(address, port).await;
        }
        let reach = Reach::Public(tunnels::address(NO_ADDRESS_YET)?);
        let trial = self
            .listeners
            .bind(reach, self.listeners.public_interface(), port)
            .await?;
        let answered = self.require_answer(address, trial.port).await;
        trial.close().await;
        answered
    }
}
