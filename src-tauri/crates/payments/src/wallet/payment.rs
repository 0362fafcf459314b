//! One authorization, from its arrival to the goods that it pays for.
//!
//! Claims are always taken in one order: the nonce, the request, the idempotency key. The request
//! is held until the reply is known to have left, so a payer's identical requests go one after
//! another, and each finds whatever the one before paid for and did not get.

use std::sync::Arc;
use std::time::Duration;

use data_encoding::HEXLOWER;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::task::TaskTracker;
use tollbar_ledger::{
    Attempt, Basis, BuyerId, Digest, Ending, Hold, Intent, KeyHash, Ledger, Product, Reserved,
    Settlement, SettlementState, Shortfall, Source, Spend,
};
use tollbar_money::{Micros, Mode};
use tollbar_rails::wallet::{
    Challenge, Credential, Fate, Instruction, Obstacle, Proof, Settling, Verdict, Wallet,
};

use super::declined::Declined;
use super::limits::{self, PayerClass, WalletLimits};
use super::locks::Lock;
use super::quote::{Purchase, SETTLING_SECONDS};
use super::reconciler::Reconciler;
use crate::context::Context;

/// What another payment may take beyond its call: to be verified, settled and looked up on the
/// chain.
const LOCK_MARGIN: Duration = Duration::from_secs(90);

/// What all wallets' payments share.
pub struct Wallets {
    context: Arc<Context>,
    limits: WalletLimits,
    reconciler: Reconciler,
    /// The writes that mark goods as delivered, which no request waits for.
    deliveries: TaskTracker,
}

pub enum Admission<T> {
    /// It has been paid for already.
    Earlier(Box<Paid>),
    New(Box<T>),
}

/// An authorization whose nonce is locked, so that nothing else is done with it meanwhile.
pub struct Claimed {
    wallets: Arc<Wallets>,
    purchase: Purchase,
    credential: Credential,
    spend: Spend,
    idempotency_key: Option<Digest>,
    locks: Vec<Lock>,
    /// Whether this request showed the payer's signature to be good. A known nonce shows nothing.
    is_proven: bool,
}

/// Whom a payment is for, beside its wallet. The default suits a top-up.
#[derive(Clone, Copy, Default)]
pub struct Recipient {
    /// The buyer whose daily cap it counts towards.
    pub capped: Option<BuyerId>,
    /// The buyer who sent an idempotency key with it, and might use the same one with credit.
    pub sender: Option<BuyerId>,
    /// Where results are private to each key: the one whose earlier purchases it may collect.
    pub private_to: Option<KeyHash>,
}

/// An authorization that the facilitator has found good.
pub struct Verified {
    /// [`Verified::settle`] ends it. A caller that does not settle must.
    pub hold: Hold,
    /// An earlier payment covers the call, whose result a restore took. The hold is captured, and
    /// nothing settled.
    pub is_owed: bool,
    claimed: Claimed,
    wallet: Arc<Wallet>,
    instruction: Instruction,
    class: PayerClass,
    _permit: OwnedSemaphorePermit,
}

/// What a payment buys.
pub struct Goods {
    /// `None` for credit.
    pub product: Option<Arc<Product>>,
    /// Whose they are. Without a key, the payer's address is the buyer.
    pub key: Option<KeyHash>,
    pub result: String,
    pub duration_ms: u32,
    pub basis: Basis,
}

/// A settled payment with its goods. Dropping it leaves them to be collected by a retry.
pub struct Paid {
    pub settlement: Settlement,
    pub result: String,
    /// False for a retry.
    pub is_first: bool,
    claimed: Claimed,
}

impl Wallets {
    pub(crate) fn new(context: Arc<Context>) -> Wallets {
        Wallets {
            reconciler: Reconciler::new(context.clone()),
            limits: WalletLimits::default(),
            deliveries: TaskTracker::new(),
            context,
        }
    }

    /// `None` if no wallet could pay this price now. Nothing is stored. `realm` is the listener's
    /// host.
    pub fn challenge(
        &self,
        purchase: &Purchase,
        price: Micros,
        realm: &str,
        sentence: &str,
    ) -> Option<Challenge> {
        purchase.challenge(&self.context, price, realm, sentence)
    }

