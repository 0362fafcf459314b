//! How the owner appears on buyers' pages.

use tollbar_money::Micros;

use crate::data::data;

data! {
    pub struct GetSeller {}

    pub struct SellerView {
        pub name: Option<String>,
        pub tagline: Option<String>,
        pub contact_url: Option<String>,
        pub terms_url: Option<String>,
        pub amounts_micros: Vec<Micros>,
    }

    /// What is left out stays as it is, and an empty text clears its field.
    #[ts(optional_fields)]
    pub struct SellerSet {
        pub name: Option<String>,
        pub tagline: Option<String>,
        /// An email address or a web address.
        pub contact: Option<String>,
        pub terms: Option<String>,
        /// From one to five amounts of credit to offer, as typed.
        pub amounts: Option<Vec<String>>,
    }
}
