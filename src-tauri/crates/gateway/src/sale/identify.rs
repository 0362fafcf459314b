//! Who is calling, and whether this server answers them.

use std::sync::Arc;

use tollbar_ledger::{Buyer, Key, KeyHash, Origin};
use tollbar_money::Mode;
use tollbar_tokens::keys::{self, BuyerKey};
use tollbar_upstream::{Isolation, Tenant};

use super::Refusal;
use crate::limits::Visitor;
use crate::mcp::Visit;
use crate::site::Site;
use crate::{Gateway, Server};

pub struct Caller {
    /// `None` for a caller with neither a key nor a session.
    pub hash: Option<KeyHash>,
    /// The session's key, which the caller has not seen unless an offer showed it.
    pub implied_key: Option<BuyerKey>,
    /// The caller has no session either, and the key was made for this very call.
    pub is_introduced: bool,
    /// `None` until the key has been paid for.
    key: Option<Arc<Key>>,
}

impl Caller {
    pub fn buyer(&self) -> Option<&Arc<Buyer>> {
        self.key.as_ref().map(|key| &key.buyer)
    }

    /// The owner's test buyer is outside every allowance, so that it uses up nobody's and always meets the price.
    pub fn is_test_buyer(&self) -> bool {
        self.buyer().is_some_and(|buyer| buyer.is_test_buyer())
    }

    pub fn visitor(&self, visit: &Visit) -> Visitor<'_> {
        self.buyer()
            .map_or(Visitor::Stranger(visit.address), |buyer| {
                Visitor::Buyer(visit.server.terms.mode, buyer)
            })
    }

    /// A per-buyer server keeps what it is told under a key, so a caller with none gets one.
    pub fn with_a_key_if_needed(self, visit: &Visit) -> Caller {
        if self.hash.is_some() || visit.server.upstream.isolation() != Isolation::PerBuyer {
            return self;
        }
        let key = visit.site.gateway.mint_key(visit.server.terms.mode);
        Caller {
            hash: Some(key.hash()),
            implied_key: Some(key),
            is_introduced: true,
            key: None,
        }
    }

    /// Whose process and folder this caller uses, on a per-buyer server. `wallet` is the buyer that a
    /// verified address is, which a caller without a key of its own goes by.
    pub fn tenant(&self, visit: &Visit, wallet: Option<KeyHash>) -> Option<Tenant> {
        let mode = visit.server.terms.mode;
        let hash = self
            .own_key()
            .or(wallet)
            .or(self.hash)
            .filter(|_| visit.server.upstream.isolation() == Isolation::PerBuyer)?;
        let key = visit.site.gateway.ledger(mode).key(hash);
        let buyer = key
            .as_ref()
            .map_or_else(|| hash.buyer_id(), |key| key.buyer.id.clone());
        Some(Tenant {
            id: format!("{mode}-{buyer}"),
            is_guest: key.is_none(),
        })
    }
}

/// The key that a caller goes by, good or not.
enum Presented<'a> {
    InHeader(&'a str),
    /// In the request's body.
    Typed(&'a str),
    OfSession(BuyerKey),
    None,
}

impl<'a> Presented<'a> {
    /// The key comes from a header, else from the request itself, else from the session.
    fn find(visit: &'a Visit, typed: Option<&'a str>) -> Presented<'a> {
        match (visit.header_key.as_deref(), typed, visit.session) {
            (Some(sent), None, _) => Presented::InHeader(sent),
            (Some(sent), Some(_), _) if keys::claimed_mode(sent).is_some() => {
                Presented::InHeader(sent)
            }
            (_, Some(typed), _) => Presented::Typed(typed),
            (None, None, Some(session)) => Presented::OfSession(
                session.key(&visit.site.gateway.signer, visit.server.terms.mode),
            ),
            (None, None, None) => Presented::None,
        }
    }

    fn hash(&self) -> Option<KeyHash> {
        match self {
            Presented::InHeader(sent) | Presented::Typed(sent) => Some(KeyHash::of(sent)),
            Presented::OfSession(key) => Some(key.hash()),
            Presented::None => None,
        }
    }
}

