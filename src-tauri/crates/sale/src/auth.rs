//! Who is calling, and whether this server answers them.

use std::sync::Arc;

use tollbar_ledger::{Buyer, Key, KeyHash, Ledger, Origin};
use tollbar_money::Mode;
use tollbar_tokens::{BuyerKey, Signer, keys};
use tollbar_upstream::{Isolation, Tenant};

use crate::caller::{Caller, Ingress};
use crate::catalog::Server;
use crate::rate_limit::Party;
use crate::refusal::Refusal;

/// A caller whom the server answers. The default is a stranger with no key.
#[derive(Default)]
pub struct Identity {
    /// `None` for a caller with neither a key nor a session.
    pub key_hash: Option<KeyHash>,
    source: KeySource,
    /// The ledger's record of the key. `None` until it has been issued or paid for.
    record: Option<Key>,
}

#[derive(Default)]
enum KeySource {
    /// The caller sent it, or has none.
    #[default]
    Caller,
    /// The session implies it. The caller has not seen it, unless an offer showed it.
    Session(BuyerKey),
    /// It was made for this very call.
    New(BuyerKey),
}

impl Identity {
    pub fn buyer(&self) -> Option<&Buyer> {
        self.record.as_ref().map(|key| &key.buyer)
    }

    /// A key that was made for this call, and that the caller needs in order to come back.
    pub fn new_key(&self) -> Option<&BuyerKey> {
        match &self.source {
            KeySource::New(key) => Some(key),
            _ => None,
        }
    }

    /// The key, if the caller did not send it.
    pub(crate) fn unsent_key(&self) -> Option<&BuyerKey> {
        match &self.source {
            KeySource::Session(key) | KeySource::New(key) => Some(key),
            KeySource::Caller => None,
        }
    }

    /// The key that a wallet's purchase belongs to. One that the caller did not send counts only
    /// once it has been paid for.
    pub(crate) fn own_key(&self) -> Option<KeyHash> {
        let is_own = self.unsent_key().is_none() || self.buyer().is_some();
        self.key_hash.filter(|_| is_own)
    }

    /// The owner's test buyer is outside every allowance, so that it uses up nobody's and always
    /// meets the price.
    pub(crate) fn is_test_buyer(&self) -> bool {
        self.buyer().is_some_and(|buyer| buyer.is_test_buyer())
    }

    /// `None` for a caller whose allowance and limits are those of its address.
    pub(crate) fn counted_buyer(&self) -> Option<&Buyer> {
        self.buyer().filter(|buyer| !buyer.is_like_a_stranger())
    }

    pub(crate) fn party(&self, caller: &Caller) -> Party<'_> {
        match self.counted_buyer() {
            Some(buyer) => Party::Buyer(caller.mode(), buyer),
            None => Party::Stranger(caller.address),
        }
    }
}

/// The key that a caller goes by, good or not.
enum Presented<'a> {
    Connected(KeyHash),
    Configured(&'a str),
    Typed(&'a str),
    OfSession(BuyerKey),
    None,
}

impl Presented<'_> {
    fn hash(&self) -> Option<KeyHash> {
        match self {
            Presented::Configured(key) | Presented::Typed(key) => Some(KeyHash::of(key)),
            Presented::Connected(hash) => Some(*hash),
            Presented::OfSession(key) => Some(key.hash()),
            Presented::None => None,
        }
    }
}

/// Turns keys and sessions into identities. Throughout, `typed` is a key in the request itself.
pub struct Authenticator {
    signer: Signer,
    ledgers: Arc<[Ledger; 2]>,
}

impl Authenticator {
    pub(crate) fn new(signer: Signer, ledgers: Arc<[Ledger; 2]>) -> Authenticator {
        Authenticator { signer, ledgers }
    }

    pub fn identify(&self, caller: &Caller, typed: Option<&str>) -> Result<Identity, Refusal> {
        let presented = self.presented(caller, typed);
        let key_hash = presented.hash();
        let record = key_hash.and_then(|hash| self.ledger(caller.mode()).key(hash));
        let known = record.as_ref();
        let mut source = KeySource::Caller;
        match presented {
            Presented::Connected(_) => admit(caller, known)?,
            Presented::Configured(key) => self.admit_sent(caller, key, known)?,
            Presented::Typed(key) => {
                let admitted = self.admit_sent(caller, key, known);
                admitted.map_err(|refusal| Refusal::TypedKey(refusal.into()))?;
            }
            Presented::OfSession(_) if known.is_some_and(|key| key.revoked) => {
                return Err(Refusal::SessionKeyRevoked);
            }
            Presented::OfSession(key) => {
                admit(caller, known)?;
                source = KeySource::Session(key);
            }
            Presented::None => admit(caller, None)?,
        }
        Ok(Identity {
            key_hash,
            source,
            record,
        })
    }

    /// For a request that buys nothing. A session outlives its key, because its calls can bring the new one.
    pub fn identify_reader(
        &self,
        caller: &Caller,
        typed: Option<&str>,
    ) -> Result<Identity, Refusal> {
        match self.identify(caller, typed) {
            Err(Refusal::SessionKeyRevoked) => admit(caller, None).map(|()| Identity::default()),
            identified => identified,
        }
    }

