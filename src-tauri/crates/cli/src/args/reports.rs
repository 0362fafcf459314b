//! `earnings`, `calls` and `export`.

use std::path::PathBuf;

use tollbar_engine::api::{DateRange, ExportFormat, ExportSubject};

use super::api_word;

#[derive(clap::Args)]
pub struct RangeArgs {
    /// The first day, as 2027-01-31
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// The last day
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// This many days that end today
    #[arg(long, value_name = "N", conflicts_with_all = ["from", "to"])]
    days: Option<u16>,
    /// One calendar month, as 2027-01
    #[arg(long, value_parser = first_day, conflicts_with_all = ["from", "to", "days"])]
    month: Option<jiff::civil::Date>,
    /// Whose days they are, as Europe/Berlin [default: this computer's]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
}

fn first_day(month: &str) -> Result<jiff::civil::Date, &'static str> {
    format!("{}-01", month.trim())
        .parse()
        .map_err(|_| "write it as 2027-01")
}

impl From<RangeArgs> for DateRange {
    fn from(
        RangeArgs {
            from,
            to,
            days,
            month,
            time_zone,
        }: RangeArgs,
    ) -> DateRange {
        let from = from.or(month.map(|first| first.to_string()));
        DateRange {
            from,
            to: to.or(month.map(|first| first.last_of_month().to_string())),
            last_days: days,
            time_zone,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Breakdown {
    /// Hours, days, weeks or months, to suit the range
    Time,
    Server,
    Tool,
    Buyer,
    Rail,
}

#[derive(clap::Args)]
pub struct FilterArgs {
    #[command(flatten)]
    pub range: RangeArgs,
    /// Only this server's calls, by name or id
    #[arg(long)]
    pub server: Option<String>,
    /// Only this tool's calls
    #[arg(long)]
    pub tool: Option<String>,
    /// Only this buyer's calls, by id or name
    #[arg(long)]
    pub buyer: Option<String>,
}

#[derive(clap::Args)]
pub struct ExportArgs {
    #[arg(value_name = "calls|payments|statement", value_parser = api_word::<ExportSubject>)]
    pub subject: ExportSubject,
    /// [default: csv, or json with --json]
    #[arg(long, value_name = "csv|json", value_parser = api_word::<ExportFormat>)]
    pub format: Option<ExportFormat>,
    /// Write a new file that Excel opens rightly, instead of printing
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub filter: FilterArgs,
}
