//! Whether the facilitator will settle a payment, as far as that can be known before a tool runs.
//!
//! A facilitator that has turned the seller's account down still verifies payments, so the refusal is remembered
//! and wallets are offered nothing meanwhile. It ends in one of two ways:
//!
//! - A probe, which is a payment that nobody signed, was refused for the account's sake and no longer is.
//! - A real payment settles. Where probes tell nothing, one is let through every few minutes as a trial.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tollbar_money::Micros;

use super::{
    AccountFault, Authorization, Instruction, Listing, Settling, Support, Verdict, Wallet,
};
use crate::ServiceError;

const TRIAL_PAUSE_MS: i64 = 5 * 60 * 1000;
/// Minimums follow the price of gas.
const SUPPORT_LASTS_MS: i64 = 10 * 60 * 1000;
const PROBE_VALID_SECONDS: i64 = 300;

/// What a facilitator has said. It is stored with the rail's settings, so that it outlives a restart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// `None` until it has been asked.
    pub support: Option<Support>,
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub fault: AccountFault,
    pub since_ms: i64,
    probes: Probes,
}

/// What probes can show about one refusal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Probes {
    Untried,
    /// One that is not refused for the account's sake ends the refusal.
    Conclusive,
    /// The facilitator looks at the signature before the account.
    Inconclusive,
}

impl Findings {
    /// What holds once the owner has set the same facilitator up again, which may have mended the account.
    pub fn after_set_up(self) -> Findings {
        let refusal = self.refusal.map(|refusal| Refusal {
            probes: Probes::Conclusive,
            ..refusal
        });
        Findings {
            support: None,
            refusal,
        }
    }

    pub fn minimum(&self) -> Micros {
        match self.support {
            Some(Support::Settles { minimum }) => minimum,
            _ => Micros::ZERO,
        }
    }
}

/// Why a payment cannot be taken, in words for its buyer.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the seller's facilitator is not settling payments")]
    NotSettling,
    #[error("the seller's facilitator settles nothing below {0}")]
    BelowMinimum(Micros),
}

pub struct Health {
    findings: watch::Sender<Findings>,
    next_trial_ms: AtomicI64,
    support_read_ms: AtomicI64,
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Health {
    pub fn new(findings: Findings) -> Health {
        Health {
            findings: watch::Sender::new(findings),
            next_trial_ms: AtomicI64::new(now_ms() + TRIAL_PAUSE_MS),
            support_read_ms: AtomicI64::new(if findings.support.is_some() {
                now_ms()
            } else {
                0
            }),
        }
    }

    pub fn findings(&self) -> Findings {
        *self.findings.borrow()
    }

    pub fn changes(&self) -> watch::Receiver<Findings> {
        self.findings.subscribe()
    }

    /// Whether a wallet may be offered to pay at all.
    pub fn is_open(&self) -> bool {
        let Findings { support, refusal } = self.findings();
        let is_supported = matches!(support, None | Some(Support::Settles { .. }));
        is_supported && (refusal.is_none() || now_ms() >= self.next_trial_ms.load(Relaxed))
    }

    /// Lets a payment go on to its tool. During a refusal, that payment is the trial.
    pub fn admit(&self, amount: Micros) -> Result<(), Obstacle> {
        let findings = self.findings();
        if !self.is_open() {
            return Err(Obstacle::NotSettling);
        }
        if amount < findings.minimum() {
            return Err(Obstacle::BelowMinimum(findings.minimum()));
        }
        if findings.refusal.is_some() {
            self.put_trial_off();
        }
        Ok(())
    }

    fn put_trial_off(&self) {
        self.next_trial_ms.store(now_ms() + TRIAL_PAUSE_MS, Relaxed);
    }

    fn change(&self, change: impl FnOnce(&mut Findings)) {
        self.findings.send_if_modified(|findings| {
            let before = *findings;
            change(findings);
            *findings != before
        });
    }

    fn note_refusal(&self, fault: AccountFault) {
        self.put_trial_off();
        self.change(|findings| {
            let first = Refusal {
                fault,
                since_ms: now_ms(),
                probes: Probes::Untried,
            };
            findings.refusal = Some(Refusal {
                fault,
                ..findings.refusal.unwrap_or(first)
            });
        });
    }

    /// A payment that was sent before the refusal began may have been the last that the account allowed.
    fn note_settlement(&self, sent_ms: i64) {
        self.change(|findings| {
            findings.refusal = findings
                .refusal
                .filter(|refusal| refusal.since_ms >= sent_ms)
        });
    }

    fn note_probe(&self, fault: Option<AccountFault>) {
        if fault.is_some() {
            self.put_trial_off();
        }
        self.change(|findings| {
            let Some(refusal) = findings.refusal else {
                return;
            };
            findings.refusal = match (fault, refusal.probes) {
                (Some(fault), _) => Some(Refusal {
                    fault,
                    probes: Probes::Conclusive,
                    ..refusal
                }),
                (None, Probes::Conclusive) => None,
                (None, _) => Some(Refusal {
                    probes: Probes::Inconclusive,
                    ..refusal
                }),
            };
        });
    }
}

/// Every question to the facilitator goes through these, so that what it says of the account is noted.
impl Wallet {
    pub async fn verify(&self, instruction: &Instruction) -> Result<Verdict, ServiceError> {
        let verdict = self.facilitator.verify(instruction).await?;
        if let Verdict::AccountRefused(fault) = verdict {
            self.health.note_refusal(fault);
        }
        Ok(verdict)
    }

    /// Asking twice moves no money twice, but the second answer says nothing about the first attempt.
    pub async fn settle(&self, instruction: &Instruction) -> Settling {
        let sent_ms = now_ms();
        let settling = self.facilitator.settle(instruction).await;
        match settling {
            Settling::Settled(_) => self.health.note_settlement(sent_ms),
            Settling::AccountRefused(fault) => self.health.note_refusal(fault),
            _ => {}
        }
        settling
    }

    pub async fn read_support(&self) -> Result<(), ServiceError> {
        let support = self.facilitator.support(self.network).await?;
        self.health.support_read_ms.store(now_ms(), Relaxed);
        self.health
            .change(|findings| findings.support = Some(support));
        Ok(())
    }

    /// Asks whether a refusal still holds. It moves no money, and does nothing unless there is one.
    pub async fn probe(&self) {
        let findings = self.health.findings();
        if findings
            .refusal
            .is_none_or(|refusal| refusal.probes == Probes::Inconclusive)
        {
            return;
        }
        let amount = findings.minimum().max(Micros::DOLLAR);
        let unsigned =
            Authorization::unsigned(self.pay_to, amount, now_ms() / 1000 + PROBE_VALID_SECONDS);
        let listing = Listing {
            url: "mcp://tool/probe".into(),
            tool: None,
        };
        if let Ok(fault) = self
            .facilitator
            .probe(&self.instruction(unsigned, &listing, PROBE_VALID_SECONDS))
            .await
        {
            self.health.note_probe(fault);
        }
    }

    /// Asks whatever is due. What cannot be learnt now stays as it was.
    pub async fn refresh_health(&self) {
        self.probe().await;
        let is_supported = matches!(
            self.health.findings().support,
            Some(Support::Settles { .. })
        );
        if !is_supported || now_ms() - self.health.support_read_ms.load(Relaxed) >= SUPPORT_LASTS_MS
        {
            let _ = self.read_support().await;
        }
    }
}
