//! What the owner sells, and what one call costs. No I/O.
//!
//! A [`PlanDraft`] is read into a [`Plan`], which is stored. Together with its tool's schema, a plan
//! makes a [`Tariff`], which gives each call a [`Quote`].
//!
//! Whatever has no price here is hidden, and whatever is in doubt costs the most that it could.

mod change;
mod condition;
mod draft;
mod form;
mod gauge;
mod item;
mod measure;
mod plan;
mod price;
mod prices;
mod reach;
mod reading;
mod schema;
mod tariff;
mod uris;

pub use change::{PlanChange, RulesChange};
pub use condition::{Condition, Operator};
pub use draft::{PlanDraft, PriceDraft, RuleDraft, UnitDraft};
pub use form::{FormField, form_of};
pub use item::{Item, ItemKind};
pub use plan::{Plan, PlanError, PlanField, Rule};
pub use price::Price;
pub use prices::{Priced, Prices, SchemaChange, input_schema};
pub use reading::ArgumentError;
pub use schema::{Field, ValueKind};
pub use tariff::{Quote, QuoteError, Tariff};
pub use uris::Uris;
