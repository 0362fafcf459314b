//! The ways to pay that are set up now: a snapshot that requests read without a lock.

use std::sync::Arc;

use arc_swap::ArcSwap;
use tollbar_money::Mode;
use tollbar_rails::Rail;
use tollbar_rails::providers::test::{self, TestProvider};
use tollbar_rails::wallet::Wallet;
use tollbar_tokens::Signer;

/// What the owner has set up, by mode.
#[derive(Default)]
pub struct RailSet {
    /// In the order in which buyers see them.
    pub providers: [Vec<Rail>; 2],
    pub wallets: [Option<Arc<Wallet>>; 2],
}

pub struct Rails {
    current: ArcSwap<RailSet>,
    test: Arc<TestProvider>,
}

impl Rails {
    pub(crate) fn new(signer: &Signer) -> Rails {
        let signing_key = signer.derive::<32>("test rail", &[]);
        Rails {
            current: ArcSwap::default(),
            test: Arc::new(TestProvider::new(&signing_key)),
        }
    }

    pub fn set(&self, rails: RailSet) {
        self.current.store(Arc::new(rails));
    }

    /// The test rail is not among them, as only the local listener offers it.
    pub fn providers(&self, mode: Mode) -> Vec<Rail> {
        self.current.load().providers[mode].clone()
    }

    /// The providers that can be asked what has happened.
    pub fn askable(&self, mode: Mode) -> Vec<Rail> {
        let mut providers = self.providers(mode);
        providers.retain(|rail| rail.kind().can_be_asked);
        providers
    }

    /// By the name that the ledger has for it, so the test rail too.
    pub(crate) fn provider(&self, mode: Mode, name: &str) -> Option<Rail> {
        if name == test::KIND.name {
            return Some(self.test.clone());
        }
        self.providers(mode)
            .into_iter()
            .find(|rail| rail.kind().name == name)
    }

    /// The built-in checkout for play money.
    pub fn test(&self) -> &Arc<TestProvider> {
        &self.test
    }

    pub fn wallet(&self, mode: Mode) -> Option<Arc<Wallet>> {
        self.current.load().wallets[mode].clone()
    }

    /// The wallet rail, while wallets may be offered to pay through it.
    pub fn open_wallet(&self, mode: Mode) -> Option<Arc<Wallet>> {
        self.wallet(mode).filter(|wallet| wallet.health.is_open())
    }
}
