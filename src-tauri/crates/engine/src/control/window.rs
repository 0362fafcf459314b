//! A window's way to the engine. It serves if the folder is free, attaches if it is not, and takes
//! over when the owner goes.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::StreamExt;
use serde_json::Value;
use tokio::sync::{Mutex, mpsc, oneshot, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Control;
use super::actions::Actions;
use crate::backups::{Restore, Restored};
use crate::changes::Topic;
use crate::commands::{Command, Json};
use crate::error::Error;
use crate::listeners::Ports;

/// Leaves an owner that is only restarting the time to come back.
const RETRY: Duration = Duration::from_secs(2);

struct RestoreRequest {
    restore: Restore,
    reply: oneshot::Sender<Result<Restored, Error>>,
}

/// `None` while the window waits for an owner.
type CurrentControl = Option<Result<Control, Error>>;

pub struct WindowControl {
    current: watch::Receiver<CurrentControl>,
    restores: mpsc::Sender<RestoreRequest>,
    /// For restores only, which outlast the engine that remembers all other actions.
    actions: Actions,
    closing: CancellationToken,
    task: Mutex<Option<JoinHandle<()>>>,
}

impl WindowControl {
    /// Returns at once, so that the window can paint while the ledgers open.
    pub fn start(
        path: Result<PathBuf, Error>,
        port: Option<u16>,
        on_change: impl Fn(Vec<Topic>) + Send + Sync + 'static,
    ) -> WindowControl {
        let (sender, current) = watch::channel(None);
        let closing = CancellationToken::new();
        let connector = Connector {
            path,
            port,
            current: sender,
            closing: closing.clone(),
            on_change: Box::new(on_change),
        };
        let (restores, requests) = mpsc::channel(1);
        WindowControl {
            current,
            restores,
            actions: Actions::default(),
            closing,
            task: Mutex::new(Some(tokio::spawn(connector.run(requests)))),
        }
    }

    pub async fn run<C: Command>(&self, input: C) -> Result<C::Output, Error> {
        Ok(serde_json::from_str(
            self.call(C::NAME, serde_json::to_value(input)?)
                .await?
                .get(),
        )?)
    }

    pub async fn call(&self, command: &str, input: Value) -> Result<Json, Error> {
        if command == Restore::NAME {
            return self
                .actions
                .once(command, input, |input| {
                    request_restore(self.restores.clone(), input)
                })
                .await;
        }
        let current = self
            .current
            .clone()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|current| current.clone());
        current
            .unwrap_or_else(|| Err(super::wire::disconnected()))?
            .call(command, input)
            .await
    }

    /// If this window is serving, finishes the calls in flight and stops every server.
    pub async fn close(&self) {
        self.closing.cancel();
        let mut task = self.task.lock().await;
        if let Some(task) = task.take() {
            let _ = task.await;
        }
    }
}

async fn request_restore(
    restores: mpsc::Sender<RestoreRequest>,
    input: Value,
) -> Result<Json, Error> {
    let restore = serde_json::from_value(input)?;
    let (reply, answer) = oneshot::channel();
    let _ = restores.send(RestoreRequest { restore, reply }).await;
    let restored = answer.await.map_err(|_| super::wire::disconnected())??;
    Ok(serde_json::value::to_raw_value(&restored)?)
}

/// The task that keeps the window connected, and lets go of the folder for a restore.
struct Connector {
    path: Result<PathBuf, Error>,
    port: Option<u16>,
    current: watch::Sender<CurrentControl>,
    closing: CancellationToken,
    on_change: Box<dyn Fn(Vec<Topic>) + Send + Sync>,
}

impl Connector {
    async fn run(self, mut requests: mpsc::Receiver<RestoreRequest>) {
        while !self.closing.is_cancelled() {
            let leaving = self.closing.child_token();
            let mut request = None;
            let take_request = async {
                request = leaving.run_until_cancelled(requests.recv()).await.flatten();
                leaving.cancel();
            };
            tokio::join!(take_request, self.keep_connected(&leaving));
            if let Some(RestoreRequest { restore, reply }) = request {
                let _ = reply
                    .send(async { Control::restore(&self.path.clone()?, restore).await }.await);
            }
        }
    }

    async fn keep_connected(&self, leaving: &CancellationToken) {
        while !leaving.is_cancelled() {
            let lost = self.connect(leaving).await.err();
            // Commands wait for the next owner, unless there is a reason why there is none.
            if self
                .current
                .send_replace(lost.clone().map(Err))
                .and_then(Result::err)
                != lost
            {
                (self.on_change)(Topic::ALL.into());
            }
            leaving.run_until_cancelled(tokio::time::sleep(RETRY)).await;
        }
    }

    /// Returns when the window leaves or the owner goes.
    async fn connect(&self, leaving: &CancellationToken) -> Result<(), Error> {
        let path = self.path.clone()?;
        let Some(control) = leaving
            .run_until_cancelled(Control::open(&path))
            .await
            .transpose()?
        else {
            return Ok(());
        };
        let mut changes = control.changes().await?;
        let mut serving = if control.is_attached() {
            None
        } else {
            Some(
                control
                    .clone()
                    .serve(Ports {
                        local_port: self.port,
                        bind: None,
                    })
                    .await?,
            )
        };
        self.current.send_replace(Some(Ok(control)));

        let start_servers = async {
            if let Some(serving) = &mut serving {
                serving.start_servers().await;
            }
        };
        let relay = async {
            while let Some(topics) = changes.next().await {
                (self.on_change)(topics);
            }
        };
        leaving
            .run_until_cancelled(async { tokio::join!(start_servers, relay) })
            .await;
        if let Some(serving) = serving {
            serving.stop(std::future::pending()).await;
        }
        Ok(())
    }
}
