//! Whether the facilitator will settle a payment, as far as that can be known before a tool runs.
//!
//! A facilitator that has turned the seller's account down, or whose settling keeps failing, may still verify
//! payments. So that is remembered as a refusal, and no wallet's call runs meanwhile. It ends in one of three ways:
//!
//! - A probe settles. That is a valid payment of nothing, from a wallet that was made for it.
//! - A probe met the refusal, and a later one is only declined for its amount.
//! - A payment that was pending settles.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU32};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tollbar_money::Micros;

use super::facilitator::Probed;
use super::{
    AccountFault, Authorization, Instruction, Listing, Settling, Support, Verdict, Wallet,
};
use crate::ServiceError;

/// After this many failures in a row, a probe asks whether the facilitator or the payers are at fault.
const FAILURES_BEFORE_PROBE: u32 = 3;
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
    /// One that is only declined ends the refusal.
    Conclusive,
    /// The facilitator declines a probe before it looks at the account.
    Inconclusive,
}

impl Refusal {
    /// Whether probes cannot show its end, so that the owner has to set the rail up again.
    pub fn needs_set_up(&self) -> bool {
        self.probes == Probes::Inconclusive
    }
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
    failed_verifies: FailureRun,
    failed_settles: FailureRun,
    support_read_ms: AtomicI64,
}

/// Counts failures in a row.
#[derive(Default)]
struct FailureRun(AtomicU32);

impl FailureRun {
    /// Whether this failure makes a run. The count then starts again.
    fn add(&self) -> bool {
        self.0.fetch_add(1, Relaxed) % FAILURES_BEFORE_PROBE == FAILURES_BEFORE_PROBE - 1
    }

    fn end(&self) {
        self.0.store(0, Relaxed);
    }
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Health {
    pub fn new(findings: Findings) -> Health {
        Health {
            findings: watch::Sender::new(findings),
            failed_verifies: FailureRun::default(),
            failed_settles: FailureRun::default(),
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
        is_supported && refusal.is_none()
    }

    /// Lets a payment go on to its tool.
    pub fn admit(&self, amount: Micros) -> Result<(), Obstacle> {
        let findings = self.findings();
        if !self.is_open() {
            return Err(Obstacle::NotSettling);
        }
        if amount < findings.minimum() {
            return Err(Obstacle::BelowMinimum(findings.minimum()));
        }
        Ok(())
    }

    fn change(&self, change: impl FnOnce(&mut Findings)) {
        self.findings.send_if_modified(|findings| {
            let before = *findings;
            change(findings);
            *findings != before
        });
    }

    fn note_refusal(&self, fault: AccountFault) {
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

    fn note_probe(&self, probed: Probed) {
        self.change(|findings| {
            let Some(refusal) = findings.refusal else {
                return;
            };
            findings.refusal = match (probed, refusal.probes) {
                (Probed::Settled, _) | (Probed::Declined, Probes::Conclusive) => None,
                (Probed::Declined, _) => Some(Refusal {
                    probes: Probes::Inconclusive,
                    ..refusal
                }),
                // An outage says nothing of the account.
                (Probed::Fault(AccountFault::KeepsFailing), _)
                    if refusal.fault != AccountFault::KeepsFailing =>
                {
                    Some(refusal)
                }
                (Probed::Fault(fault), _) => Some(Refusal {
                    fault,
                    probes: Probes::Conclusive,
                    ..refusal
                }),
            };
        });
    }

    /// For a probe that has confirmed a run of failures.
    fn note_outage(&self, probed: Probed) {
        if self.findings().refusal.is_none() {
            self.note_refusal(AccountFault::KeepsFailing);
        }
        self.note_probe(probed);
    }
}

/// Every question to the facilitator goes through these, so that what it says of the account is noted.
impl Wallet {
    pub async fn verify(&self, instruction: &Instruction) -> Result<Verdict, ServiceError> {
        let verdict = self.facilitator.verify(instruction).await;
        match verdict {
            Ok(Verdict::AccountRefused(fault)) => self.health.note_refusal(fault),
            Ok(_) => self.health.failed_verifies.end(),
            // Anyone can send a payment that makes a facilitator fail, so a probe decides.
            Err(_) if self.health.failed_verifies.add() && !self.verifies_probe().await => {
                let probed = Probed::Fault(AccountFault::KeepsFailing);
                self.health.note_outage(probed);
            }
            Err(_) => {}
        }
        verdict
    }

    /// For a payment's first attempt, whose failure counts towards a run.
    pub async fn settle_new(&self, instruction: &Instruction) -> Settling {
        let settling = self.settle(instruction).await;
        let has_failed = matches!(settling, Settling::Unknown(_) | Settling::Failed(_));
        if has_failed && self.health.failed_settles.add() {
            match (self.facilitator.probe(&self.of_nothing()).await, &settling) {
                // A payer can cause a failure that has a reason.
                (Probed::Settled, _) | (Probed::Declined, Settling::Failed(_)) => {}
                (probed, _) => self.health.note_outage(probed),
            }
        }
        settling
    }

    /// Asking twice moves no money twice, but the second answer says nothing about the first attempt.
    pub async fn settle(&self, instruction: &Instruction) -> Settling {
        let sent_ms = now_ms();
        let settling = self.facilitator.settle(instruction).await;
        match settling {
            Settling::Settled(_) => {
                self.health.failed_settles.end();
                self.health.note_settlement(sent_ms);
            }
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
        let Some(refusal) = self.health.findings().refusal else {
            return;
        };
        if refusal.fault == AccountFault::KeepsFailing && !self.verifies_probe().await {
            return;
        }
        let probed = self.facilitator.probe(&self.of_nothing()).await;
        self.health.note_probe(probed);
    }

    /// Whether the facilitator gives any verdict.
    async fn verifies_probe(&self) -> bool {
        self.facilitator.verify(&self.of_nothing()).await.is_ok()
    }

    fn of_nothing(&self) -> Instruction {
        let valid_before = now_ms() / 1000 + PROBE_VALID_SECONDS;
        let authorization = Authorization::for_nothing(self.pay_to, self.network, valid_before);
        let listing = Listing {
            url: "mcp://tool/probe".into(),
            tool: None,
        };
        self.instruction(authorization, &listing, PROBE_VALID_SECONDS)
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
