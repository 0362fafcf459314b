//! A process and all its descendants, which end together even if Tollbar is killed.

use std::io;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::Command;

#[cfg(unix)]
pub struct Tree {
    pub root: Box<dyn ChildWrapper>,
    /// Ends the tree once its stdin closes, so dropping a `Tree` ends it too.
    watchdog: tokio::process::Child,
}

#[cfg(unix)]
impl Tree {
    /// The command must make its process the leader of a new group.
    pub async fn spawn(mut command: Command) -> io::Result<Tree> {
        use std::process::Stdio;

        use tokio::io::AsyncWriteExt;

        const MARK: &str = "TOLLBAR_PROCESS_TREE";
        let mark = format!("{:032x}", rand::random::<u128>());
        // The watchdog starts first, so that there is no moment at which the server is unwatched.
        let mut watchdog = Command::new("/bin/sh")
            .args([
                "-c",
                include_str!("watchdog.sh"),
                "watchdog",
                &format!("{MARK}={mark}"),
            ])
            .env_clear()
            .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.env(MARK, mark);
        let root = CommandWrap::from(command).spawn()?;
        if let (Some(lifeline), Some(group)) = (&mut watchdog.stdin, root.id()) {
            lifeline.write_all(format!("{group}\n").as_bytes()).await?;
        }
        Ok(Tree { root, watchdog })
    }

    /// Asks every process to end, and kills those that are left after a second.
    pub async fn end(mut self) {
        // `wait` closes the watchdog's stdin. The root is reaped meanwhile, or it would seem alive.
        let _ = tokio::join!(self.watchdog.wait(), self.root.wait());
    }
}

#[cfg(windows)]
pub struct Tree {
    pub root: Box<dyn ChildWrapper>,
}

#[cfg(windows)]
impl Tree {
    pub async fn spawn(command: Command) -> io::Result<Tree> {
        use process_wrap::tokio::{CreationFlags, JobObject, KillOnDrop};

        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        // With `KillOnDrop`, Windows ends the job when Tollbar's handle to it closes.
        let mut command = CommandWrap::from(command);
        Ok(Tree {
            root: command
                .wrap(CreationFlags(CREATE_NO_WINDOW))
                .wrap(JobObject)
                .wrap(KillOnDrop)
                .spawn()?,
        })
    }

    pub async fn end(mut self) {
        let _ = Box::into_pin(self.root.kill()).await;
    }
}
