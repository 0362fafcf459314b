//! Which key a request to the account is about.

use tollbar_ledger::{Buyer, Error};

use super::checkout::account_path;
use super::fields::Fields;
use super::page::ACCOUNT_PATH;
use super::sign_in::{Account, SignIn};
use crate::auth::sent_key;
use crate::listener::Listener;

/// Someone who has sent a key that works, or whose browser is signed in with one.
pub struct Holder {
    pub account: Account,
    /// The other keys that the browser is signed in with.
    pub others: Vec<Account>,
    /// The page that shows this key.
    pub path: String,
}

impl Holder {
    /// The key in the headers, or the one that the field `account` names, or else the browser's latest. A form
    /// names the key that its page showed, and never acts on another.
    pub async fn named_by(listener: &Listener, fields: &Fields) -> Result<Option<Holder>, Error> {
        Holder::find(listener, fields, fields.get("account")).await
    }

    /// For showing a page, which says whose it is. So an address that names a key of the past opens the latest.
    pub async fn to_show(listener: &Listener, query: &Fields) -> Result<Option<Holder>, Error> {
        match Holder::named_by(listener, query).await? {
            None if query.get("account").is_some() => Holder::find(listener, query, None).await,
            holder => Ok(holder),
        }
    }

    /// `None` until the key has been paid for.
    pub fn buyer(&self, listener: &Listener) -> Option<Buyer> {
        let ledger = listener.sales.ledger(self.account.mode);
        ledger.buyer_of(self.account.key)
    }

    async fn find(
        listener: &Listener,
        fields: &Fields,
        key_id: Option<&str>,
    ) -> Result<Option<Holder>, Error> {
        let mut accounts = match sent_key::in_headers(&fields.headers) {
            Some(key) => Vec::from_iter(Account::of_key(listener, key).await),
            None => match SignIn::of_request(listener, &fields.headers).await? {
                Some(sign_in) => sign_in.accounts().to_vec(),
                None => Vec::new(),
            },
        };
        let is_wanted = |account: &Account| key_id.is_none_or(|id| id == account.key.key_id());
        let Some(position) = accounts.iter().position(is_wanted) else {
            return Ok(None);
        };
        let account = accounts.remove(position);
        Ok(Some(Holder {
            path: match position {
                0 => ACCOUNT_PATH.into(),
                _ => account_path(account.key),
            },
            account,
            others: accounts,
        }))
    }
}