    /// A per-buyer server keeps what it is told under a key, so a caller with none gets one.
    pub(crate) fn with_key_if_needed(&self, identity: Identity, caller: &Caller) -> Identity {
        if identity.key_hash.is_some() || !is_per_buyer(caller) {
            return identity;
        }
        let key = BuyerKey::random(&self.signer, caller.mode());
        Identity {
            key_hash: Some(key.hash()),
            source: KeySource::New(key),
            record: None,
        }
    }

    /// The key that a request came with, even if it is refused.
    pub fn presented_key(&self, caller: &Caller, typed: Option<&str>) -> Option<KeyHash> {
        self.presented(caller, typed).hash()
    }

    /// Whose key a request came with, even if it is refused.
    pub fn presented_buyer(&self, caller: &Caller, typed: Option<&str>) -> Option<Buyer> {
        let hash = self.presented_key(caller, typed)?;
        let key = self.ledger(caller.mode()).key(hash)?;
        Some(key.buyer.clone())
    }

    /// Whose process and folder a caller uses, on a per-buyer server. `wallet` is the buyer that a
    /// verified address is, which a caller without a key of its own goes by.
    pub fn tenant(
        &self,
        caller: &Caller,
        identity: &Identity,
        wallet: Option<KeyHash>,
    ) -> Option<Tenant> {
        if !is_per_buyer(caller) {
            return None;
        }
        let mode = caller.mode();
        let hash = identity.own_key().or(wallet).or(identity.key_hash)?;
        let key = self.ledger(mode).key(hash);
        let buyer = match &key {
            Some(key) => key.buyer.public_id.to_string(),
            None => hash.buyer_id(),
        };
        Some(Tenant {
            id: format!("{mode}-{buyer}"),
            is_guest: key.is_none(),
        })
    }

    /// Whether the ledger knows the tenant that [`Authenticator::tenant`] gave this id.
    pub fn is_buyer(&self, tenant: &str) -> bool {
        Mode::ALL.into_iter().any(|mode| {
            let buyer = tenant.strip_prefix(&format!("{mode}-"));
            buyer.is_some_and(|id| self.ledger(mode).buyer_by_public_id(id).is_some())
        })
    }

    /// Whether a server answers a key of this kind. `None` is one that the ledger does not know.
    pub fn check_access(
        ingress: &Ingress,
        server: &Server,
        key: Option<&Key>,
    ) -> Result<(), Refusal> {
        if key.is_some_and(|key| key.buyer.is_test_buyer()) && !ingress.is_public {
            return Ok(());
        }
        let is_issued = key.is_some_and(|key| key.origin == Origin::Owner);
        if !is_issued && !ingress.admits_strangers(server) {
            return Err(Refusal::Unauthorized(
                "This server answers only keys that its owner has issued.",
            ));
        }
        let Some(key) = key else { return Ok(()) };
        let must_name_server = server.terms.private || !key.servers.is_empty();
        if must_name_server && !key.servers.contains(&server.terms.id) {
            return Err(Refusal::Forbidden);
        }
        Ok(())
    }

    /// A connection's key comes first, then the configured one, a typed one, and the session's. Configured text that
    /// is plainly no key gives way to a typed key.
    fn presented<'a>(&self, caller: &'a Caller, typed: Option<&'a str>) -> Presented<'a> {
        if let Some(connection) = caller.connection {
            return Presented::Connected(connection.key);
        }
        match (caller.configured_key.as_deref(), typed, caller.session) {
            (Some(key), None, _) => Presented::Configured(key),
            (Some(key), Some(_), _) if keys::claimed_mode(key).is_some() => {
                Presented::Configured(key)
            }
            (_, Some(key), _) => Presented::Typed(key),
            (None, None, Some(session)) => {
                Presented::OfSession(session.key(&self.signer, caller.mode()))
            }
            (None, None, None) => Presented::None,
        }
    }

    fn admit_sent(&self, caller: &Caller, sent: &str, known: Option<&Key>) -> Result<(), Refusal> {
        // A key that the ledger knows needs no other proof.
        if known.is_some() || keys::is_genuine(&self.signer, caller.mode(), sent) {
            return admit(caller, known);
        }
        let reason = match (keys::claimed_mode(sent), caller.mode()) {
            (Some(Mode::Test), Mode::Live) => {
                "This is a test key, and the server is live. Call without it for a new one."
            }
            (Some(Mode::Live), Mode::Test) => "This is a live key, and the server is in test mode.",
            _ => {
                "This key is not valid here. Send it exactly as it was given, or call without one for a new one."
            }
        };
        Err(Refusal::Unauthorized(reason))
    }

    fn ledger(&self, mode: Mode) -> &Ledger {
        &(*self.ledgers)[mode]
    }
}

fn admit(caller: &Caller, known: Option<&Key>) -> Result<(), Refusal> {
    match known {
        Some(key) if key.revoked => Err(Refusal::Unauthorized("This key has been revoked.")),
        Some(key) if key.buyer.is_blocked() => Err(Refusal::Blocked),
        _ => Authenticator::check_access(&caller.ingress, &caller.server, known),
    }
}

fn is_per_buyer(caller: &Caller) -> bool {
    caller.server.upstream.isolation() == Isolation::PerBuyer
}
