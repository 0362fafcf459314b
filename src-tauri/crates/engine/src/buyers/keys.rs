//! Keys that the owner issues, rotates and revokes.

use tollbar_ledger::{Buyer, Holder, Issue, Key, Origin};
use tollbar_money::{Micros, Mode};
use tollbar_tokens::BuyerKey;

use super::{
    Buyers, IssuedKey, KeyCreate, KeyRevoke, KeyRotate, find, other_mode_hint, read_discount,
    read_label,
};
use crate::error::Error;

fn issued(key: &BuyerKey, buyer: &Buyer) -> IssuedKey {
    IssuedKey {
        key: key.reveal().into(),
        key_id: key.hash().key_id(),
        buyer: buyer.public_id.to_string(),
    }
}

impl Buyers {
    pub async fn key_create(&self, input: KeyCreate) -> Result<IssuedKey, Error> {
        let holder = match &input.buyer {
            Some(buyer) => Holder::Known(find(&self.ledgers, input.mode, buyer)?.id),
            None => Holder::New {
                label: read_label(&input.label)?,
            },
        };
        let gift = input
            .credit
            .as_deref()
            .map_or(Ok(Micros::ZERO), str::parse)?;
        let discount_percent = input.discount.as_deref().map(read_discount).transpose()?;
        let setup = self.setup.current();
        let servers = input
            .servers
            .iter()
            .map(|name| Ok(setup.server(name)?.0.id))
            .collect::<Result<_, Error>>()?;
        let key = self.sales.mint_key(input.mode);
        let issue = Issue {
            hash: key.hash(),
            holder,
            servers,
            gift,
            discount_percent,
        };
        let _changing = self.changing.lock().await;
        let buyer = self.ledgers.of(input.mode).issue_key(issue).await?;
        Ok(issued(&key, &buyer))
    }

    pub async fn key_revoke(&self, KeyRevoke { mode, key_id }: KeyRevoke) -> Result<(), Error> {
        self.ledgers
            .of(mode)
            .revoke(self.find_key(mode, &key_id)?.hash)
            .await?;
        Ok(())
    }

    pub async fn key_rotate(
        &self,
        KeyRotate { mode, key_id }: KeyRotate,
    ) -> Result<IssuedKey, Error> {
        let old = self.find_key(mode, &key_id)?;
        if old.origin == Origin::Wallet {
            return Err(Error::invalid(
                "That is a wallet's address, which has no key.",
                "Give the buyer a key instead.",
            ));
        }
        let new = self.sales.successors.replacement(mode, old.hash).await?;
        if !self
            .ledgers
            .of(mode)
            .replace_key(old.hash, new.hash())
            .await?
        {
            return Err(Error::invalid(
                "That key has been revoked.",
                "Give the buyer another key instead.",
            ));
        }
        Ok(issued(&new, &old.buyer))
    }

    fn find_key(&self, mode: Mode, id: &str) -> Result<Key, Error> {
        self.ledgers.of(mode).key_by_id(id.trim()).ok_or_else(|| {
            // What was typed is not repeated, as it may be the key itself.
            let next_step = format!(
                "Key ids start with k_, and `tollbar buyer list` shows them. {}",
                other_mode_hint(mode)
            );
            Error::not_found(format!("No {mode} key has that id."), next_step)
        })
    }
}
