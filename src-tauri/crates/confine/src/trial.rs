//! Starts a shell in a sandbox, to learn whether this computer can make one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::process::Command;

use crate::plan::Plan;
use crate::{Error, Grants, Invocation, Level, OffLimits, Policy, Start};

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// `prepare` gives the command, and what to await once that has been spawned. On failure, this says
/// why in a few words.
pub async fn run<Preparing, Finishing, Running>(
    level: Level,
    prepare: impl FnOnce(Plan, Start) -> Preparing,
) -> Result<(), String>
where
    Preparing: Future<Output = Result<(Command, Finishing), Error>>,
    Finishing: Future<Output = Result<Running, Error>>,
{
    let trying = async {
        let folder = tempfile::tempdir()?;
        let start = start(folder.path().into());
        let (mut command, finishing) = prepare(Plan::new(&start, level)?, start).await?;
        command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let child = command.spawn()?;
        // The command may hold a launcher's end of its channel, which would hide the launcher's exit.
        drop(command);
        let _running = finishing.await?;
        Ok(child.wait_with_output().await?)
    };
    match tokio::time::timeout(TIME_LIMIT, trying).await {
        Ok(Ok(output)) if output.status.success() => Ok(()),
        Ok(Ok(output)) => {
            let printed = String::from_utf8_lossy(&output.stderr);
            Err(format!("{:.300}", printed.trim()))
        }
        Ok(Err(Error::Setup(cause))) => Err(cause),
        Ok(Err(error)) => Err(error.to_string()),
        Err(_) => Err("a trial process did not end".into()),
    }
}

pub fn start(folder: PathBuf) -> Start {
    Start {
        invocation: Invocation {
            program: "/bin/sh".into(),
            args: vec!["-c".into(), ":".into()],
            env: BTreeMap::new(),
            cwd: folder.clone(),
        },
        policy: Policy {
            grants: Grants::default(),
            off_limits: OffLimits::new(&folder, &folder),
            least: Level::None,
            folder,
        },
        own_folders: Vec::new(),
        buyer_folder: None,
        served_port: None,
        on_refusal: Arc::new(drop),
    }
}
