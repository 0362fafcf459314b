//! An owner that stays: it listens for buyers, runs the servers, and takes other processes'
//! commands.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use super::{Connection, Control, socket, wire};
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::listeners::Ports;

/// One server that hangs on starting must not hold up the news that the others can be called.
const SERVERS_WAIT: Duration = Duration::from_secs(30);

pub struct Serving {
    engine: Arc<Engine>,
    /// The local listener's URL, or why it is not listening.
    pub url: Result<String, Error>,
    commands: AbortOnDropHandle<()>,
    starting: Option<AbortOnDropHandle<()>>,
    /// Writes the notices about confinement to the log, for an owner who has no window.
    _notices: AbortOnDropHandle<()>,
    _masks: AbortOnDropHandle<()>,
}

impl Control {
    /// Opens the listeners.
    pub async fn serve(self, ports: Ports) -> Result<Serving, Error> {
        let Connection::Owner(engine, actions) = self.0 else {
            let next_step =
                "Use the one that is running, quit it, or give this one its own --data-dir.";
            return Err(Error::new(
                ErrorCode::AlreadyRunning,
                "Tollbar is already running on this data folder.",
                next_step,
            ));
        };
        let socket = match socket::Socket::bind(engine.folder.path()) {
            Ok(socket) => socket,
            Err(error) => {
                engine.shut_down(async {}).await;
                return Err(Error::storage(engine.folder.path(), error));
            }
        };
        let url = engine.serve(ports).await;
        let commands = AbortOnDropHandle::new(tokio::spawn(wire::answer_all(
            socket,
            engine.clone(),
            actions,
        )));
        let notices = engine
            .servers
            .clone()
            .keep_logging_notices(engine.changes.subscribe());
        let masks = engine
            .servers
            .clone()
            .keep_masking_env_files(engine.changes.subscribe());
        Ok(Serving {
            engine,
            url,
            commands,
            starting: None,
            _masks: AbortOnDropHandle::new(tokio::spawn(masks)),
            _notices: AbortOnDropHandle::new(tokio::spawn(notices)),
        })
    }
}

impl Serving {
    /// Starts the enabled servers, and returns once they can be called.
    pub async fn start_servers(&mut self) {
        let engine = self.engine.clone();
        let starting = AbortOnDropHandle::new(tokio::spawn(async move {
            engine.servers.fix_upgraded_levels().await;
            engine.setup.start_servers().await;
            engine.servers.log_notices();
        }));
        let _ = tokio::time::timeout(SERVERS_WAIT, self.starting.insert(starting)).await;
    }

    /// Finishes the calls in flight, unless `hurry` resolves first, and stops every server.
    pub async fn stop(self, hurry: impl Future<Output = ()>) {
        self.commands.abort();
        let _ = self.commands.await;
        drop(self.starting);
        self.engine.shut_down(hurry).await;
    }
}
