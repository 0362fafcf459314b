//! Amounts of money, and the mode (test or live) that they count in.

mod micros;
mod mode;
mod parse;

pub use micros::Micros;
pub use mode::Mode;
pub use parse::AmountError;
