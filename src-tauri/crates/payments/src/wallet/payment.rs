//! One authorization, from its arrival to the goods that it pays for.
//!
//! Locks are always taken in one order: the nonce, the idempotency key, the request. The last is held
//! until the reply is known to have left, so a payer's identical requests go one after another, and
//! each finds whatever the one before paid for and did not get.

use std::sync::Arc;
use std::time::Duration;

use data_encoding::HEXLOWER;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;
use tollbar_ledger::{
    Basis, Digest, Ending, Intent, KeyHash, Ledger, Product, Settlement, SettlementState, Spend,
};
use tollbar_limits::{KeyedGuard, KeyedLock};
use tollbar_money::{Micros, Mode};
use tollbar_rails::wallet::{
    Challenge, Credential, Fate, Instruction, Obstacle, Proof, Settling, Verdict, Wallet,
};

use super::declined::Declined;
use super::limits::{self, PayerClass, WalletLimits};
use super::quote::{Purchase, SETTLING_SECONDS};
use super::reconciler::{Reconciler, Subject};
use crate::context::Context;

/// What another payment may take beyond its call: to be verified, settled and looked up on the chain.
const LOCK_MARGIN: Duration = Duration::from_secs(90);

/// What all wallets' payments share.
pub struct Wallets {
    context: Arc<Context>,
    limits: WalletLimits,
    locks: Arc<KeyedLock<Subject>>,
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
    locks: Vec<KeyedGuard<Subject>>,
    /// Whether this request showed the payer's signature to be good. A known nonce shows nothing.
    is_proven: bool,
}

/// Which of a payer's earlier purchases a new authorization may collect.
#[derive(Clone, Copy)]
pub enum ResultScope {
    AnyKey,
    /// Results are private to each key, or to the address where there is none.
    Key(Option<KeyHash>),
}

/// An authorization that the facilitator has found good.
pub struct Verified {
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
        let locks = Arc::new(KeyedLock::default());
        Wallets {
            reconciler: Reconciler::new(context.clone(), locks.clone()),
            limits: WalletLimits::default(),
            deliveries: TaskTracker::new(),
            context,
            locks,
        }
    }

    /// `None` if no wallet could pay this price now. Nothing is stored. `realm` is the listener's host.
    pub fn challenge(
        &self,
        purchase: &Purchase,
        price: Micros,
        realm: &str,
        sentence: &str,
    ) -> Option<Challenge> {
        purchase.challenge(&self.context, price, realm, sentence)
    }

    /// Locks the nonce and looks it up. A known one gets its result, if it comes with its own quote id
    /// and its own request.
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

    /// Checks the authorization against its quote and with the facilitator. If this payer has paid for
    /// this request and not received it, that is what the authorization gets, and it is never settled.
    pub async fn verify(mut self, scope: ResultScope) -> Result<Admission<Verified>, Declined> {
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

        if let Some(earlier) = self.earlier_settlement(scope).await? {
            self.ledger()
                .stand_in(self.spend.clone(), earlier.id)
                .await?;
            return self.collect(earlier, None).await.map(Admission::Earlier);
        }
        let standing = self.ledger().standing(&self.spend.payer).await?;
        limits::check_standing(&standing, context.now_ms())?;
        if !has_funds {
            return Err(Declined::invalid(Verdict::TOO_LITTLE));
        }
        // An offer that was made before the facilitator stopped settling is still signed and sent.
        wallet
            .health
            .admit(self.amount())
            .map_err(|obstacle| Declined::Unavailable(obstacle.to_string()))?;

        let verified = Verified {
            claimed: self,
            wallet,
            instruction,
            class,
            _permit: permit,
        };
        verified.time_left()?;
        Ok(Admission::New(Box::new(verified)))
    }

    fn check_not_blocked(&self) -> Result<(), Declined> {
        match self.ledger().key(self.payers_key()) {
            Some(key) if key.revoked || key.buyer.terms.blocked => Err(Declined::Blocked),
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

    /// What this payer has paid, or may have paid, for this request: under its idempotency key, or undelivered.
    async fn earlier_settlement(
        &mut self,
        scope: ResultScope,
    ) -> Result<Option<Settlement>, Declined> {
        let request = self.purchase.digest;
        let payers_key = self.payers_key();
        let is_in_scope = |settlement: &Settlement| match scope {
            ResultScope::AnyKey => true,
            ResultScope::Key(key) => settlement.key == key.unwrap_or(payers_key),
        };
        let mut keyed = None;
        if let Some(key) = self.idempotency_key {
            self.lock(key).await?;
            let with_key = self
                .ledger()
                .payers_keyed_settlements(&self.spend.payer, key)
                .await?;
            keyed = with_key.into_iter().rfind(is_in_scope);
        }
        if keyed.as_ref().is_some_and(|keyed| keyed.digest != request) {
            return Err(Declined::Conflict);
        }
        self.lock(request).await?;
        let ledger = self.ledger();
        let candidates = match keyed {
            Some(keyed) => vec![ledger.settlement(keyed.id).await?],
            None => ledger.undelivered(&self.spend.payer, request).await?,
        };
        for candidate in candidates.into_iter().filter(is_in_scope) {
            if is_spent_credit(ledger, &candidate) {
                ledger.mark_delivered(candidate.id).await?;
                continue;
            }
            let settlement = self.resolve(candidate).await?;
            if settlement.state != SettlementState::Rejected {
                return Ok(Some(settlement));
            }
        }
        Ok(None)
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

    async fn lock(&mut self, digest: Digest) -> Result<(), Declined> {
        let subject = Subject {
            mode: self.purchase.mode,
            payer: self.spend.payer.clone(),
            digest,
        };
        let deadline = Instant::now() + self.purchase.timeout + LOCK_MARGIN;
        let lock = self.wallets.locks.lock(subject, deadline).await;
        self.locks.push(lock.ok_or(Declined::StillRunning)?);
        Ok(())
    }

    /// The buyer that an address is. No key has this hash, so only the wallet itself can act as it.
    fn payers_key(&self) -> KeyHash {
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
        let last_second = self.instruction.authorization.valid_before() - SETTLING_SECONDS;
        match u64::try_from(last_second - self.claimed.wallets.context.now_seconds()) {
            Ok(seconds) => Ok(Duration::from_secs(seconds + 1)),
            Err(_) => Err(Declined::invalid("The authorization has expired")),
        }
    }

    /// Stores the settlement with the goods, asks the facilitator, and records how that went.
    pub async fn settle(self, goods: Goods) -> Result<Box<Paid>, Declined> {
        self.time_left()?;
        let ledger = self.claimed.ledger();
        let result = goods.result.clone();
        let begun = ledger.begin_settlement(self.intent(goods)).await?;
        let ending = self.send(&begun).await;
        // If this cannot be recorded, the settlement is still there for the reconciler.
        let settlement = ledger
            .end_settlement(begun.id, ending)
            .await
            .unwrap_or(begun);
        tracing::debug!(settlement = ?settlement.id, state = ?settlement.state, "A wallet's payment was sent to be settled");
        if settlement.instruction.is_some() {
            self.claimed.wallets.reconciler.note_left_open();
        }
        self.claimed.collect(settlement, Some(result)).await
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
        match self.wallet.settle(&self.instruction).await {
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
