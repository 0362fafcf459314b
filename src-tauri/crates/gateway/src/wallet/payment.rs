//! One authorization, from its arrival to the goods that it pays for.
//!
//! Turns are always taken in one order: the nonce, the idempotency key, the request. The last is held
//! until the reply is known to have left, so a payer's identical requests go one after another, and
//! each finds whatever the one before paid for and did not get.

use std::sync::Arc;
use std::time::Duration;

use data_encoding::HEXLOWER;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;
use tollbar_ledger::{
    Basis, Digest, Ending, Intent, KeyHash, Ledger, Product, Settlement, SettlementState, Spend,
};
use tollbar_limits::KeyedGuard;
use tollbar_money::Micros;
use tollbar_rails::wallet::{
    Credential, Fate, Instruction, Obstacle, Proof, Settling, Verdict, Wallet,
};

use super::limits::Asker;
use super::quote::SETTLING_SECONDS;
use super::{Declined, Purchase, limits};
use crate::Gateway;
use crate::site::Site;

/// What another payment may take beyond its call: to be verified, settled and looked up on the chain.
const TURN_MARGIN: Duration = Duration::from_secs(90);

/// An authorization whose nonce is claimed, so that nothing else is done with it meanwhile.
pub struct Payment {
    site: Arc<Site>,
    purchase: Purchase,
    credential: Credential,
    spend: Spend,
    idempotency_key: Option<Digest>,
    turns: Vec<KeyedGuard<crate::Subject>>,
    /// Whether this request showed the payer's signature to be good. A known nonce shows nothing.
    is_proven: bool,
}

/// Which of a payer's earlier purchases a new authorization may collect.
#[derive(Clone, Copy)]
pub enum Reach {
    All,
    /// Results are private to each key, or to the address where there is none.
    Key(Option<KeyHash>),
}

pub enum Admission<T> {
    /// It has been paid for already.
    Earlier(Box<Paid>),
    New(Box<T>),
}

/// An authorization that the facilitator has found good.
pub struct Verified {
    payment: Payment,
    wallet: Arc<Wallet>,
    instruction: Instruction,
    asker: Asker,
    _place: OwnedSemaphorePermit,
}

pub struct Goods {
    /// `None` for credit.
    pub product: Option<Arc<Product>>,
    /// Whose they are. Without a key, the payer's address is the buyer.
    pub key: Option<KeyHash>,
    pub result: String,
    pub duration_ms: u32,
    pub basis: Basis,
}

/// Dropping it leaves the result to be collected by a retry.
pub struct Paid {
    pub settlement: Settlement,
    pub result: String,
    /// False for a retry.
    pub is_first: bool,
    payment: Payment,
}

impl Payment {
    /// Claims the nonce and looks it up. A known one gets its result, if it comes with its own quote id
    /// and its own request.
    pub async fn claim(
        site: Arc<Site>,
        purchase: Purchase,
        credential: Credential,
        idempotency_key: Option<&str>,
    ) -> Result<Admission<Payment>, Declined> {
        let (signer, authorization) = (&site.gateway.signer, &credential.authorization);
        let spend = Spend {
            payer: authorization.from.to_string(),
            nonce: authorization.nonce.0,
            quote: signer.digest([&*credential.quote]),
        };
        let idempotency_key = idempotency_key
            .or(credential.payment_id.as_deref())
            .map(|key| signer.digest([key]));
        let nonce = signer.digest(["nonce", &HEXLOWER.encode(&spend.nonce)]);
        let mut payment = Payment {
            site,
            purchase,
            credential,
            spend,
            idempotency_key,
            turns: Vec::new(),
            is_proven: false,
        };
        payment.take_turn(nonce).await?;

        let Some((id, quote)) = payment
            .ledger()
            .authorization(&payment.spend.payer, payment.spend.nonce)
            .await?
        else {
            return Ok(Admission::New(Box::new(payment)));
        };
        if quote != payment.spend.quote
            || payment.ledger().settlement(id).await?.digest != payment.purchase.digest
        {
            return Err(Declined::Spent);
        }
        payment.take_turn(payment.purchase.digest).await?;
        let settlement = payment
            .gateway()
            .find_out(
                payment.purchase.mode,
                payment.ledger().settlement(id).await?,
            )
            .await?;
        payment
            .collect(settlement, None)
            .await
            .map(Admission::Earlier)
    }

