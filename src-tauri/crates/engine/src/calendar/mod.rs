//! The owner's calendar days, as spans of time.

pub mod types;

use std::ops::{Range, RangeInclusive};

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::error::Error;

pub use types::*;

const HOUR_MS: usize = 3_600_000;

impl DateRange {
    pub(crate) fn span_ms(&self) -> Result<Range<i64>, Error> {
        Calendar::new(self.time_zone.as_deref())?.span_ms(self)
    }
}

pub struct Calendar(TimeZone);

impl Calendar {
    /// `None` means this computer's zone.
    pub fn new(zone: Option<&str>) -> Result<Calendar, Error> {
        let unknown = |error| {
            Error::invalid(
                format!("The time zone cannot be used: {error}."),
                "Name one like Europe/Berlin.",
            )
        };
        zone.map_or_else(|| Ok(TimeZone::system()), |name| TimeZone::get(name.trim()))
            .map(Calendar)
            .map_err(unknown)
    }

    fn day(typed: &str) -> Result<Date, Error> {
        let day = typed
            .trim()
            .parse::<Date>()
            .ok()
            .filter(|day| (1970..2200).contains(&day.year()));
        day.ok_or_else(|| {
            Error::invalid(
                format!("\"{:.40}\" is not a date.", typed.trim()),
                "Write it as 2027-01-31.",
            )
        })
    }

    pub fn day_of(&self, at_ms: i64) -> Date {
        Timestamp::from_millisecond(at_ms)
            .unwrap_or_default()
            .to_zoned_datetime(self.0.clone())
            .date()
    }

    /// This many days that end today, oldest first.
    pub fn last_days(&self, count: u16) -> Vec<Date> {
        let first = self
            .day_of(tollbar_ledger::now_ms())
            .saturating_sub((i64::from(count) - 1).days());
        first.series(1.day()).take(count.into()).collect()
    }

    pub fn start_ms(&self, day: Date) -> i64 {
        day.to_zoned_datetime(self.0.clone())
            .map_or(i64::MAX, |start| start.timestamp().as_millisecond())
    }

    pub fn end_ms(&self, day: Date) -> i64 {
        self.start_ms(day.saturating_add(1.day()))
    }

    pub fn moment(&self, at_ms: i64) -> String {
        Timestamp::from_millisecond(at_ms)
            .unwrap_or_default()
            .to_zoned_datetime(self.0.clone())
            .strftime("%F at %R %Z")
            .to_string()
    }

    /// RFC 3339, with the offset of that moment.
    pub fn timestamp(&self, at_ms: i64) -> String {
        let at = Timestamp::from_millisecond(at_ms).unwrap_or_default();
        format!("{:.3}", at.display_with_offset(self.0.to_offset(at)))
    }

    fn ends(&self, range: &DateRange) -> Result<(Option<Date>, Option<Date>), Error> {
        let from = range.from.as_deref().map(Calendar::day).transpose()?;
        let to = range.to.as_deref().map(Calendar::day).transpose()?;
        match (from, to, range.last_days) {
            (None, None, Some(count @ 1..=3660)) => {
                let days = self.last_days(count);
                Ok((days.first().copied(), days.last().copied()))
            }
            (.., Some(_)) => Err(Error::invalid(
                "That range cannot be used.",
                "Give dates, or from 1 to 3660 days.",
            )),
            (Some(from), Some(to), _) if from > to => Err(Error::invalid(
                format!("{from} is after {to}."),
                "Swap the two dates.",
            )),
            (from, to, _) => Ok((from, to)),
        }
    }

    pub fn span_ms(&self, range: &DateRange) -> Result<Range<i64>, Error> {
        let (from, to) = self.ends(range)?;
        Ok(from.map_or(0, |day| self.start_ms(day))..to.map_or(i64::MAX, |day| self.end_ms(day)))
    }

    /// An open end reaches today, and all that is on file.
    pub fn days(
        &self,
        range: &DateRange,
        on_file_ms: Range<i64>,
    ) -> Result<RangeInclusive<Date>, Error> {
        let (from, to) = self.ends(range)?;
        let now_ms = tollbar_ledger::now_ms();
        let on_file_ms = if on_file_ms.is_empty() {
            now_ms..now_ms
        } else {
            on_file_ms
        };
        let to = to.unwrap_or_else(|| {
            self.day_of(now_ms.max(on_file_ms.end - 1))
                .max(from.unwrap_or(Date::MIN))
        });
        Ok(from.unwrap_or_else(|| self.day_of(now_ms.min(on_file_ms.start)).min(to))..=to)
    }

    /// The start of each bar of a chart, and the end of the last.
    pub fn buckets(&self, days: &RangeInclusive<Date>) -> (Step, Vec<i64>) {
        let all: Vec<Date> = days
            .start()
            .series(1.day())
            .take_while(|day| day <= days.end())
            .collect();
        let start_ms = self.start_ms(*days.start());
        let end_ms = self.end_ms(*days.end());
        let (step, starts_one): (_, fn(&Date) -> bool) = match all.len() {
            ..=1 => {
                return (
                    Step::Hour,
                    (start_ms..end_ms)
                        .step_by(HOUR_MS)
                        .chain([end_ms])
                        .collect(),
                );
            }
            2..=100 => (Step::Day, |_| true),
            101..=366 => (Step::Week, |day| day.weekday() == Weekday::Monday),
            _ => (Step::Month, |day| day.day() == 1),
        };
        let later = all
            .into_iter()
            .skip(1)
            .filter(starts_one)
            .map(|day| self.start_ms(day));
        (
            step,
            [start_ms]
                .into_iter()
                .chain(later)
                .chain([end_ms])
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_follow_the_owners_clock_through_daylight_saving() {
        let calendar = Calendar(TimeZone::posix("NST3:30NDT,M3.2.0,M11.1.0").unwrap());
        let days = ["2027-03-13", "2027-03-14", "2027-11-07"].map(|day| day.parse().unwrap());
        assert_eq!(
            days.map(|day| calendar.buckets(&(day..=day)).1.len() - 1),
            [24, 23, 25]
        );
        assert_eq!(
            calendar.timestamp(calendar.end_ms(days[1])),
            "2027-03-15T00:00:00.000-02:30"
        );
    }
}
