//! The two listeners.

use std::io::ErrorKind;

use tollbar_gateway::{Address, Listener, Reach};

use crate::Engine;
use crate::api::*;
use crate::settings::{DEFAULT_PUBLIC_PORT, PublicSettings};

/// Each is `None` until it has been tried.
#[derive(Default)]
pub struct Listeners {
    local: Option<Result<Listener, Error>>,
    /// The port that was asked for this start only.
    asked_port: Option<u16>,
    public: Option<Result<Listener, Error>>,
}

fn open(slot: &Option<Result<Listener, Error>>) -> Option<&Listener> {
    slot.as_ref()?.as_ref().ok()
}

fn problem(slot: &Option<Result<Listener, Error>>) -> Option<Error> {
    slot.as_ref()?.as_ref().err().cloned()
}

fn address(typed: &str) -> Result<Address, Error> {
    typed.parse().map_err(|error| {
        Error::invalid(error, "Type the address that buyers will use, such as https://mcp.example.com.")
    })
}

impl Engine {
    pub(crate) async fn bind(&self, reach: Reach, port: u16) -> Result<Listener, Error> {
        Listener::bind(self.gateway.clone(), reach, port).await.map_err(|error| {
            let next_step = "Choose another port, with --port on the command line or under Settings in the window.";
            match error.kind() {
                ErrorKind::AddrInUse => Error::new(
                    ErrorCode::PortTaken,
                    format!("Port {port} is already in use by another program."),
                    next_step,
                ),
                _ => Error::invalid(format!("Port {port} cannot be opened: {error}."), next_step),
            }
        })
    }

    /// Opens the listeners as saved. `port` stands in for the local one's until Tollbar stops.
    pub(crate) async fn listen(&self, port: Option<u16>) -> Result<String, Error> {
        let (mut listeners, setup) = (self.listeners.lock().await, self.setup());
        let settings = &setup.stored.settings;
        if let Some(public) = &settings.public {
            let bound = self.bind_public(public).await;
            listeners.public =
                Some(bound.inspect_err(|error| tracing::warn!("The public listener is closed. {error}")));
        }
        listeners.asked_port = port;
        let local = listeners.local.insert(self.bind(Reach::Local, port.unwrap_or(settings.local_port)).await);
        local.as_ref().map(|local| local.origin.clone()).map_err(Error::clone)
    }

    async fn bind_public(&self, public: &PublicSettings) -> Result<Listener, Error> {
        self.bind(Reach::Public(address(&public.address)?), public.port).await
    }

    pub(crate) async fn status(&self, _: GetStatus) -> Result<Status, Error> {
        let (listeners, setup) = (self.listeners.lock().await, self.setup());
        let settings = &setup.stored.settings;
        let port =
            open(&listeners.local).map_or(listeners.asked_port.unwrap_or(settings.local_port), |local| local.port);
        let sample = |sample: &tollbar_samples::Sample| SampleView {
            name: sample.name.into(),
            description: sample.description.into(),
        };
        Ok(Status {
            version: env!("CARGO_PKG_VERSION").into(),
            data_dir: self.folder.path().display().to_string(),
            local: LocalListener {
                port,
                url: format!("http://127.0.0.1:{port}"),
                listening: open(&listeners.local).is_some(),
                problem: problem(&listeners.local),
            },
            public: settings.public.clone().map(|PublicSettings { address, port, forwarding }| PublicListener {
                forwarding,
                address,
                port,
                listening: open(&listeners.public).is_some(),
                problem: problem(&listeners.public),
            }),
            samples: tollbar_samples::SAMPLES.iter().map(sample).collect(),
        })
    }

    pub(crate) async fn port_set(&self, PortSet { port }: PortSet) -> Result<Status, Error> {
        let mut listeners = self.listeners.lock().await;
        let moved = match open(&listeners.local) {
            Some(local) if local.port == port => None,
            _ => Some(self.bind(Reach::Local, port).await?),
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

    pub(crate) async fn publish_address(&self, input: PublishAddress) -> Result<PublicListener, Error> {
        let mut listeners = self.listeners.lock().await;
        let before = self.setup().stored.settings.public.clone();
        let port = input.port.or(before.as_ref().map(|public| public.port)).unwrap_or(DEFAULT_PUBLIC_PORT);
        let address = address(&input.address)?.to_string();
        // Another address may be another kind of tunnel, which lets the old header through from callers.
        let kept = before.as_ref().filter(|before| before.address == address).map(|before| before.forwarding);
        let mut public = PublicSettings { address, port, forwarding: input.forwarding.or(kept).unwrap_or_default() };

        // A new address on the same port needs the old listener out of the way first.
        let in_the_way = listeners.public.take_if(|slot| slot.as_ref().is_ok_and(|old| old.port == port));
        let displaced = in_the_way.is_some();
        if let Some(Ok(old)) = in_the_way {
            old.close().await;
        }
        let moved = async {
            let listener = self.bind_public(&public).await?;
            public.port = listener.port;
            match self.edit(|setup| Ok(setup.stored.settings.public.replace(public.clone()))).await {
                Ok(_) => Ok(listener),
                Err(error) => {
                    listener.close().await;
                    Err(error)
                }
            }
        };
        match (moved.await, before) {
            (Ok(listener), _) => listeners.public = self.is_serving().then_some(Ok(listener)),
            (Err(error), Some(before)) if displaced => {
                listeners.public = Some(self.bind_public(&before).await);
                return Err(error);
            }
            (Err(error), _) => return Err(error),
        }
        drop(listeners);
        self.point_stripe_at_public_address().await;
        Ok(PublicListener {
            address: public.address,
            port: public.port,
            forwarding: public.forwarding,
            listening: self.is_serving(),
            problem: None,
        })
    }

    pub(crate) async fn unpublish_address(&self, _: UnpublishAddress) -> Result<(), Error> {
        let mut listeners = self.listeners.lock().await;
        self.edit(|setup| Ok(setup.stored.settings.public.take())).await?;
        if let Some(Ok(public)) = listeners.public.take() {
            public.close().await;
        }
        drop(listeners);
        self.point_stripe_at_public_address().await;
        Ok(())
    }
}
