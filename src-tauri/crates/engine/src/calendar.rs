//! The owner's calendar days, as spans of time.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::api::Error;

pub struct Calendar(TimeZone);

impl Calendar {
    /// `None` means this computer's zone.
    pub fn new(zone: Option<&str>) -> Result<Calendar, Error> {
        let unknown =
            |error| Error::invalid(format!("The time zone cannot be used: {error}."), "Name one like Europe/Berlin.");
        zone.map_or_else(|| Ok(TimeZone::system()), |name| TimeZone::get(name.trim())).map(Calendar).map_err(unknown)
    }

    pub fn day(typed: &str) -> Result<Date, Error> {
        let day = typed.trim().parse::<Date>().ok().filter(|day| (1970..3000).contains(&day.year()));
        day.ok_or_else(|| Error::invalid(format!("\"{:.40}\" is not a date.", typed.trim()), "Write it as 2027-01-31."))
    }

    pub fn day_of(&self, at_ms: i64) -> Date {
        Timestamp::from_millisecond(at_ms).unwrap_or_default().to_zoned_datetime(self.0.clone()).date()
    }

    /// This many days that end today, oldest first.
    pub fn last_days(&self, count: u16) -> Vec<Date> {
        let first = self.day_of(tollbar_ledger::now_ms()).saturating_sub((i64::from(count) - 1).days());
        first.series(1.day()).take(count.into()).collect()
    }

    pub fn start_ms(&self, day: Date) -> i64 {
        day.to_zoned_datetime(self.0.clone()).map_or(i64::MAX, |start| start.timestamp().as_millisecond())
    }

    pub fn end_ms(&self, day: Date) -> i64 {
        self.start_ms(day.saturating_add(1.day()))
    }

    /// Both days are included, and one that is left out sets no bound.
    pub fn span_ms(&self, from: Option<&str>, to: Option<&str>) -> Result<Range<i64>, Error> {
        let (from, to) = (from.map(Calendar::day).transpose()?, to.map(Calendar::day).transpose()?);
        match from.zip(to) {
            Some((from, to)) if from > to => {
                Err(Error::invalid(format!("{from} is after {to}."), "Swap the two dates."))
            }
            _ => Ok(from.map_or(0, |day| self.start_ms(day))..to.map_or(i64::MAX, |day| self.end_ms(day))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_follow_the_owners_clock_through_daylight_saving() {
        let calendar = Calendar(TimeZone::posix("NST3:30NDT,M3.2.0,M11.1.0").unwrap());
        let spans =
            ["2027-03-13", "2027-03-14", "2027-03-15"].map(|day| calendar.span_ms(Some(day), Some(day)).unwrap());
        assert_eq!(spans.clone().map(|span| (span.end - span.start) / 3_600_000), [24, 23, 24]);
        assert_eq!(spans[0].start % 86_400_000, 3 * 3_600_000 + 1_800_000);
    }
}
