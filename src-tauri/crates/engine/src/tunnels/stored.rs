//! Between a tunnel as the owner gives it and as it is stored, with its token among the secrets.

use std::mem::discriminant;

use super::{SshTunnel, Tunnel};
use crate::settings::{Secrets, SshSettings, StoredTunnel, TunnelSettings};

impl Tunnel {
    /// The stored tunnel, without its token.
    pub(crate) fn shown(stored: &StoredTunnel) -> Tunnel {
        Tunnel::from_settings(stored.tunnel.clone(), None)
    }

    /// The stored tunnel, with its token.
    pub(crate) fn load(stored: &StoredTunnel, secrets: &Secrets) -> Tunnel {
        let token = stored.token.as_ref().map(|id| secrets.get(id).to_owned());
        Tunnel::from_settings(stored.tunnel.clone(), token)
    }

    /// Adds its token to `secrets`.
    pub(crate) fn store(&self, secrets: &mut Secrets) -> StoredTunnel {
        let token = self.token().filter(|token| !token.trim().is_empty());
        StoredTunnel {
            tunnel: self.settings(),
            token: token.map(|token| secrets.add(token.into())),
        }
    }

    /// Takes the token of `earlier`, if this has none and is of the same kind.
    pub(crate) fn or_token_of(self, earlier: &Tunnel) -> Tunnel {
        if discriminant(&self) != discriminant(earlier) {
            return self;
        }
        let token = self.token().or(earlier.token()).map(String::from);
        Tunnel::from_settings(self.settings(), token)
    }

    fn token(&self) -> Option<&str> {
        match self {
            Tunnel::Cloudflare { token, .. } | Tunnel::Ngrok { token, .. } => token.as_deref(),
            Tunnel::CloudflareQuick | Tunnel::Tailscale | Tunnel::Ssh(_) => None,
        }
    }

    fn settings(&self) -> TunnelSettings {
        match self.clone() {
            Tunnel::CloudflareQuick => TunnelSettings::CloudflareQuick,
            Tunnel::Cloudflare { hostname, .. } => TunnelSettings::Cloudflare {
                hostname,
                token: (),
            },
            Tunnel::Tailscale => TunnelSettings::Tailscale,
            Tunnel::Ngrok { domain, .. } => TunnelSettings::Ngrok { domain, token: () },
            Tunnel::Ssh(ssh) => TunnelSettings::Ssh(SshSettings {
                destination: ssh.destination,
                address: ssh.address,
                remote_port: ssh.remote_port,
                ssh_port: ssh.ssh_port,
                identity_file: ssh.identity_file,
                config_file: ssh.config_file,
                forwarding: ssh.forwarding.into(),
            }),
        }
    }

    fn from_settings(settings: TunnelSettings, token: Option<String>) -> Tunnel {
        match settings {
            TunnelSettings::CloudflareQuick => Tunnel::CloudflareQuick,
            TunnelSettings::Cloudflare { hostname, .. } => Tunnel::Cloudflare { hostname, token },
            TunnelSettings::Tailscale => Tunnel::Tailscale,
            TunnelSettings::Ngrok { domain, .. } => Tunnel::Ngrok { domain, token },
            TunnelSettings::Ssh(ssh) => Tunnel::Ssh(SshTunnel {
                destination: ssh.destination,
                address: ssh.address,
                remote_port: ssh.remote_port,
                ssh_port: ssh.ssh_port,
                identity_file: ssh.identity_file,
                config_file: ssh.config_file,
                forwarding: ssh.forwarding.into(),
            }),
        }
    }
}
