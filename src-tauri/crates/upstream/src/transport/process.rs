//! One run of a server's command: its process tree, its log, and its messages if it speaks on stdio.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWriteExt, BufWriter};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use tollbar_confine::{Level, Sandbox};

use super::lines::{Lines, text};
use super::tree::Tree;
use super::{MAX_MESSAGE_BYTES, launch};
use crate::confinement::Confined;
use crate::connection::{Connection, Outgoing};
use crate::{Failure, Launch, LaunchError, Log, LogSource};

/// How long a server has to exit by itself, and how long its last output has to arrive.
const GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    tree: Tree,
    pub sandbox: Option<Arc<Sandbox>>,
    /// Open until the process is ended, since some servers exit when it closes.
    stdin: Option<ChildStdin>,
    log: Arc<Log>,
    writer: Option<AbortOnDropHandle<io::Result<()>>>,
    readers: Vec<AbortOnDropHandle<()>>,
}

impl Process {
    pub async fn spawn(
        launch: &Launch,
        confined: Option<&Confined>,
        log: &Arc<Log>,
    ) -> Result<Process, LaunchError> {
        let invocation = launch.resolve().await?;
        let prepared = match confined {
            Some(confined) => tollbar_confine::prepare(confined.start(invocation.clone())).await?,
            None => None,
        };
        let (mut command, starting) = match prepared {
            Some((command, starting)) => (command, Some(starting)),
            None => (launch::unconfined(&invocation), None),
        };
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let spawned = Tree::spawn(command).await;
        let mut tree = spawned.map_err(|error| LaunchError::NotRunnable {
            program: invocation.program,
            cause: error.to_string(),
        })?;
        let mut stdin = tree.root.stdin().take();
        let mut sandbox = None;
        if let Some(starting) = starting {
            let (started, own_stdin) = starting.finish().await?;
            stdin = own_stdin.or(stdin);
            sandbox = Some(Arc::new(started));
        }
        if let Some(confined) = confined {
            let level = sandbox.as_ref().map(|sandbox| sandbox.level());
            confined.server.set_level(level.unwrap_or(Level::None));
        }
        let stderr = tree.root.stderr().take().expect("stderr is piped");
        let readers = vec![AbortOnDropHandle::new(tokio::spawn(read_log(
            stderr,
            LogSource::Stderr,
            log.clone(),
        )))];
        Ok(Process {
            tree,
            sandbox,
            stdin,
            log: log.clone(),
            writer: None,
            readers,
        })
    }

    /// Its sandbox, if a port that it listens on can be reached only through that.
    pub fn sandbox_with_network(&self) -> Option<Arc<Sandbox>> {
        self.sandbox.clone().filter(|it| it.has_own_network())
    }

    pub fn speak_on_stdio(
        &mut self,
        connection: Arc<Connection>,
        outgoing: mpsc::UnboundedReceiver<Outgoing>,
    ) {
        if let (Some(stdin), Some(stdout)) = (self.stdin.take(), self.tree.root.stdout().take()) {
            self.writer = Some(AbortOnDropHandle::new(tokio::spawn(write_messages(
                stdin,
                connection.clone(),
                outgoing,
            ))));
            self.readers
                .push(AbortOnDropHandle::new(tokio::spawn(read_messages(
                    stdout, connection,
                ))));
        }
    }

    /// For a server that speaks on a port.
    pub fn log_stdout(&mut self) {
        if let Some(stdout) = self.tree.root.stdout().take() {
            self.readers
                .push(AbortOnDropHandle::new(tokio::spawn(read_log(
                    stdout,
                    LogSource::Stdout,
                    self.log.clone(),
                ))));
        }
    }

    pub async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.tree.root.wait().await
    }

    /// Ends the whole tree, gently at first, and tells how the server ended.
    pub async fn end(mut self) -> LaunchError {
        // Closing its input is how MCP asks a server to exit.
        drop(self.writer);
        drop(self.stdin);
        let status = match timeout(GRACE, self.tree.root.wait()).await {
            Ok(Ok(status)) => status.to_string(),
            _ => "it closed its connection".into(),
        };
        self.tree.end().await;
        let _ = timeout(GRACE, futures_util::future::join_all(self.readers)).await;
        LaunchError::Exited {
            status,
            output: self.log.tail(),
        }
    }
}

async fn write_messages(
    stdin: ChildStdin,
    connection: Arc<Connection>,
    mut outgoing: mpsc::UnboundedReceiver<Outgoing>,
) -> io::Result<()> {
    let mut stdin = BufWriter::with_capacity(64 << 10, stdin);
    while let Some(message) = outgoing.recv().await {
        if connection.is_still_wanted(&message) {
            stdin.write_all(message.text.as_bytes()).await?;
            stdin.write_all(b"\n").await?;
        }
        if outgoing.is_empty() {
            // Calls that are about to be sent get to share this write.
            tokio::task::yield_now().await;
        }
        if outgoing.is_empty() {
            stdin.flush().await?;
        }
    }
    Ok(())
}

async fn read_messages(stdout: ChildStdout, connection: Arc<Connection>) {
    let mut lines = Lines::new(stdout, MAX_MESSAGE_BYTES);
    while let Some(line) = lines.next().await {
        match line.overflow {
            Some(outline) => connection.fail_outlined(&outline, Failure::TooLarge),
            None => connection.receive(&text(line.bytes), None),
        }
    }
    connection.close();
}

async fn read_log(output: impl AsyncRead + Unpin, source: LogSource, log: Arc<Log>) {
    let mut lines = Lines::new(output, 16 << 10);
    while let Some(line) = lines.next().await {
        log.write(source, &text(line.bytes));
    }
}
