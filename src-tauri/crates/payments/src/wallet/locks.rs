//! A payer's nonce or request, which only one task may act on at a time.

use std::time::Duration;

use tollbar_ledger::{Digest, Error, Hold, Ledger};

/// A claim in the ledger that ends when it is dropped. It holds no money.
pub struct Lock {
    ledger: Ledger,
    hold: Hold,
}

impl Lock {
    /// `None` if another task still has it when `patience` runs out.
    pub async fn take(
        ledger: &Ledger,
        payer: &str,
        subject: Digest,
        patience: Duration,
    ) -> Result<Option<Lock>, Error> {
        let hold = ledger.claim(payer, subject, patience).await?;
        Ok(hold.map(|hold| Lock {
            ledger: ledger.clone(),
            hold,
        }))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.ledger.release(self.hold);
    }
}