    /// Checks the authorization against its quote and with the facilitator. If this payer has paid for
    /// this request and not received it, that is what the authorization gets, and it is never settled.
    pub async fn verify(mut self, reach: Reach) -> Result<Admission<Verified>, Declined> {
        let (site, mode) = (self.site.clone(), self.purchase.mode);
        let (gateway, ledger) = (&site.gateway, site.gateway.ledger(mode));
        let wallet = gateway
            .wallet_rail(mode)
            .ok_or_else(|| Declined::invalid("This seller takes no wallet payments"))?;
        self.purchase.check(&site, &wallet, &self.credential)?;
        if ledger
            .key(self.payers_key())
            .is_some_and(|key| key.revoked || key.buyer.terms().blocked)
        {
            return Err(Declined::Blocked);
        }

        let authorization = self.credential.authorization.clone();
        let asker = match authorization.is_signed_by_payer(wallet.network) {
            true if ledger.has_paid(&self.spend.payer).await? => {
                Asker::Regular(self.spend.payer.clone())
            }
            true => Asker::Newcomer,
            false => Asker::Unproven,
        };
        // A forgery takes none of its victim's places.
        let place = if asker == Asker::Unproven {
            None
        } else {
            Some(gateway.till.take_place(&self.spend.payer).await?)
        };
        let instruction = wallet.instruction(
            authorization,
            &self.purchase.listing,
            self.purchase.valid_for_seconds(),
        );
        gateway.till.begin_check(&asker, (gateway.clock)())?;
        let verdict = wallet.verify(&instruction).await;
        let can_pay = match verdict
            .map_err(|error| Declined::Unavailable(format!("the facilitator {error}")))?
        {
            Verdict::Valid => true,
            // A wallet that the first payment emptied can still show that it is the same payer.
            Verdict::TooLittle if asker != Asker::Unproven => false,
            Verdict::TooLittle => return Err(Declined::invalid(Verdict::TOO_LITTLE)),
            Verdict::Spent => return Err(Declined::Spent),
            Verdict::Invalid(reason) => return Err(Declined::Invalid(reason)),
            Verdict::AccountRefused(_) => {
                return Err(Declined::Unavailable(Obstacle::NotSettling.to_string()));
            }
        };

        self.is_proven = true;
        let place = match place {
            Some(place) => place,
            None => gateway.till.take_place(&self.spend.payer).await?,
        };

        if let Some(earlier) = self.earlier_settlement(reach).await? {
            ledger.stand_in(self.spend.clone(), earlier.id).await?;
            return self.collect(earlier, None).await.map(Admission::Earlier);
        }
        limits::check_standing(
            &ledger.standing(&self.spend.payer).await?,
            (gateway.clock)(),
        )?;
        if !can_pay {
            return Err(Declined::invalid(Verdict::TOO_LITTLE));
        }
        // An offer that was made before the facilitator stopped settling is still signed and sent.
        wallet
            .health
            .admit(self.amount())
            .map_err(|obstacle| Declined::Unavailable(obstacle.to_string()))?;

        let verified = Verified {
            payment: self,
            wallet,
            instruction,
            asker,
            _place: place,
        };
        verified
            .time_left()
            .map(|_| Admission::New(Box::new(verified)))
    }

