//! Keys that the owner issues, and the buyers behind all keys.

use std::sync::Arc;

use tollbar_ledger::{Buyer, Key};
use tollbar_money::{Micros, Mode};

use crate::Engine;
use crate::api::*;

const MAX_LABEL_CHARS: usize = 100;

fn view((buyer, keys): &(Arc<Buyer>, Vec<Arc<Key>>)) -> BuyerView {
    let funds = buyer.funds();
    let keys = keys.iter().map(|key| KeyView { key_id: key.hash.key_id(), revoked: key.revoked }).collect();
    BuyerView {
        id: buyer.id.clone(),
        label: buyer.label.clone(),
        balance_micros: funds.balance(),
        gifted_micros: funds.gift,
        keys,
    }
}

fn other_mode_hint(mode: Mode) -> &'static str {
    match mode {
        Mode::Test => "For live mode, add --live.",
        Mode::Live => "For test mode, leave out --live.",
    }
}

impl Engine {
    pub(crate) async fn key_create(&self, input: KeyCreate) -> Result<IssuedKey, Error> {
        let label = input.label.trim();
        if label.is_empty() || label.chars().count() > MAX_LABEL_CHARS || label.contains(char::is_control) {
            let next_step = format!("Give one line of up to {MAX_LABEL_CHARS} characters that says whose key it is.");
            return Err(Error::invalid("That cannot be a key's name.", next_step));
        }
        let gift = input.credit.as_deref().map_or(Ok(Micros::ZERO), str::parse)?;
        let setup = self.setup();
        let servers = input.servers.iter().map(|name| Ok(setup.server(name)?.0.id)).collect::<Result<_, Error>>()?;
        let key = self.gateway.mint_key(input.mode);
        let buyer = self.ledger(input.mode).issue_key(key.hash(), label.into(), servers, gift).await?;
        self.changes.mark(&[Topic::Money]);
        Ok(IssuedKey { key: key.reveal().into(), key_id: key.hash().key_id(), buyer: buyer.id.clone() })
    }

    pub(crate) async fn key_revoke(&self, KeyRevoke { mode, key_id }: KeyRevoke) -> Result<(), Error> {
        let mut keys = self.ledger(mode).buyers().into_iter().flat_map(|(_, keys)| keys);
        let key = keys.find(|key| key.hash.key_id() == key_id.trim()).ok_or_else(|| {
            // What was typed is not repeated, as it may be the key itself.
            let next_step =
                format!("Key ids start with k_, and `tollbar buyer list` shows them. {}", other_mode_hint(mode));
            Error::not_found(format!("No {mode} key has that id."), next_step)
        })?;
        self.ledger(mode).revoke(&key).await?;
        self.changes.mark(&[Topic::Money]);
        Ok(())
    }

    pub(crate) async fn buyer_list(&self, input: BuyerList) -> Result<Vec<BuyerView>, Error> {
        let buyers = self.ledger(input.mode).buyers();
        let asked =
            buyers.iter().filter(|(buyer, _)| input.in_debt != Some(true) || buyer.funds().balance() < Micros::ZERO);
        Ok(asked.map(view).collect())
    }

    pub(crate) async fn buyer_show(&self, BuyerShow { mode, buyer: asked }: BuyerShow) -> Result<BuyerView, Error> {
        let (buyers, asked) = (self.ledger(mode).buyers(), asked.trim());
        let by_id = buyers.iter().find(|(buyer, _)| buyer.id == asked);
        let by_label: Vec<_> = buyers.iter().filter(|(buyer, _)| buyer.label.as_deref() == Some(asked)).collect();
        match (by_id, &by_label[..]) {
            (Some(found), _) | (None, &[found]) => Ok(view(found)),
            (None, []) => {
                Err(Error::not_found(format!("There is no {mode} buyer \"{asked:.20}\"."), other_mode_hint(mode)))
            }
            (None, several) => {
                let ids: Vec<&str> = several.iter().take(10).map(|(buyer, _)| &*buyer.id).collect();
                Err(Error::invalid(
                    format!("Several buyers are named \"{asked}\"."),
                    format!("Use an id: {}.", ids.join(", ")),
                ))
            }
        }
    }
}