/// `payment_key` is the key in the request's body.
pub fn identify(visit: &Visit, payment_key: Option<&str>) -> Result<Caller, Refusal> {
    let presented = Presented::find(visit, payment_key);
    let hash = presented.hash();
    let key = hash.and_then(|hash| visit.site.gateway.ledger(visit.server.terms.mode).key(hash));
    let mut caller = Caller {
        hash,
        implied_key: None,
        is_introduced: false,
        key,
    };
    let key = caller.key.as_deref();
    match presented {
        Presented::InHeader(sent) => admit_sent(visit, sent, key)?,
        Presented::Typed(sent) => {
            admit_sent(visit, sent, key).map_err(|refusal| Refusal::TypedKey(refusal.into()))?
        }
        Presented::OfSession(_) if key.is_some_and(|key| key.revoked) => {
            return Err(Refusal::SessionKeyRevoked);
        }
        Presented::OfSession(implied) => {
            admit(visit, key)?;
            caller.implied_key = Some(implied);
        }
        Presented::None => admit(visit, None)?,
    }
    Ok(caller)
}

/// For a request that buys nothing. A session outlives its key, because its calls can bring the new one.
pub fn identify_reader(visit: &Visit, payment_key: Option<&str>) -> Result<Caller, Refusal> {
    match identify(visit, payment_key) {
        Err(Refusal::SessionKeyRevoked) => {
            admit(visit, None)?;
            Ok(Caller {
                hash: None,
                implied_key: None,
                is_introduced: false,
                key: None,
            })
        }
        caller => caller,
    }
}

/// Whose key a request came with, even if that key is refused.
pub fn claimed_buyer(visit: &Visit, payment_key: Option<&str>) -> Option<Arc<Buyer>> {
    let hash = Presented::find(visit, payment_key).hash()?;
    Some(
        visit
            .site
            .gateway
            .ledger(visit.server.terms.mode)
            .key(hash)?
            .buyer
            .clone(),
    )
}

fn admit_sent(visit: &Visit, sent: &str, key: Option<&Key>) -> Result<(), Refusal> {
    let mode = visit.server.terms.mode;
    // A key that the ledger knows needs no other proof.
    if key.is_some() || keys::is_genuine(&visit.site.gateway.signer, mode, sent) {
        return admit(visit, key);
    }
    Err(Refusal::Unauthorized(
        match (keys::claimed_mode(sent), mode) {
            (Some(Mode::Test), Mode::Live) => {
                "This is a test key, and the server is live. Call without it for a new one."
            }
            (Some(Mode::Live), Mode::Test) => "This is a live key, and the server is in test mode.",
            _ => {
                "This key is not valid here. Send it exactly as it was given, or call without one for a new one."
            }
        },
    ))
}

fn admit(visit: &Visit, key: Option<&Key>) -> Result<(), Refusal> {
    match key {
        Some(Key { revoked: true, .. }) => Err(Refusal::Unauthorized("This key has been revoked.")),
        Some(key) if key.buyer.terms().blocked => Err(Refusal::Blocked),
        known => visit.site.admit_key(&visit.server, known),
    }
}

impl Site {
    /// Whether this server answers a key of this kind. `None` is one that the ledger does not know.
    pub fn admit_key(&self, server: &Server, key: Option<&Key>) -> Result<(), Refusal> {
        match key {
            Some(key) if key.buyer.is_test_buyer() && !self.is_public() => Ok(()),
            None
            | Some(Key {
                origin: Origin::Checkout | Origin::Wallet,
                ..
            }) if !self.admits_strangers(server) => Err(Refusal::Unauthorized(
                "This server answers only keys that its owner has issued.",
            )),
            Some(Key { servers, .. })
                if (server.terms.private || !servers.is_empty())
                    && !servers.contains(&server.terms.id) =>
            {
                Err(Refusal::Forbidden)
            }
            _ => Ok(()),
        }
    }
}

impl Gateway {
    /// Whether the ledger knows the tenant that [`Caller::tenant`] gave this id.
    pub fn is_buyer(&self, tenant: &str) -> bool {
        Mode::ALL.into_iter().any(|mode| {
            tenant
                .strip_prefix(&format!("{mode}-"))
                .is_some_and(|id| self.ledger(mode).buyer(id).is_some())
        })
    }
}
