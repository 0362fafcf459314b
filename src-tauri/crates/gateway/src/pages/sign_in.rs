//! The keys that a browser is signed in with. A cookie counts only while its sign-in is on record, so
//! signing out ends every copy of it.
//!
//! A buyer's sign-ins are in the ledger, and outlast a restart. Those of a key that nobody has paid for
//! are in memory until it is paid for, so that strangers write nothing to disk. If it began at the
//! consent page, its connection stands in for it until then, and so it outlasts a restart too.

use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use tollbar_ledger::{ConnectionId, DAY_MS, Digest, Error, KeyHash};
use tollbar_money::Mode;
use tollbar_tokens::{Token, keys};

use super::cookies::{Cookie, SetCookie};
use crate::listener::Listener;

const SIGNED_IN_DAYS: i64 = 1;
/// Browsers keep no cookie for longer.
pub const REMEMBERED_DAYS: i64 = 400;
const MAX_ACCOUNTS: usize = 8;

/// A key that someone has shown that they hold.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Account {
    pub mode: Mode,
    pub key: KeyHash,
    expires_at_ms: i64,
    /// One that this browser allowed while nobody had paid for the key.
    voucher: Option<ConnectionId>,
}

impl Account {
    pub fn new(listener: &Listener, mode: Mode, key: KeyHash) -> Account {
        Account {
            mode,
            key,
            expires_at_ms: listener.sales.now_ms() + SIGNED_IN_DAYS * DAY_MS,
            voucher: None,
        }
    }

    /// For someone who has connected an app, and may have no other way back to its account.
    pub fn remembered(self, listener: &Listener, connection: ConnectionId) -> Account {
        let is_unpaid = listener.sales.ledger(self.mode).key(self.key).is_none();
        Account {
            voucher: is_unpaid.then_some(connection),
            expires_at_ms: listener.sales.now_ms() + REMEMBERED_DAYS * DAY_MS,
            ..self
        }
    }

    /// `None` unless the key is genuine and still works.
    pub async fn of_key(listener: &Listener, typed: &str) -> Option<Account> {
        let key = keys::tidy(typed);
        let mode = keys::claimed_mode(key)?;
        if !keys::is_genuine(&listener.sales.signer, mode, key) {
            return None;
        }
        listener.sales.successors.reinstate(key).await;
        let account = Account::new(listener, mode, KeyHash::of(key));
        account.is_open(listener).then_some(account)
    }

    fn is_vouched_for(&self, listener: &Listener) -> bool {
        let ledger = listener.sales.ledger(self.mode);
        let Some(id) = self.voucher else {
            return false;
        };
        // After a restart, an unpaid key's connections are unknown until their apps call again.
        let is_awaited = ledger.key(self.key).is_none()
            && ledger.connections(self.key).is_empty()
            && !ledger.has_connection_ended(self.key, id);
        is_awaited || ledger.vouches_for_browser(self.key, id)
    }

    pub fn is_open(&self, listener: &Listener) -> bool {
        let is_revoked = listener.sales.ledger(self.mode).is_revoked(self.key);
        !is_revoked && self.expires_at_ms > listener.sales.now_ms()
    }
}

/// A cookie that stands for keys, so that no key is in a URL or a cookie. It keeps the earlier ones,
/// which other tabs may still show.
#[derive(Serialize, Deserialize)]
pub struct SignIn {
    nonce: [u8; 16],
    /// The latest first.
    accounts: Vec<Account>,
}

impl Token for SignIn {
    const PURPOSE: &'static str = "account";
}

impl SignIn {
    /// Signs a browser in. A sign-in that it has already gains the account and keeps its record, so the old cookie
    /// still works if this answer is lost, and signing out ends both.
    pub async fn begin(listener: &Listener, request: &HeaderMap, account: Account) -> SetCookie {
        // A ledger that cannot be written must not keep a buyer from a key that was just handed over.
        let earlier = SignIn::of_request(listener, request).await.ok().flatten();
        let earlier = earlier.filter(|earlier| !earlier.accounts.is_empty());
        let mut sign_in = earlier.unwrap_or_else(|| SignIn {
            nonce: rand::random(),
            accounts: Vec::new(),
        });
        sign_in.add(account);
        if !sign_in.save(listener).await {
            listener.unsaved_sign_ins.insert(sign_in.id(listener));
        }
        sign_in.as_cookie(listener)
    }

    /// Takes one key out of the request's cookie.
    pub async fn leave(
        listener: &Listener,
        request: &HeaderMap,
        key: KeyHash,
    ) -> Result<Option<SetCookie>, Error> {
        let sign_in = SignIn::of_request(listener, request).await?;
        Ok(sign_in.map(|mut sign_in| {
            sign_in.accounts.retain(|account| account.key != key);
            sign_in.as_cookie(listener)
        }))
    }

