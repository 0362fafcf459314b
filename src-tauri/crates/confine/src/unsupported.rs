//! Systems on which Tollbar can confine nothing.

use std::io;

use tokio::net::TcpStream;
use tokio::process::{ChildStdin, Command};

use crate::plan::Plan;
use crate::{Error, Level, Start, Support};

const REASON: &str = "Tollbar cannot confine servers on this operating system.";

pub enum Pending {}

pub enum Running {}

pub fn run_launcher_if_asked() {}

pub async fn support() -> Support {
    Support {
        level: Level::None,
        reason: Some(REASON.into()),
    }
}

pub async fn command(_: &Plan, _: &Start) -> Result<(Command, Pending), Error> {
    Err(Error::Unsupported(REASON.into()))
}

impl Pending {
    pub async fn finish(self) -> Result<(Running, Option<ChildStdin>), Error> {
        match self {}
    }
}

impl Running {
    pub fn has_own_network(&self) -> bool {
        match *self {}
    }

    pub async fn connect(&self) -> io::Result<TcpStream> {
        match *self {}
    }
}
