//! Commands about tunnels.

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::TunnelKind;
use crate::output::{full_path, note};

fn tunnel(kind: TunnelKind, token: Option<String>) -> Result<Tunnel, Error> {
    Ok(match kind {
        TunnelKind::CloudflareQuick => Tunnel::CloudflareQuick,
        TunnelKind::Cloudflare { hostname } => Tunnel::Cloudflare { hostname, token },
        TunnelKind::Tailscale => Tunnel::Tailscale,
        TunnelKind::Ngrok { domain, .. } => Tunnel::Ngrok { domain, token },
        TunnelKind::Ssh {
            destination,
            address,
            remote_port,
            ssh_port,
            identity,
            ssh_config,
            forwarding,
        } => {
            let [identity_file, config_file] =
                [identity, ssh_config].map(|path| path.as_deref().map(full_path).transpose());
            let identity_file = identity_file?;
            let config_file = config_file?;
            let forwarding = forwarding.unwrap_or_default();
            Tunnel::Ssh(SshTunnel {
                destination,
                address,
                remote_port,
                ssh_port,
                identity_file,
                config_file,
                forwarding,
            })
        }
    })
}

fn describe(choice: &TunnelChoice) -> String {
    let installed = if choice.installed {
        "installed".into()
    } else {
        format!("not installed. {}", choice.how_to_install)
    };
    format!(
        "{} ({}): {installed}\n  {}",
        choice.title,
        choice.kind.replace('_', "-"),
        choice.limits.join("\n  ")
    )
}

impl Cli {
    /// With no kind, it lists the choices.
    pub async fn tunnel(
        &self,
        kind: Option<TunnelKind>,
        port: Option<u16>,
        token: Option<String>,
    ) -> Result<(), Error> {
        let choices = self.control.run(GetTunnelChoices {}).await?;
        let Some(tunnel) = kind.map(|kind| tunnel(kind, token)).transpose()? else {
            self.out.show(&choices, |choices| {
                choices
                    .iter()
                    .map(describe)
                    .collect::<Vec<_>>()
                    .join("\n\n")
            });
            return Ok(());
        };
        let kind = serde_json::to_value(&tunnel)?["kind"].take();
        let public = self.control.run(PublishTunnel { tunnel, port }).await?;
        let servers = self.control.run(ServerList {}).await?;
        let published: Vec<&str> = servers
            .iter()
            .filter(|server| server.published)
            .map(|server| &*server.name)
            .collect();
        let carried = match &published[..] {
            [] => "Nothing is public until you run `tollbar publish server`.".into(),
            names => format!("Published there: {}.", names.join(", ")),
        };
        self.out.show(&public, |public| {
            format!("The tunnel connected at {}. {carried}", public.address)
        });
        choices
            .iter()
            .filter(|choice| choice.kind == kind)
            .flat_map(|choice| &choice.limits)
            .for_each(note);
        self.note_about(&public);
        Ok(())
    }
}
