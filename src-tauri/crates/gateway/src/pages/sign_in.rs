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
        self.voucher
            .is_some_and(|id| ledger.vouches_for_browser(self.key, id))
    }

    pub fn is_open(&self, listener: &Listener) -> bool {
        let key = listener.sales.ledger(self.mode).key(self.key);
        let is_revoked = key.is_some_and(|key| key.revoked);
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
    /// Signs a browser in. The new cookie takes over from the one that its request came with.
    pub async fn begin(listener: &Listener, request: &HeaderMap, account: Account) -> SetCookie {
        let mut latest = account;
        let mut accounts = Vec::new();
        // A ledger that cannot be written must not keep a buyer from a key that was just handed over.
        if let Ok(Some(earlier)) = SignIn::of_request(listener, request).await {
            let _ = earlier.strike_off(listener).await;
            for other in earlier.accounts {
                if other.key == latest.key {
                    latest.expires_at_ms = latest.expires_at_ms.max(other.expires_at_ms);
                    latest.voucher = latest.voucher.or(other.voucher);
                } else {
                    accounts.push(other);
                }
            }
        }
        accounts.insert(0, latest);
        accounts.truncate(MAX_ACCOUNTS);
        let sign_in = SignIn {
            nonce: rand::random(),
            accounts,
        };
        if !sign_in.save(listener).await {
            listener.unsaved_sign_ins.insert(sign_in.id(listener));
        }
        let left_ms = sign_in.expires_at_ms() - listener.sales.now_ms();
        SignIn::cookie(listener).set(&sign_in, (left_ms + DAY_MS - 1) / DAY_MS)
    }

    /// The request's sign-in, without the keys that have expired or been revoked.
    pub async fn of_request(
        listener: &Listener,
        request: &HeaderMap,
    ) -> Result<Option<SignIn>, Error> {
        let Some(mut sign_in) = SignIn::cookie(listener).get(request) else {
            return Ok(None);
        };
        sign_in.accounts.retain(|account| account.is_open(listener));
        let id = sign_in.id(listener);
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

    /// Puts a sign-in on disk if its key has been paid for since it began, so that it outlasts a restart.
    pub async fn save_if_paid(listener: &Listener, request: &HeaderMap) {
        let _ = SignIn::of_request(listener, request).await;
    }

    /// Ends the request's sign-in, if it has one. The header removes its cookie.
    pub async fn end(listener: &Listener, request: &HeaderMap) -> Result<SetCookie, Error> {
        if let Some(sign_in) = SignIn::of_request(listener, request).await? {
            sign_in.strike_off(listener).await?;
            sign_in.drop_vouchers(listener).await?;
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

    fn expires_at_ms(&self) -> i64 {
        let times = self.accounts.iter().map(|account| account.expires_at_ms);
        times.max().unwrap_or_default()
    }

    /// Records it in a ledger, if one of its keys is a buyer's. Returns whether it did.
    async fn save(&self, listener: &Listener) -> bool {
        for account in &self.accounts {
            let ledger = listener.sales.ledger(account.mode);
            if ledger.key(account.key).is_some() {
                let saving = ledger.sign_in(self.id(listener), account.key, self.expires_at_ms());
                return saving.await.is_ok() && self.drop_vouchers(listener).await.is_ok();
            }
        }
        false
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
        match self.saved_in(listener).await? {
            Some(mode) => listener.sales.ledger(mode).sign_out(id).await,
            None => Ok(()),
        }
    }

    /// What is on record. The cookie cannot be worked out from it.
    fn id(&self, listener: &Listener) -> Digest {
        Digest(listener.sales.signer.derive("sign-in", &self.nonce))
    }

    fn cookie(listener: &Listener) -> Cookie<'_, SignIn> {
        Cookie::at(listener, "/")
    }
}
