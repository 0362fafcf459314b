//! Pairing codes, which sign a second device in to an account without its key. A code works once, for ten
//! minutes. They are kept only in memory, and only a buyer can make one.

use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;
use tollbar_ledger::KeyHash;
use tollbar_limits::{FixedWindow, MINUTE_MS};
use tollbar_money::Mode;
use tollbar_sale::ClientAddress;

const VALID_MS: i64 = 10 * MINUTE_MS;
/// How long the form that used a code may be sent again.
const REPEAT_MS: i64 = 30_000;
/// For each address, in ten minutes. No limit is shared, or one caller could stop everyone's pairing.
const MAX_WRONG_CODES: u32 = 10;
const MAX_ADDRESSES: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// Crockford's base 32, which has no letters that look like digits.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
/// 60 bits, which cannot be guessed even from very many addresses.
const LENGTH: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PairingCode([u8; LENGTH]);

impl PairingCode {
    fn random() -> PairingCode {
        let bytes: [u8; LENGTH] = rand::random();
        PairingCode(bytes.map(|byte| ALPHABET[usize::from(byte) % ALPHABET.len()]))
    }

    /// `None` for text of another shape. Case and hyphens do not matter.
    pub fn parse(typed: &str) -> Option<PairingCode> {
        let symbols = typed.bytes().filter(|byte| *byte != b'-');
        let symbols = symbols.map(|byte| match byte.to_ascii_uppercase() {
            b'O' => b'0',
            b'I' | b'L' => b'1',
            symbol => symbol,
        });
        let code: [u8; LENGTH] = symbols.collect::<Vec<u8>>().try_into().ok()?;
        let is_well_formed = code.iter().all(u8::is_ascii_alphanumeric);
        is_well_formed.then_some(PairingCode(code))
    }
}

/// `7K2M-Q9XD-40RA`
impl fmt::Display for PairingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups: Vec<_> = self.0.chunks(4).map(String::from_utf8_lossy).collect();
        f.write_str(&groups.join("-"))
    }
}

#[derive(Clone)]
pub struct Pairing {
    pub code: PairingCode,
    pub mode: Mode,
    pub key: KeyHash,
    pub expires_at_ms: i64,
    /// The form that has used it.
    used_by: Option<String>,
}

/// One try at a code.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub address: ClientAddress,
    /// Random, and the same each time that one form is sent.
    pub form: Option<&'a str>,
    pub now_ms: i64,
}

pub enum Refusal {
    Wrong,
    TooManyAttempts,
}

pub struct Pairings(Mutex<State>);

struct State {
    by_code: HashMap<PairingCode, Pairing>,
    wrong_codes: LruCache<ClientAddress, FixedWindow<VALID_MS>>,
}

impl Default for Pairings {
    fn default() -> Pairings {
        Pairings(Mutex::new(State {
            by_code: HashMap::new(),
            wrong_codes: LruCache::new(MAX_ADDRESSES),
        }))
    }
}

impl Pairings {
    /// The key's code that still works, if it has one.
    pub fn of_key(&self, key: KeyHash, now_ms: i64) -> Option<Pairing> {
        let state = self.0.lock();
        let mut pairings = state.by_code.values();
        pairings
            .find(|pairing| pairing.is_open_for(key, now_ms))
            .cloned()
    }

    /// A key has one code at a time, so asking twice gives the same.
    pub fn begin(&self, mode: Mode, key: KeyHash, now_ms: i64) -> Pairing {
        let by_code = &mut self.0.lock().by_code;
        if let Some(open) = by_code
            .values()
            .find(|pairing| pairing.is_open_for(key, now_ms))
        {
            return open.clone();
        }
        by_code.retain(|_, pairing| pairing.key != key && pairing.expires_at_ms > now_ms);
        let pairing = Pairing {
            code: PairingCode::random(),
            mode,
            key,
            expires_at_ms: now_ms + VALID_MS,
            used_by: None,
        };
        by_code.insert(pairing.code, pairing.clone());
        pairing
    }

    /// What a code would open. It stays unused, but a wrong one counts.
    pub fn look_up(&self, code: &PairingCode, attempt: Attempt<'_>) -> Result<Pairing, Refusal> {
        self.0.lock().find(code, attempt).cloned()
    }

    pub fn redeem(&self, code: &PairingCode, attempt: Attempt<'_>) -> Result<(), Refusal> {
        let mut state = self.0.lock();
        let pairing = state.find(code, attempt)?;
        if pairing.used_by.is_none() {
            pairing.used_by = Some(format!("{:.64}", attempt.form.unwrap_or_default()));
            pairing.expires_at_ms = attempt.now_ms + REPEAT_MS;
        }
        Ok(())
    }
}

impl State {
    /// A code that has been used is still good for the form that used it.
    fn find(&mut self, code: &PairingCode, attempt: Attempt<'_>) -> Result<&mut Pairing, Refusal> {
        let now_ms = attempt.now_ms;
        let wrong_codes = &mut self.wrong_codes;
        let window = wrong_codes.get_or_insert_mut(attempt.address, FixedWindow::default);
        if !window.take(MAX_WRONG_CODES, now_ms) {
            return Err(Refusal::TooManyAttempts);
        }
        let pairing = self.by_code.get_mut(code);
        let pairing = pairing.filter(|pairing| pairing.expires_at_ms > now_ms);
        let pairing = pairing.ok_or(Refusal::Wrong)?;
        let form = attempt.form.filter(|form| !form.is_empty());
        if pairing.used_by.is_some() && pairing.used_by.as_deref() != form {
            return Err(Refusal::Wrong);
        }
        window.give_back();
        Ok(pairing)
    }
}

impl Pairing {
    fn is_open_for(&self, key: KeyHash, now_ms: i64) -> bool {
        self.key == key && self.used_by.is_none() && self.expires_at_ms > now_ms
    }
}