    async fn earlier_settlement(&mut self, reach: Reach) -> Result<Option<Settlement>, Declined> {
        let (site, Purchase { mode, digest, .. }) = (self.site.clone(), &self.purchase);
        let (ledger, mode, digest) = (site.gateway.ledger(*mode), *mode, *digest);
        let payers_key = self.payers_key();
        let is_in_reach = |settlement: &Settlement| match reach {
            Reach::All => true,
            Reach::Key(key) => settlement.key == key.unwrap_or(payers_key),
        };
        let mut keyed = None;
        if let Some(key) = self.idempotency_key {
            self.take_turn(key).await?;
            keyed = ledger
                .payers_keyed_settlements(&self.spend.payer, key)
                .await?
                .into_iter()
                .rfind(is_in_reach);
        }
        if keyed.as_ref().is_some_and(|keyed| keyed.digest != digest) {
            return Err(Declined::Conflict);
        }
        self.take_turn(digest).await?;
        let candidates = match keyed {
            Some(keyed) => vec![ledger.settlement(keyed.id).await?],
            None => ledger.undelivered(&self.spend.payer, digest).await?,
        };
        for candidate in candidates.into_iter().filter(is_in_reach) {
            if is_spent_credit(ledger, &candidate) {
                ledger.mark_delivered(candidate.id).await?;
                continue;
            }
            let settlement = site.gateway.find_out(mode, candidate).await?;
            if settlement.state != SettlementState::Rejected {
                return Ok(Some(settlement));
            }
        }
        Ok(None)
    }

    /// `result` is at hand only in the request that produced it.
    async fn collect(
        self,
        settlement: Settlement,
        result: Option<String>,
    ) -> Result<Box<Paid>, Declined> {
        let is_first = result.is_some();
        let result = match (settlement.state, result) {
            (SettlementState::Pending, _) => return Err(Declined::Pending(Box::new(settlement))),
            (SettlementState::Rejected, _) => return Err(Declined::Rejected(Box::new(settlement))),
            (SettlementState::Settled, Some(result)) => result,
            (SettlementState::Settled, None) => self
                .ledger()
                .settlement_result(settlement.id)
                .await?
                .ok_or(Declined::Spent)?,
        };
        Ok(Box::new(Paid {
            settlement,
            result,
            is_first,
            payment: self,
        }))
    }

    async fn take_turn(&mut self, subject: Digest) -> Result<(), Declined> {
        let deadline = Instant::now() + self.purchase.timeout + TURN_MARGIN;
        let turn = self
            .gateway()
            .locks
            .lock(
                (self.purchase.mode, self.spend.payer.clone(), subject),
                deadline,
            )
            .await;
        self.turns.push(turn.ok_or(Declined::StillRunning)?);
        Ok(())
    }

    pub fn amount(&self) -> Micros {
        self.credential.authorization.amount()
    }

    /// The buyer that an address is. No key has this hash, so only the wallet itself can act as it.
    fn payers_key(&self) -> KeyHash {
        KeyHash(self.gateway().signer.derive(
            "wallet buyer",
            self.credential.authorization.from.as_slice(),
        ))
    }

    fn gateway(&self) -> &Gateway {
        &self.site.gateway
    }

    fn ledger(&self) -> &Ledger {
        self.gateway().ledger(self.purchase.mode)
    }
}

/// A buyer who has drawn on a top-up knows that it arrived.
fn is_spent_credit(ledger: &Ledger, settlement: &Settlement) -> bool {
    settlement.product.is_none()
        && settlement.state == SettlementState::Settled
        && ledger
            .key(settlement.key)
            .is_some_and(|key| key.buyer.funds().balance() < settlement.amount)
}

impl Verified {
    pub fn amount(&self) -> Micros {
        self.payment.amount()
    }

    pub fn payers_key(&self) -> KeyHash {
        self.payment.payers_key()
    }