    /// The request's sign-in, without the keys that have expired or been revoked. It is put on disk if a key has
    /// been paid for since it began.
    pub async fn of_request(
        listener: &Listener,
        request: &HeaderMap,
    ) -> Result<Option<SignIn>, Error> {
        let Some(mut sign_in) = SignIn::cookie(listener).get(request) else {
            return Ok(None);
        };
        sign_in.accounts.retain(|account| account.is_open(listener));
        let id = sign_in.id(listener);
        if listener.ended_sign_ins.contains(&id) {
            return Ok(None);
        }
        if !listener.unsaved_sign_ins.contains(&id) {
            if sign_in.saved_in(listener).await?.is_some() {
                return Ok(Some(sign_in));
            }
            sign_in
                .accounts
                .retain(|account| account.is_vouched_for(listener));
            if sign_in.accounts.is_empty() {
                return Ok(None);
            }
        }
        if sign_in.save(listener).await {
            listener.unsaved_sign_ins.remove(&id);
        }
        Ok(Some(sign_in))
    }

    /// Ends the request's sign-in, if it has one. The header removes its cookie.
    pub async fn end(listener: &Listener, request: &HeaderMap) -> Result<SetCookie, Error> {
        if let Some(sign_in) = SignIn::of_request(listener, request).await? {
            sign_in.strike_off(listener).await?;
            sign_in.drop_vouchers(listener).await?;
            listener.ended_sign_ins.insert(sign_in.id(listener));
        }
        Ok(SignIn::cookie(listener).remove())
    }

    /// The latest first.
    pub fn accounts(&self) -> &[Account] {
        &self.accounts
    }

    pub fn has(&self, key: KeyHash) -> bool {
        self.accounts.iter().any(|account| account.key == key)
    }

    fn add(&mut self, mut latest: Account) {
        if let Some(same) = self.accounts.iter().find(|other| other.key == latest.key) {
            latest.expires_at_ms = latest.expires_at_ms.max(same.expires_at_ms);
            latest.voucher = latest.voucher.or(same.voucher);
        }
        self.accounts.retain(|other| other.key != latest.key);
        self.accounts.insert(0, latest);
        self.accounts.truncate(MAX_ACCOUNTS);
    }

    fn as_cookie(&self, listener: &Listener) -> SetCookie {
        if self.accounts.is_empty() {
            return SignIn::cookie(listener).remove();
        }
        let left_ms = self.expires_at_ms() - listener.sales.now_ms();
        SignIn::cookie(listener).set(self, (left_ms + DAY_MS - 1) / DAY_MS)
    }

    fn expires_at_ms(&self) -> i64 {
        let times = self.accounts.iter().map(|account| account.expires_at_ms);
        times.max().unwrap_or_default()
    }

    /// Records it in a ledger, if one of its keys is a buyer's. Returns whether it did.
    async fn save(&self, listener: &Listener) -> bool {
        let is_buyers = |it: &&Account| listener.sales.ledger(it.mode).key(it.key).is_some();
        let Some(account) = self.accounts.iter().find(is_buyers) else {
            return false;
        };
        let ledger = listener.sales.ledger(account.mode);
        let saving = ledger.sign_in(self.id(listener), account.key, self.expires_at_ms());
        saving.await.is_ok() && self.drop_vouchers(listener).await.is_ok()
    }

    /// From then on only its own record counts.
    async fn drop_vouchers(&self, listener: &Listener) -> Result<(), Error> {
        for account in self.accounts.iter().filter(|it| it.voucher.is_some()) {
            let ledger = listener.sales.ledger(account.mode);
            ledger.stop_vouching(account.key).await?;
        }
        Ok(())
    }

    /// The ledger that has its record.
    async fn saved_in(&self, listener: &Listener) -> Result<Option<Mode>, Error> {
        for mode in Mode::ALL {
            let ledger = listener.sales.ledger(mode);
            if ledger.is_signed_in(self.id(listener)).await? {
                return Ok(Some(mode));
            }
        }
        Ok(None)
    }

    async fn strike_off(&self, listener: &Listener) -> Result<(), Error> {
        let id = self.id(listener);
        listener.unsaved_sign_ins.remove(&id);
        // One with keys of both modes can be in both ledgers.
        while let Some(mode) = self.saved_in(listener).await? {
            listener.sales.ledger(mode).sign_out(id).await?;
        }
        Ok(())
    }

    /// What is on record. The cookie cannot be worked out from it.
    fn id(&self, listener: &Listener) -> Digest {
        Digest(listener.sales.signer.derive("sign-in", &self.nonce))
    }

    fn cookie(listener: &Listener) -> Cookie<'_, SignIn> {
        Cookie::at(listener, "/")
    }
}