    /// Locks the nonce and looks it up. A known one gets its result, if it comes with its own quote
    /// id and its own request.
    pub async fn claim(
        self: &Arc<Self>,
        purchase: Purchase,
        credential: Credential,
        idempotency_key: Option<&str>,
    ) -> Result<Admission<Claimed>, Declined> {
        let signer = &self.context.signer;
        let ledger = self.context.ledger(purchase.mode);
        let spend = Spend {
            payer: credential.authorization.from.to_string(),
            nonce: credential.authorization.nonce.0,
            quote: signer.digest([&*credential.quote]),
        };
        let nonce = signer.digest(["nonce", &HEXLOWER.encode(&spend.nonce)]);
        let idempotency_key = idempotency_key.or(credential.payment_id.as_deref());
        let mut claimed = Claimed {
            wallets: self.clone(),
            idempotency_key: idempotency_key.map(|key| signer.digest([key])),
            purchase,
            credential,
            spend,
            locks: Vec::new(),
            is_proven: false,
        };
        claimed.lock(nonce).await?;

        let Spend {
            payer,
            nonce,
            quote,
        } = &claimed.spend;
        let Some((id, first_quote)) = ledger.authorization(payer, *nonce).await? else {
            return Ok(Admission::New(Box::new(claimed)));
        };
        let request = claimed.purchase.digest;
        if first_quote != *quote || ledger.settlement(id).await?.digest != request {
            return Err(Declined::Spent);
        }
        claimed.lock(request).await?;
        let settlement = claimed.resolve(ledger.settlement(id).await?).await?;
        claimed
            .collect(settlement, None)
            .await
            .map(Admission::Earlier)
    }

    /// Looks each open settlement up once.
    pub async fn reconcile(&self, mode: Mode) -> Result<(), tollbar_ledger::Error> {
        self.reconciler.run(mode).await.map(drop)
    }

    /// Never returns.
    pub async fn keep_reconciling(&self) {
        self.reconciler.keep_running().await;
    }

    /// Returns once all that has been delivered is marked so.
    pub async fn drained(&self) {
        self.deliveries.close();
        self.deliveries.wait().await;
        self.deliveries.reopen();
    }
}

impl Claimed {
    pub fn amount(&self) -> Micros {
        self.credential.authorization.amount()
    }

    /// Checks the authorization against its quote and with the facilitator. If this payer has paid
    /// for this request and not received it, that is what the authorization gets, and it is never
    /// settled.
    pub async fn verify(mut self, recipient: Recipient) -> Result<Admission<Verified>, Declined> {
        let wallets = self.wallets.clone();
        let Wallets {
            context, limits, ..
        } = &*wallets;
        let wallet = context.rails.wallet(self.purchase.mode);
        let wallet =
            wallet.ok_or_else(|| Declined::invalid("This seller takes no wallet payments"))?;
        self.purchase.check(context, &wallet, &self.credential)?;
        self.check_not_blocked()?;

        let class = self.classify(&wallet).await?;
        // A forgery takes none of its victim's permits.
        let early_permit = match class {
            PayerClass::Unproven => None,
            _ => Some(limits.take_permit(&self.spend.payer).await?),
        };
        let authorization = self.credential.authorization.clone();
        let instruction = wallet.instruction(
            authorization,
            &self.purchase.listing,
            self.purchase.valid_for_seconds(),
        );
        limits.begin_check(&class, context.now_ms())?;
        let has_funds = ask_facilitator(&wallet, &instruction, &class).await?;
        self.is_proven = true;
        let permit = match early_permit {
            Some(permit) => permit,
            None => limits.take_permit(&self.spend.payer).await?,
        };

        self.lock(self.purchase.digest).await?;
        let attempt = Attempt {
            request: self.purchase.digest,
            idempotency_key: self.idempotency_key,
            buyer: recipient.sender,
            payer: Some(self.spend.payer.clone()),
            key: recipient.private_to,
            stranger: None,
            patience: self.patience(),
        };
        let (hold, is_owed) = loop {
            // What the payer has paid for is owed, even if no new payment can be taken.
            let admitted = self.check_new_payment(&wallet, has_funds).await;
            let source = Source::Wallet(recipient.capped, self.amount());
            let sources = [admitted.is_ok().then_some(source)];
            let earlier = match self.ledger().reserve(Some(&attempt), &sources).await? {
                Reserved::Funded { hold, .. } => break (hold, false),
                Reserved::Owed { hold, .. } => break (hold, true),
                Reserved::Earlier(earlier) => earlier,
                Reserved::Refused(shortfall) => {
                    if shortfall == Shortfall::Funds {
                        admitted?;
                    }
                    return Err(shortfall.into());
                }
            };
            // Credit has paid under this key just now, and the next attempt gets that result.
            let settlement = earlier.settlement.ok_or(Declined::StillRunning)?;
            if let Some(settlement) = self.if_still_owed(settlement).await? {
                let spend = self.spend.clone();
                self.ledger().stand_in(spend, settlement.id).await?;
                return self.collect(settlement, None).await.map(Admission::Earlier);
            }
        };
        Ok(Admission::New(Box::new(Verified {
            hold,
            is_owed,
            claimed: self,
            wallet,
            instruction,
            class,
            _permit: permit,
        })))
    }