    /// How long the call may run and still be paid for.
    pub fn time_left(&self) -> Result<Duration, Declined> {
        let left = self.instruction.authorization.valid_before()
            - self.payment.gateway().now_seconds()
            - SETTLING_SECONDS;
        u64::try_from(left)
            .map(|seconds| Duration::from_secs(seconds + 1))
            .map_err(|_| Declined::invalid("The authorization has expired"))
    }

    /// Stores the intent with the goods, settles, and records how that went.
    pub async fn settle(self, goods: Goods) -> Result<Box<Paid>, Declined> {
        self.time_left()?;
        let Verified {
            payment,
            wallet,
            instruction,
            asker,
            _place,
        } = self;
        let (gateway, mode) = (payment.gateway(), payment.purchase.mode);
        let intent = Intent {
            spend: payment.spend.clone(),
            protocol: payment.credential.protocol.as_str().into(),
            network: wallet.network.id(),
            amount: instruction.authorization.amount(),
            digest: payment.purchase.digest,
            idempotency_key: payment.idempotency_key,
            key: goods.key.unwrap_or_else(|| payment.payers_key()),
            label: goods.key.is_none().then(|| payment.spend.payer.clone()),
            product: goods.product,
            duration_ms: goods.duration_ms,
            basis: goods.basis,
            instruction: serde_json::to_string(&instruction)
                .expect("an instruction always serializes"),
            result: goods.result.clone(),
        };
        let intended = payment.ledger().intend(intent).await?;

        let ending = match wallet.settle(&instruction).await {
            Settling::Settled(transaction) => {
                gateway.till.check_was_paid(&asker);
                Ending::Settled { transaction }
            }
            Settling::Rejected {
                reason,
                payer_at_fault,
            } => Ending::Rejected {
                reason,
                payer_at_fault,
                is_final: false,
            },
            Settling::AccountRefused(fault) => Ending::Rejected {
                reason: format!("The facilitator {fault}"),
                payer_at_fault: false,
                is_final: false,
            },
            Settling::Failed(_)
                if was_emptied(&wallet, &instruction, intended.at_ms / 1000).await =>
            {
                Ending::Rejected {
                    reason: Verdict::TOO_LITTLE.into(),
                    payer_at_fault: true,
                    is_final: false,
                }
            }
            Settling::Failed(reason) | Settling::Unknown(reason) => Ending::Unknown { reason },
        };
        // If this cannot be recorded, the intent is still there for the reconciler.
        let settlement = gateway
            .ledger(mode)
            .end_settlement(intended.id, ending)
            .await
            .unwrap_or(intended);
        if settlement.instruction.is_some() {
            gateway.till.left_open.notify_one();
        }
        payment.collect(settlement, Some(goods.result)).await
    }
}

/// The chain is asked last, as it may be this very payment that left too little.
async fn was_emptied(wallet: &Wallet, instruction: &Instruction, since_seconds: i64) -> bool {
    matches!(wallet.verify(instruction).await, Ok(Verdict::TooLittle))
        && matches!(
            wallet
                .chain
                .fate(wallet.network, &instruction.authorization, since_seconds)
                .await,
            Ok(Fate::Open)
        )
}

impl Paid {
    pub fn proof(&self) -> Proof {
        let Settlement {
            network,
            payer,
            transaction,
            ended_at_ms,
            ..
        } = &self.settlement;
        let (transaction, at_seconds) = (
            transaction.as_deref().unwrap_or_default(),
            ended_at_ms.unwrap_or_default() / 1000,
        );
        Proof::new(
            network,
            payer,
            transaction,
            &self.payment.credential,
            at_seconds,
        )
    }

    pub fn proves_payer(&self) -> bool {
        self.payment.is_proven
    }

    /// From now on, the same request with a new authorization is a new sale.
    pub fn delivered(self: Box<Self>) {
        self.payment.site.gateway.tasks.clone().spawn(async move {
            // If this fails, one more retry is free.
            let _ = self
                .payment
                .ledger()
                .mark_delivered(self.settlement.id)
                .await;
            drop(self);
        });
    }
}
