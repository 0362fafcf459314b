//! Tailscale Funnel. It lasts as long as its command runs, and the Tailscale service reconnects by
//! itself.

use futures_util::future::{BoxFuture, ready};
use tollbar_gateway::Forwarding;

use super::{Client, Invocation, Observation, TunnelKind, words};

pub const KIND: TunnelKind = TunnelKind {
    name: "tailscale",
    title: "Tailscale Funnel",
    program: "tailscale",
    how_to_install: "Install Tailscale from tailscale.com/download, sign in, and put its `tailscale` command on your PATH.",
    limits: &[
        "It gives this computer a fixed ts.net name, which a move to another computer does not keep.",
        "Funnel has to be approved once in the browser, and its bandwidth is capped.",
    ],
    advice: "If it shows a link, open it to approve Funnel. On Linux, run `sudo tailscale set --operator=$USER` once.",
    is_quick: false,
};

pub struct Funnel;

impl Client for Funnel {
    fn kind(&self) -> &'static TunnelKind {
        &KIND
    }

    fn forwarding(&self) -> Forwarding {
        Forwarding::ForwardedFor
    }

    fn invocation(&self, port: u16) -> Invocation {
        // Without it, the macOS app takes a start from outside a terminal for a click on its icon.
        let as_a_command = [("TAILSCALE_BE_CLI".into(), "1".into())];
        Invocation {
            args: words(["funnel", &port.to_string()]),
            secrets: as_a_command.into(),
        }
    }

    fn observe<'a>(&'a self, printed: &'a [String]) -> BoxFuture<'a, Observation> {
        let mut urls = printed
            .iter()
            .map(|line| line.trim().trim_end_matches('/'))
            .filter(|line| line.starts_with("https://"));
        Box::pin(ready(
            urls.find(|url| url.ends_with(".ts.net"))
                .and_then(|url| url.parse().ok())
                .map_or(Observation::Unchanged, Observation::Up),
        ))
    }
}