    async fn check_new_payment(&self, wallet: &Wallet, has_funds: bool) -> Result<(), Declined> {
        let standing = self.ledger().standing(&self.spend.payer).await?;
        limits::check_standing(&standing, self.wallets.context.now_ms())?;
        if !has_funds {
            return Err(Declined::invalid(Verdict::TOO_LITTLE));
        }
        // An offer that was made before the facilitator stopped settling is still signed and sent.
        let admitted = wallet.health.admit(self.amount());
        admitted.map_err(|obstacle| Declined::Unavailable(obstacle.to_string()))?;
        self.time_left().map(drop)
    }

    fn time_left(&self) -> Result<Duration, Declined> {
        let last_second = self.credential.authorization.valid_before() - SETTLING_SECONDS;
        match u64::try_from(last_second - self.wallets.context.now_seconds()) {
            Ok(seconds) => Ok(Duration::from_secs(seconds + 1)),
            Err(_) => Err(Declined::invalid("The authorization has expired")),
        }
    }

    fn check_not_blocked(&self) -> Result<(), Declined> {
        match self.ledger().key(self.payers_key()) {
            Some(key) if !key.works() => Err(Declined::Blocked),
            _ => Ok(()),
        }
    }

    async fn classify(&self, wallet: &Wallet) -> Result<PayerClass, Declined> {
        if !self
            .credential
            .authorization
            .is_signed_by_payer(wallet.network)
        {
            return Ok(PayerClass::Unproven);
        }
        if self.ledger().has_paid(&self.spend.payer).await? {
            return Ok(PayerClass::Regular(self.spend.payer.clone()));
        }
        Ok(PayerClass::Newcomer)
    }

    /// `None` if it turns out to be rejected or delivered. The ledger then finds it no more.
    async fn if_still_owed(&self, settlement: Settlement) -> Result<Option<Settlement>, Declined> {
        if !settlement.delivered && is_spent_credit(self.ledger(), &settlement) {
            self.ledger().mark_delivered(settlement.id).await?;
            return Ok(None);
        }
        let settlement = self.resolve(settlement).await?;
        Ok((settlement.state != SettlementState::Rejected).then_some(settlement))
    }

    async fn resolve(&self, settlement: Settlement) -> Result<Settlement, tollbar_ledger::Error> {
        self.wallets
            .reconciler
            .resolve_if_pending(self.purchase.mode, settlement)
            .await
    }

    /// `result` is at hand only in the request that produced it.
    async fn collect(
        self,
        settlement: Settlement,
        result: Option<String>,
    ) -> Result<Box<Paid>, Declined> {
        match settlement.state {
            SettlementState::Pending => return Err(Declined::Pending(Box::new(settlement))),
            SettlementState::Rejected => return Err(Declined::Rejected(Box::new(settlement))),
            SettlementState::Settled => {}
        }
        let is_first = result.is_some();
        let result = match result {
            Some(result) => result,
            None => self
                .ledger()
                .settlement_result(settlement.id)
                .await?
                .ok_or(Declined::Spent)?,
        };
        Ok(Box::new(Paid {
            settlement,
            result,
            is_first,
            claimed: self,
        }))
    }

    async fn lock(&mut self, subject: Digest) -> Result<(), Declined> {
        let lock = Lock::take(self.ledger(), &self.spend.payer, subject, self.patience()).await?;
        self.locks.push(lock.ok_or(Declined::StillRunning)?);
        Ok(())
    }

    fn patience(&self) -> Duration {
        self.purchase.timeout + LOCK_MARGIN
    }

    /// The buyer that an address is. No key has this hash, so only the wallet itself can act as it.
    pub fn payers_key(&self) -> KeyHash {
        let address = self.credential.authorization.from.as_slice();
        KeyHash(self.wallets.context.signer.derive("wallet buyer", address))
    }

    fn ledger(&self) -> &Ledger {
        self.wallets.context.ledger(self.purchase.mode)
    }
}

