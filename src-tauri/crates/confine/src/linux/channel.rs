//! The messages between Tollbar and a launcher. They travel on the launcher's stdin, which is a Unix
//! socket, so that the server's secrets are in no process's arguments.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::plan::Plan;

/// With this as its only argument, a Tollbar binary is a launcher and nothing else.
pub const LAUNCHER_FLAG: &str = "--run-confined";
/// Turns WebKit's allocator off in the window's binary. It would start a thread before `main`, and a
/// process with two threads cannot enter a user namespace.
pub const SYSTEM_ALLOCATOR: &str = "Malloc";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Linux passes no more in one message.
const MAX_DESCRIPTORS: usize = 253;

/// Tollbar's first message.
#[derive(Serialize, Deserialize)]
pub struct Order {
    /// A launcher of another version refuses the order.
    pub version: String,
    pub plan: Plan,
    /// `None` for Landlock.
    pub bubblewrap: Option<Bubblewrap>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Bubblewrap {
    pub program: PathBuf,
    /// Inside a container, a sandbox may be refused its own `/proc` and host name.
    pub is_nested: bool,
}

/// What each descriptor in the launcher's answer is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Stdin,
    TcpListener,
    Dns,
    /// Reports each connection to a port at which nothing listens.
    Resets,
}

/// The launcher's answer to the order.
pub type Ready = Result<Vec<Role>, String>;

/// Tollbar's request for a connection to the served port. The answer says whether one is attached.
#[derive(Serialize, Deserialize)]
pub struct Connect;

pub struct Channel(pub UnixStream);

impl Channel {
    /// Sends a length with the descriptors attached, and then that much JSON.
    pub fn send(&self, message: &impl Serialize, descriptors: &[OwnedFd]) -> io::Result<()> {
        let body = serde_json::to_vec(message)?;
        let descriptors: Vec<BorrowedFd> = descriptors.iter().map(AsFd::as_fd).collect();
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !control.push(SendAncillaryMessage::ScmRights(&descriptors)) {
            return Err(io::Error::other("too many different ports are granted"));
        }
        let length = body.len().to_ne_bytes();
        let head = [IoSlice::new(&length)];
        sendmsg(&self.0, &head, &mut control, SendFlags::NOSIGNAL)?;
        (&self.0).write_all(&body)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<(T, Vec<OwnedFd>)> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut length = [0; size_of::<usize>()];
        let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::WAITALL;
        let received = rustix::io::retry_on_intr(|| {
            let mut head = [IoSliceMut::new(&mut length)];
            recvmsg(&self.0, &mut head, &mut control, flags)
        })?;
        if received.bytes < length.len() {
            return Err(io::Error::other("the launcher ended without an answer"));
        }
        let mut descriptors = Vec::new();
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(attached) = message {
                descriptors.extend(attached);
            }
        }
        let mut body = vec![0; usize::from_ne_bytes(length)];
        (&self.0).read_exact(&mut body)?;
        Ok((serde_json::from_slice(&body)?, descriptors))
    }
}
