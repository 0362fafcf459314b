//! `price`.

use clap::Subcommand;
use tollbar_engine::api::{Condition, ItemKind};

use super::api_word;

#[derive(clap::Args)]
pub struct KindArg {
    /// Needed only for something that shares its name with a tool
    #[arg(long, value_name = "tool|resource|template|prompt", value_parser = api_word::<ItemKind>)]
    pub kind: Option<ItemKind>,
}

#[derive(clap::Args)]
pub struct Target {
    pub server: String,
    /// A tool, a prompt, or the URI or URI template of a resource
    pub name: String,
    #[command(flatten)]
    pub kind: KindArg,
}

#[derive(Subcommand)]
pub enum PriceCommand {
    /// Set a price in dollars, add a rule, or make something free or hidden. It applies from the next call
    #[command(
        allow_negative_numbers = true,
        override_usage = "tollbar price set [OPTIONS] <SERVER> <NAME>... <AMOUNT|free|hidden>\n       tollbar price set <SERVER> --all <AMOUNT|free|hidden>",
        after_help = "Examples:
  tollbar price set docs search_docs 0.002 --free-per-day 20 --cost 0.0004
  tollbar price set docs search_docs 0.05 --when 'limit > 100' --dry-run
  tollbar price set market quote 0.001 --per symbols --ceiling 0.05
  tollbar price set docs search_docs get_page 0.01
  tollbar price set docs --all free"
    )]
    Set(Box<PriceSetArgs>),
    /// List what a server offers, with prices
    List { server: String },
    /// Show one price with its rules, and the arguments that rules can read
    Show(Target),
    /// Remove a rule, by its number in `price show`
    RemoveRule {
        #[command(flatten)]
        target: Target,
        number: usize,
    },
    /// Keep the present prices for schemas that have changed, and clear their flags
    Accept {
        server: String,
        /// [default: all that have changed and are still on sale]
        names: Vec<String>,
        #[command(flatten)]
        kind: KindArg,
    },
    /// Show what a call would cost, and why
    #[command(after_help = "Example:\n  tollbar price quote docs search_docs '{\"limit\": 500}'")]
    Quote {
        #[command(flatten)]
        target: Target,
        /// A JSON object
        #[arg(default_value = "{}")]
        arguments: String,
    },
    /// List the last 100 changes of price, newest first
    History {
        server: String,
        name: Option<String>,
        #[command(flatten)]
        kind: KindArg,
    },
    /// Undo a change of price
    Undo {
        server: String,
        /// From `price history` [default: the latest that is not undone]
        id: Option<u32>,
    },
}

#[derive(clap::Args)]
pub struct PriceSetArgs {
    pub server: String,
    /// Tools, prompts, or the URIs or URI templates of resources; then the amount, free or hidden
    #[arg(value_names = ["NAME", "AMOUNT"], num_args = 2.., required_unless_present = "all")]
    pub words: Vec<String>,
    #[command(flatten)]
    pub kind: KindArg,
    /// Set everything that the server offers now
    #[arg(long, value_name = "AMOUNT|free|hidden", conflicts_with_all = ["words", "kind", "dry_run"], allow_hyphen_values = true)]
    pub all: Option<String>,
    /// Make it a rule, which is checked first: 'limit > 100', 'len(query) > 80', 'format in csv, json'. Several must all hold
    #[arg(long, value_name = "CONDITION")]
    pub when: Vec<Condition>,
    /// Check this rule after the others
    #[arg(long, requires = "when")]
    pub last: bool,
    /// Make the amount that of one unit: of a number, of a list's items or of a text's characters. Without it, the price is flat
    #[arg(long, value_name = "ARGUMENT")]
    pub per: Option<String>,
    /// The least that a call costs [default: one unit]
    #[arg(long, value_name = "AMOUNT", requires = "per")]
    pub floor: Option<String>,
    /// The most that a call costs
    #[arg(long, value_name = "AMOUNT", requires = "per")]
    pub ceiling: Option<String>,
    /// Base-price calls that each buyer gets free every day; 0 for none
    #[arg(long, value_name = "N")]
    pub free_per_day: Option<String>,
    /// What one call costs you; 0 for nothing
    #[arg(long, value_name = "AMOUNT")]
    pub cost: Option<String>,
    /// Try it on recent calls, and save nothing
    #[arg(long)]
    pub dry_run: bool,
}
