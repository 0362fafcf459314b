//! Ranges of days.

use crate::data::data;

data! {
    /// Calendar days in the owner's time zone. With nothing set, it is all time.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct DateRange {
        /// As `2027-01-31`. Both days are included.
        pub from: Option<String>,
        pub to: Option<String>,
        /// This many days that end today, in place of `from` and `to`.
        pub last_days: Option<u16>,
        /// An IANA name such as `Asia/Kathmandu`. Null means this computer's.
        pub time_zone: Option<String>,
    }

    /// Hours for one day, days for up to 100, then weeks from Monday, and months beyond a year.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Step {
        Hour,
        Day,
        Week,
        Month,
    }
}
