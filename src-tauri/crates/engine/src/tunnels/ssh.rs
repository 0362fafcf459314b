//! `ssh -R` to the owner's own host, where a proxy adds TLS.

use futures_util::future::{BoxFuture, ready};
use tollbar_gateway::{Address, Forwarding};

use super::{Client, Invocation, Observation, SshTunnel, TunnelKind, words};
use crate::error::Error;

pub const KIND: TunnelKind = TunnelKind {
    name: "ssh",
    title: "SSH",
    program: "ssh",
    how_to_install: "Install OpenSSH's client, such as with `sudo apt install openssh-client`.",
    limits: &[
        "It needs a host of your own, with a TLS proxy such as Caddy or nginx in front of the remote port.",
        "It signs in with a key that needs no prompt, to a host that you have connected to before.",
    ],
    advice: "Check that `ssh DESTINATION` works in a terminal with no prompt, and that the remote port is free.",
    is_quick: false,
};

const OPTIONS: [&str; 8] = [
    "BatchMode=yes",
    // Otherwise it stays up with no tunnel when the remote port is taken.
    "ExitOnForwardFailure=yes",
    "ConnectTimeout=15",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=3",
    // A shared connection would keep the tunnel after Tollbar has ended it.
    "ControlPath=none",
    "ForwardAgent=no",
    // Only this level says when the remote port is open.
    "LogLevel=DEBUG1",
];

pub struct Ssh {
    settings: SshTunnel,
    address: Address,
}

impl Ssh {
    pub fn new(settings: &SshTunnel) -> Result<Ssh, Error> {
        let destination = settings
            .destination
            .trim()
            .trim_start_matches("ssh ")
            .trim()
            .to_owned();
        if destination.is_empty()
            || destination.starts_with('-')
            || destination.contains(char::is_whitespace)
        {
            return Err(Error::invalid(
                format!("\"{destination:.80}\" is not an SSH destination."),
                "Write it as user@host.",
            ));
        }
        if settings.remote_port == 0 {
            return Err(Error::invalid(
                "The remote port cannot be 0.",
                "Give the port that the host's proxy passes requests to.",
            ));
        }
        Ok(Ssh {
            address: super::address(&settings.address)?,
            settings: SshTunnel {
                destination,
                ..settings.clone()
            },
        })
    }
}

impl Client for Ssh {
    fn kind(&self) -> &'static TunnelKind {
        &KIND
    }

    fn forwarding(&self) -> Forwarding {
        self.settings.forwarding
    }

    fn invocation(&self, port: u16) -> Invocation {
        let SshTunnel {
            destination,
            remote_port,
            ssh_port,
            identity_file,
            config_file,
            ..
        } = &self.settings;
        let mut args = words([
            "-N",
            "-T",
            "-R",
            &format!("127.0.0.1:{remote_port}:127.0.0.1:{port}"),
        ]);
        args.extend(OPTIONS.iter().flat_map(|option| words(["-o", option])));
        for (flag, value) in [
            ("-p", &ssh_port.map(|port| port.to_string())),
            ("-i", identity_file),
            ("-F", config_file),
        ] {
            args.extend(
                value
                    .iter()
                    .filter(|value| !value.trim().is_empty())
                    .flat_map(|value| words([flag, value.trim()])),
            );
        }
        args.extend(words(["--", destination]));
        Invocation {
            args,
            ..Invocation::default()
        }
    }

    fn observe<'a>(&'a self, printed: &'a [String]) -> BoxFuture<'a, Observation> {
        // The owner's ssh config may have forwards of its own.
        let own = format!(
            "remote forward success for: listen 127.0.0.1:{},",
            self.settings.remote_port
        );
        let is_up = printed.iter().any(|line| line.contains(&own));
        Box::pin(ready(if is_up {
            Observation::Up(self.address.clone())
        } else {
            Observation::Unchanged
        }))
    }
}
