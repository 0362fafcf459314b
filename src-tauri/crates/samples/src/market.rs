//! The `market` sample: quotes and history for five shares that do not exist.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;
use serde_json::{Value, json};

const SYMBOLS: [&str; 5] = ["ACME", "BOLT", "CRUX", "DUNE", "ECHO"];
const MAX_SYMBOLS: usize = 100;
const MAX_DAYS: u32 = 3650;
const NOTICE: &str = "Made-up sample data. These are not real prices.";

pub struct Market;

#[derive(Deserialize, JsonSchema)]
struct Quote {
    /// Any of ACME, BOLT, CRUX, DUNE and ECHO.
    #[schemars(length(min = 1, max = MAX_SYMBOLS), extend("examples" = [["ACME", "BOLT"]]))]
    symbols: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct History {
    /// One of ACME, BOLT, CRUX, DUNE and ECHO.
    #[schemars(extend("examples" = ["ACME"]))]
    symbol: String,
    /// How many days back to go.
    #[serde(default = "default_days")]
    #[schemars(range(min = 1, max = MAX_DAYS))]
    days: u32,
    options: Option<Options>,
}

fn default_days() -> u32 {
    30
}

#[derive(Default, Deserialize, JsonSchema)]
struct Options {
    #[serde(default)]
    #[schemars(extend("default" = "day"))]
    interval: Interval,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Interval {
    #[default]
    Day,
    Week,
}

#[tool_router(server_handler)]
impl Market {
    #[tool(description = "Today's made-up prices for sample shares")]
    fn quote(&self, Parameters(Quote { symbols }): Parameters<Quote>) -> Result<String, String> {
        if !(1..=MAX_SYMBOLS).contains(&symbols.len()) {
            return Err(format!("Give from 1 to {MAX_SYMBOLS} symbols."));
        }
        let quotes = symbols
            .iter()
            .map(|symbol| Ok(close(share(symbol)?, today())))
            .collect::<Result<Value, String>>()?;
        Ok(json!({ "notice": NOTICE, "quotes": quotes }).to_string())
    }

    #[tool(description = "Made-up closing prices for one sample share")]
    fn history(
        &self,
        Parameters(History {
            symbol,
            days,
            options,
        }): Parameters<History>,
    ) -> Result<String, String> {
        if !(1..=MAX_DAYS).contains(&days) {
            return Err(format!("Give days from 1 to {MAX_DAYS}."));
        }
        let share = share(&symbol)?;
        let is_weekly = matches!(options.unwrap_or_default().interval, Interval::Week);
        let step = if is_weekly { 7 } else { 1 };
        let dates = today().series((-1).day()).take(days as usize).step_by(step);
        Ok(json!({ "notice": NOTICE, "history": dates.map(|date| close(share, date)).collect::<Value>() }).to_string())
    }
}

fn today() -> Date {
    Timestamp::now().to_zoned_datetime(TimeZone::UTC).date()
}

fn share(symbol: &str) -> Result<usize, String> {
    let found = SYMBOLS
        .iter()
        .position(|known| known.eq_ignore_ascii_case(symbol.trim()));
    found.ok_or_else(|| {
        format!(
            "There is no such share. The symbols are: {}.",
            SYMBOLS.join(", ")
        )
    })
}

/// A slow wave with a little noise, the same whenever it is asked for.
fn close(share: usize, date: Date) -> Value {
    let day = i64::from(date.year()) * 365 + i64::from(date.day_of_year());
    let seed = share as i64 + 1;
    let cents = 2500 * seed + 12 * ((day + 37 * seed) % 180 - 90).abs() + day * day * seed % 89;
    json!({ "symbol": SYMBOLS[share], "date": date.to_string(), "close": format!("{}.{:02}", cents / 100, cents % 100) })
}
