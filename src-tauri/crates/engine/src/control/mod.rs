//! The way to a data folder's engine: in this process if the folder is free, else in its owner's.

mod actions;
mod serving;
mod socket;
mod window;
mod wire;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde_json::Value;
use tokio::time::Instant;

use crate::backups::{Restore, Restored};
use crate::changes::Topic;
use crate::commands::{Command, Json};
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::folder::Folder;
use actions::Actions;

pub use serving::Serving;
pub use window::WindowControl;

/// Long enough for another command that owns the folder to start a slow server.
const OWNER_WAIT: Duration = Duration::from_secs(150);

#[derive(Clone)]
pub struct Control(Connection);

#[derive(Clone)]
enum Connection {
    Owner(Arc<Engine>, Actions),
    /// The address of the owner's socket.
    Attached(String),
}

impl Control {
    /// Waits while the folder's owner takes no commands: it is starting, stopping, or a command
    /// itself.
    pub async fn open(path: &Path) -> Result<Control, Error> {
        let deadline = Instant::now() + OWNER_WAIT;
        while Instant::now() < deadline {
            if let Some(folder) = Folder::try_own(path)? {
                socket::forget(path);
                return Ok(Control(Connection::Owner(
                    Engine::open(folder).await?,
                    Actions::default(),
                )));
            }
            if let Some(address) = socket::find(path).await {
                return Ok(Control(Connection::Attached(address)));
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let message = format!(
            "Another Tollbar holds {} and does not answer.",
            path.display()
        );
        Err(Error::new(
            ErrorCode::AlreadyRunning,
            message,
            "Quit it, then try again.",
        ))
    }

    /// It opens nothing of what it replaces, so it also works on a folder that is damaged.
    pub async fn restore(path: &Path, input: Restore) -> Result<Restored, Error> {
        match Folder::try_own(path)? {
            Some(folder) => crate::backups::restore(&folder, input).await,
            None => Err(crate::backups::in_use()),
        }
    }

    /// Whether another process owns the folder, and so is serving.
    pub fn is_attached(&self) -> bool {
        matches!(self.0, Connection::Attached(_))
    }

    pub async fn run<C: Command>(&self, input: C) -> Result<C::Output, Error> {
        Ok(serde_json::from_str(
            self.call(C::NAME, serde_json::to_value(input)?)
                .await?
                .get(),
        )?)
    }

    pub async fn call(&self, command: &str, input: Value) -> Result<Json, Error> {
        match &self.0 {
            Connection::Owner(engine, actions) => actions.dispatch(engine, command, input).await,
            Connection::Attached(address) => wire::call(address, command, input).await,
        }
    }

    /// Starts with every topic, and ends when the owner does.
    pub async fn changes(&self) -> Result<BoxStream<'static, Vec<Topic>>, Error> {
        match &self.0 {
            Connection::Owner(engine, _) => Ok(changes_of(engine)),
            Connection::Attached(address) => wire::subscribe(address).await,
        }
    }

    /// Gives the folder up, if this process owns it.
    pub async fn close(self) {
        if let Connection::Owner(engine, _) = self.0 {
            engine.shut_down(std::future::pending()).await;
        }
    }
}

fn changes_of(engine: &Engine) -> BoxStream<'static, Vec<Topic>> {
    let later = stream::unfold(engine.changes.subscribe(), async |mut changes| {
        Some((changes.next().await?, changes))
    });
    stream::iter([Topic::ALL.to_vec()]).chain(later).boxed()
}
