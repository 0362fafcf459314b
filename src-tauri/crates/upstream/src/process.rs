//! One run of a server: its process tree, with a connection over stdin and stdout.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use tollbar_mcp::MAX_RESULT_BYTES;

use crate::connection::{Connection, Outgoing};
use crate::lines::Lines;
use crate::tree::Tree;
use crate::{Failure, Launch, LaunchError, Log, LogSource};

/// How long a server has to exit by itself, and how long its last output has to arrive.
const GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    pub connection: Arc<Connection>,
    tree: Tree,
    log: Arc<Log>,
    writer: AbortOnDropHandle<io::Result<()>>,
    reader: AbortOnDropHandle<()>,
    stderr_reader: AbortOnDropHandle<()>,
}

impl Process {
    pub async fn spawn(launch: &Launch, log: &Arc<Log>) -> Result<Process, LaunchError> {
        let mut command = launch.command().await?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = command.as_std().get_program().into();
        let mut tree = Tree::spawn(command)
            .await
            .map_err(|error| LaunchError::NotRunnable { program, cause: error.to_string() })?;
        let stdin = tree.root.stdin().take().expect("stdin is piped");
        let stdout = tree.root.stdout().take().expect("stdout is piped");
        let stderr = tree.root.stderr().take().expect("stderr is piped");

        let (connection, outgoing) = Connection::new(log.clone());
        Ok(Process {
            writer: AbortOnDropHandle::new(tokio::spawn(write_messages(stdin, outgoing))),
            reader: AbortOnDropHandle::new(tokio::spawn(read_messages(stdout, connection.clone()))),
            stderr_reader: AbortOnDropHandle::new(tokio::spawn(read_log(stderr, log.clone()))),
            log: log.clone(),
            connection,
            tree,
        })
    }

    /// Resolves once the server has exited or closed its output.
    pub async fn ended(&mut self) {
        tokio::select! {
            _ = self.tree.root.wait() => {}
            () = self.connection.closed() => {}
        }
    }

    /// Ends the whole tree, gently at first, and tells how the server ended.
    pub async fn end(mut self) -> LaunchError {
        // Closing its input is how MCP asks a server to exit.
        self.writer.abort();
        let status = match timeout(GRACE, self.tree.root.wait()).await {
            Ok(Ok(status)) => status.to_string(),
            _ => "it closed its output".into(),
        };
        self.tree.end().await;
        let _ = timeout(GRACE, async { tokio::join!(self.reader, self.stderr_reader) }).await;
        self.connection.close();
        LaunchError::Exited { status, output: self.log.tail() }
    }
}

async fn write_messages(stdin: ChildStdin, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) -> io::Result<()> {
    let mut stdin = BufWriter::with_capacity(64 << 10, stdin);
    while let Some(message) = outgoing.recv().await {
        stdin.write_all(message.text.as_bytes()).await?;
        stdin.write_all(b"\n").await?;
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
    const ENVELOPE_BYTES: usize = 256;
    let mut lines = Lines::new(stdout, MAX_RESULT_BYTES + ENVELOPE_BYTES);
    while let Some(line) = lines.next().await {
        match line.overflow {
            Some(outline) => connection.fail_outlined(&outline, Failure::TooLarge),
            None => connection.receive(&String::from_utf8_lossy(line.bytes)),
        }
    }
    connection.close();
}

async fn read_log(stderr: ChildStderr, log: Arc<Log>) {
    let mut lines = Lines::new(stderr, 16 << 10);
    while let Some(line) = lines.next().await {
        log.write(LogSource::Stderr, &String::from_utf8_lossy(line.bytes));
    }
}
