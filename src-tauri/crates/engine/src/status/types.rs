//! How Tollbar stands as a whole.

use crate::backups::Pause;
use crate::confinement::ConfinementNotice;
use crate::data::data;
use crate::error::Error;
use crate::listeners::LocalListener;
use crate::prices::CatalogWarning;
use crate::publishing::PublicListener;

data! {
    pub struct GetStatus {}

    pub struct Status {
        pub version: String,
        pub data_dir: String,
        pub local: LocalListener,
        /// Null until the owner sets a public address.
        pub public: Option<PublicListener>,
        pub pause: Option<Pause>,
        /// Set while a ledger cannot be written.
        pub ledger_problem: Option<Error>,
        /// Set while a facilitator settles nothing, so that wallets cannot pay.
        pub wallet_problem: Option<Error>,
        pub catalog_warnings: Vec<CatalogWarning>,
        pub confinement_notices: Vec<ConfinementNotice>,
        pub samples: Vec<SampleView>,
    }

    pub struct SampleView {
        pub name: String,
        pub description: String,
    }
}