/// Succeeds if the authorization is the payer's own, and returns whether the wallet holds enough.
async fn ask_facilitator(
    wallet: &Wallet,
    instruction: &Instruction,
    class: &PayerClass,
) -> Result<bool, Declined> {
    let verdict = wallet.verify(instruction).await;
    match verdict.map_err(|error| Declined::Unavailable(format!("the facilitator {error}")))? {
        Verdict::Valid => Ok(true),
        // A wallet that the first payment emptied can still show that it is the same payer.
        Verdict::TooLittle if *class != PayerClass::Unproven => Ok(false),
        Verdict::TooLittle => Err(Declined::invalid(Verdict::TOO_LITTLE)),
        Verdict::Spent => Err(Declined::Spent),
        Verdict::Invalid(reason) => Err(Declined::Invalid(reason)),
        Verdict::AccountRefused(_) => Err(Declined::Unavailable(Obstacle::NotSettling.to_string())),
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
        self.claimed.amount()
    }

    pub fn payers_key(&self) -> KeyHash {
        self.claimed.payers_key()
    }

    /// How long the call may run and still be paid for.
    pub fn time_left(&self) -> Result<Duration, Declined> {
        self.claimed.time_left()
    }

    /// Stores the settlement with the goods, asks the facilitator, and records how that went.
    pub async fn settle(self, goods: Goods) -> Result<Box<Paid>, Declined> {
        let result = goods.result.clone();
        let settlement = self.store_and_send(goods).await;
        self.claimed.ledger().release(self.hold);
        self.claimed.collect(settlement?, Some(result)).await
    }

    async fn store_and_send(&self, goods: Goods) -> Result<Settlement, Declined> {
        self.time_left()?;
        let ledger = self.claimed.ledger();
        let begun = ledger.begin_settlement(self.intent(goods)).await?;
        let ending = self.send(&begun).await;
        // If this cannot be recorded, the settlement is still there for the reconciler.
        let settlement = ledger
            .end_settlement(begun.id, ending)
            .await
            .unwrap_or(begun);
        tracing::debug!(settlement = settlement.id.0, state = ?settlement.state, "A wallet's payment was sent to be settled");
        if settlement.instruction.is_some() {
            self.claimed.wallets.reconciler.note_left_open();
        }
        Ok(settlement)
    }

    fn intent(&self, goods: Goods) -> Intent {
        let claimed = &self.claimed;
        Intent {
            spend: claimed.spend.clone(),
            protocol: claimed.credential.protocol.as_str().into(),
            network: self.wallet.network.id(),
            amount: self.amount(),
            digest: claimed.purchase.digest,
            idempotency_key: claimed.idempotency_key,
            key: goods.key.unwrap_or_else(|| claimed.payers_key()),
            label: goods.key.is_none().then(|| claimed.spend.payer.clone()),
            product: goods.product,
            duration_ms: goods.duration_ms,
            basis: goods.basis,
            instruction: serde_json::to_string(&self.instruction)
                .expect("an instruction always serializes"),
            result: goods.result,
        }
    }

    async fn send(&self, begun: &Settlement) -> Ending {
        match self.wallet.settle_new(&self.instruction).await {
            Settling::Settled(transaction) => {
                self.claimed.wallets.limits.check_was_paid(&self.class);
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
            Settling::Failed(_) if self.was_emptied(begun.at_ms / 1000).await => Ending::Rejected {
                reason: Verdict::TOO_LITTLE.into(),
                payer_at_fault: true,
                is_final: false,
            },
            Settling::Failed(reason) | Settling::Unknown(reason) => Ending::Unknown { reason },
        }
    }

    /// The chain is asked last, as it may be this very payment that left too little.
    async fn was_emptied(&self, since_seconds: i64) -> bool {
        let Verified {
            wallet,
            instruction,
            ..
        } = self;
        if !matches!(wallet.verify(instruction).await, Ok(Verdict::TooLittle)) {
            return false;
        }
        let fate = wallet
            .chain
            .fate(wallet.network, &instruction.authorization, since_seconds)
            .await;
        matches!(fate, Ok(Fate::Open))
    }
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
        let transaction = transaction.as_deref().unwrap_or_default();
        let at_seconds = ended_at_ms.unwrap_or_default() / 1000;
        Proof::new(
            network,
            payer,
            transaction,
            &self.claimed.credential,
            at_seconds,
        )
    }

    pub fn proves_payer(&self) -> bool {
        self.claimed.is_proven
    }

    /// From now on, the same request with a new authorization is a new sale.
    pub fn delivered(self: Box<Self>) {
        let deliveries = self.claimed.wallets.deliveries.clone();
        deliveries.spawn(async move {
            // If this fails, one more retry is free.
            let _ = self
                .claimed
                .ledger()
                .mark_delivered(self.settlement.id)
                .await;
            // The request stays locked until here.
            drop(self);
        });
    }
}
