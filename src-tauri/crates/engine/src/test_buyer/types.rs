//! The test buyer, which buys one call through the real listener.

use tollbar_pricing::Item;

use crate::data::data;

data! {
    pub struct TryCall {
        pub server: String,
        pub item: Item,
        /// A JSON object, as text, so that large numbers keep their digits.
        pub arguments: String,
    }

    pub struct Trial {
        /// In order. If the trial failed, the last step is the one that did.
        pub steps: Vec<TrialStep>,
        pub succeeded: bool,
        /// The text of the answer.
        pub result: Option<String>,
        pub charged_micros: tollbar_money::Micros,
    }

    pub struct TrialStep {
        pub kind: TrialStepKind,
        pub ok: bool,
        pub title: String,
        pub detail: String,
        pub duration_ms: u32,
    }

    #[serde(rename_all = "snake_case")]
    pub enum TrialStepKind {
        Call,
        /// The 402.
        Offer,
        Pay,
        Webhook,
        /// Takes the place of the 402 and the payment on a live server.
        Gift,
        Retry,
    }
}
