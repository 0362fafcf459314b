//! A window's way to the engine. It serves if the folder is free, attaches if it is not, and takes
//! over when the owner goes.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::StreamExt;
use serde_json::Value;
use tokio::sync::{Mutex, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Control;
use crate::api::{Error, Topic};

/// Leaves an owner that is only restarting the time to come back.
const RETRY: Duration = Duration::from_secs(2);

type Current = Option<Result<Control, Error>>;

pub struct WindowControl {
    current: watch::Receiver<Current>,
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
        let stay = Stay { path, port, current: sender, closing: closing.clone(), on_change: Box::new(on_change) };
        WindowControl { current, closing, task: Mutex::new(Some(tokio::spawn(stay.run()))) }
    }

    pub async fn call(&self, command: &str, input: Value) -> Result<Value, Error> {
        let current = self.current.clone().wait_for(Option::is_some).await.ok().and_then(|current| current.clone());
        current.unwrap_or_else(|| Err(super::wire::disconnected()))?.call(command, input).await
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

struct Stay {
    path: Result<PathBuf, Error>,
    port: Option<u16>,
    current: watch::Sender<Current>,
    closing: CancellationToken,
    on_change: Box<dyn Fn(Vec<Topic>) + Send + Sync>,
}

impl Stay {
    async fn run(self) {
        while !self.closing.is_cancelled() {
            let lost = self.connect().await.err();
            // Commands wait for the next owner, unless there is a reason why there is none.
            if self.current.send_replace(lost.clone().map(Err)).and_then(Result::err) != lost {
                (self.on_change)(Topic::ALL.into());
            }
            self.closing.run_until_cancelled(tokio::time::sleep(RETRY)).await;
        }
    }

    /// Returns when the window closes or the owner goes.
    async fn connect(&self) -> Result<(), Error> {
        let path = self.path.clone()?;
        let Some(control) = self.closing.run_until_cancelled(Control::open(&path)).await.transpose()? else {
            return Ok(());
        };
        let mut changes = control.changes().await?;
        let mut serving = if control.is_attached() { None } else { Some(control.clone().serve(self.port).await?) };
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
        self.closing.run_until_cancelled(async { tokio::join!(start_servers, relay) }).await;
        if let Some(serving) = serving {
            serving.stop(std::future::pending()).await;
        }
        Ok(())
    }
}
