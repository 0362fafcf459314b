//! What a request is handled with: its listener's address, whom that answers, and what it serves.
//! The socket is in `port.rs`.

use std::sync::Arc;

use arc_swap::ArcSwap;
use axum::http::{HeaderMap, header};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tollbar_ledger::{Digest, ServerId};
use tollbar_limits::{MemoryBudget, RecentSet};
use tollbar_money::Mode;
use tollbar_rails::Rail;
use tollbar_sale::{ClientAddress, Ingress, Sales, Server, SignInHost};
use tollbar_tokens::Link;
use tollbar_tokens::oauth::Site;

use crate::address::{Reach, is_loopback_host, is_loopback_origin};
use crate::auth::header_text;
use crate::pairing::Pairings;
use crate::settings::{GatewaySettings, Seller};

const WEBHOOK_MEMORY_BYTES: usize = 32 << 20;

/// What the local and the public listener have in common.
pub struct Shared {
    pub settings: ArcSwap<GatewaySettings>,
    /// The public listener's, as the settings give it.
    pub sign_in_host: Arc<ArcSwap<SignInHost>>,
    /// Connections, and work that goes on after its request has been answered.
    pub tasks: TaskTracker,
    /// Apart from the memory for calls, so that no caller can keep a payment out.
    pub webhook_memory: MemoryBudget,
    /// So that reloading a payment page does not count as opening another link.
    pub opened_links: RecentSet<Link>,
    pub pairings: Pairings,
}

impl Default for Shared {
    fn default() -> Shared {
        Shared {
            settings: ArcSwap::default(),
            sign_in_host: Arc::default(),
            tasks: TaskTracker::new(),
            webhook_memory: MemoryBudget::new(WEBHOOK_MEMORY_BYTES),
            opened_links: RecentSet::default(),
            pairings: Pairings::default(),
        }
    }
}

pub struct Listener {
    pub sales: Arc<Sales>,
    pub shared: Arc<Shared>,
    pub ingress: Arc<Ingress>,
    pub port: u16,
    /// Cancelled when the listener closes, which ends the streams that would otherwise never end.
    pub closing: CancellationToken,
    /// The sign-ins at the account page that are in no ledger.
    pub unsaved_sign_ins: RecentSet<Digest>,
    /// Those that were signed out, for when no connection is known that could say so.
    pub ended_sign_ins: RecentSet<Digest>,
    reach: Reach,
}

impl Listener {
    pub fn new(sales: Arc<Sales>, shared: Arc<Shared>, reach: Reach, port: u16) -> Listener {
        let origin = match &reach {
            Reach::Local => format!("http://127.0.0.1:{port}"),
            Reach::Public(address) => address.to_string(),
        };
        let is_public = reach != Reach::Local;
        let sign_in_host = match reach {
            Reach::Local => Arc::default(),
            Reach::Public(_) => shared.sign_in_host.clone(),
        };
        Listener {
            sales,
            shared,
            ingress: Arc::new(Ingress {
                origin,
                is_public,
                sign_in_host,
            }),
            port,
            closing: CancellationToken::new(),
            unsaved_sign_ins: RecentSet::default(),
            ended_sign_ins: RecentSet::default(),
            reach,
        }
    }

    /// What links start with. It never comes from a request.
    pub fn origin(&self) -> &str {
        &self.ingress.origin
    }

    pub fn is_public(&self) -> bool {
        self.ingress.is_public
    }

    pub fn own_site(&self) -> Site {
        match self.reach {
            Reach::Local => Site::Local,
            Reach::Public(_) => Site::Public,
        }
    }

    /// Where a request that was admitted has arrived.
    pub fn site(&self, headers: &HeaderMap) -> Site {
        let host = || header_text(headers, header::HOST).unwrap_or_default();
        match &self.reach {
            Reach::Public(address) if !address.has_host(host()) => Site::SecondHost,
            _ => self.own_site(),
        }
    }

    /// Empty for a second host name that is not set.
    pub fn origin_of(&self, site: Site) -> String {
        match (site, &**self.ingress.sign_in_host.load()) {
            (Site::SecondHost, SignInHost::Second(origin)) => origin.clone(),
            (Site::SecondHost, _) => String::new(),
            (Site::Local | Site::Public, _) => self.origin().to_owned(),
        }
    }

    fn is_second_host(&self, host: &str) -> bool {
        let settings = self.shared.settings.load();
        let address = settings.sign_in_address.as_ref();
        address.is_some_and(|address| address.has_host(host))
    }

    /// Whether it is behind a quick tunnel, whose address is temporary and carries no streams.
    pub fn is_quick(&self) -> bool {
        self.is_public() && self.shared.settings.load().has_quick_tunnel
    }

    pub fn now_seconds(&self) -> i64 {
        self.sales.now_ms() / 1000
    }

    /// Turns away web pages that reach a loopback port by DNS rebinding or from another origin.
    pub fn admit(&self, headers: &HeaderMap, path: &str) -> Result<(), &'static str> {
        let host = header_text(headers, header::HOST).unwrap_or_default();
        let origin = header_text(headers, header::ORIGIN);
        let origin_fits = match &self.reach {
            Reach::Local if !is_loopback_host(host) => {
                return Err(
                    "This listener answers only to localhost. A tunnel must point at the public listener.",
                );
            }
            Reach::Public(address) if !address.has_host(host) => {
                if !self.is_second_host(host) {
                    return Err(
                        "The Host header is not the public address. A proxy must pass it on.",
                    );
                }
                if !is_for_apps(path) && path != "/authorize" {
                    return Err("This host name is only for signing in, at /connect/NAME.");
                }
                true
            }
            Reach::Local => origin.is_none_or(is_loopback_origin),
            Reach::Public(_) => {
                origin.is_none_or(|origin| origin == self.origin() || is_for_apps(path))
            }
        };
        if origin_fits {
            Ok(())
        } else {
            Err("Requests from this Origin are not allowed.")
        }
    }

    pub fn client_address(&self, headers: &HeaderMap) -> ClientAddress {
        match self.reach {
            Reach::Local => ClientAddress::ThisComputer,
            Reach::Public(_) => self
                .shared
                .settings
                .load()
                .forwarding
                .client_address(headers),
        }
    }

    pub fn server(&self, name: &str) -> Option<Arc<Server>> {
        let catalog = self.sales.catalog();
        let server = catalog.servers.get(name)?;
        self.ingress.serves(server).then(|| server.clone())
    }

    pub fn server_by_id(&self, id: ServerId, mode: Mode) -> Option<Arc<Server>> {
        let catalog = self.sales.catalog();
        let mut servers = catalog.servers.values();
        let server = servers.find(|server| server.terms.id == id && server.terms.mode == mode)?;
        self.ingress.serves(server).then(|| server.clone())
    }

    pub fn seller(&self) -> Arc<Seller> {
        self.shared.settings.load().seller.clone()
    }

    /// Only the local listener offers the test rail.
    pub fn rails(&self, mode: Mode) -> Vec<Rail> {
        let set_up = &self.sales.payments.rails;
        let mut rails = set_up.providers(mode);
        if mode == Mode::Test && !self.is_public() {
            rails.push(set_up.test().clone());
        }
        rails
    }

    pub fn rail(&self, mode: Mode, name: &str) -> Option<Rail> {
        self.rails(mode)
            .into_iter()
            .find(|rail| rail.kind().name == name)
    }
}

/// Whether a path is one that apps call in order to sign in, or once they have. None of them reads a cookie or
/// gives a stranger anything, so any web page may call them.
fn is_for_apps(path: &str) -> bool {
    let endpoint = match path.strip_prefix("/oauth/") {
        Some(rest) => rest.trim_start_matches(char::is_alphabetic),
        None => path,
    };
    path.starts_with("/connect/")
        || path.starts_with("/.well-known/")
        || matches!(endpoint, "/register" | "/token" | "/revoke")
}
