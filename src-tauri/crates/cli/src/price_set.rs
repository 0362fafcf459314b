//! `price set`: turns its options into a change to each item's plan, and saves or tries that.

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::PriceSetArgs;
use crate::output::note;
use crate::terminal::{SafeText, table};

impl PriceSetArgs {
    fn change(&self, amount: String) -> PlanChange {
        let floor = self.floor.clone().unwrap_or_default();
        let ceiling = self.ceiling.clone().unwrap_or_default();
        let per_unit = self.per.clone().map(|argument| UnitDraft {
            argument,
            floor,
            ceiling,
        });
        let price = PriceDraft { amount, per_unit };
        let change = PlanChange {
            free_per_day: self.free_per_day.clone(),
            cost: self.cost.clone(),
            ..PlanChange::default()
        };
        if self.when.is_empty() {
            return PlanChange {
                base: Some(price),
                ..change
            };
        }
        let rule = RuleDraft {
            when: self.when.clone(),
            price,
        };
        PlanChange {
            rules: Some(RulesChange::Put {
                rule,
                last: self.last,
            }),
            ..change
        }
    }
}

impl Cli {
    pub async fn set_price(&self, mut args: PriceSetArgs) -> Result<(), Error> {
        let amount = args.words.pop().or(args.all.clone()).unwrap_or_default();
        // A shell turns an unquoted $0.05 into its own name followed by ".05".
        let was_expanded = amount.contains("sh.");
        self.save_or_try(&args, amount)
            .await
            .map_err(|error| match error {
                _ if was_expanded => Error::invalid(
                    error.message,
                    "Your shell replaced the $0. Leave out the dollar sign.",
                ),
                _ if error.code == ErrorCode::ShadowedRule && !args.last => Error::invalid(
                    error.message,
                    "A new rule goes first. To check it after the others, add --last.",
                ),
                _ => error,
            })
    }

    async fn save_or_try(&self, args: &PriceSetArgs, amount: String) -> Result<(), Error> {
        let server = args.server.clone();
        let mut items = Vec::new();
        for name in &args.words {
            items.push(self.item(&server, name.clone(), args.kind.kind).await?);
        }
        let change = args.change(amount);
        if !args.dry_run {
            let sets_base = change.base.is_some();
            let items = args.all.is_none().then_some(items);
            let saved = self
                .control
                .run(PlanSet {
                    server,
                    items,
                    change,
                })
                .await?;
            self.show_change(&args.server, &saved).await?;
            if saved.price == Price::Hidden && !sets_base {
                note("That is saved, and applies once it has a base price or is marked free.");
            }
            return Ok(());
        }
        for item in items {
            let saved = self
                .control
                .run(GetPlan {
                    server: server.clone(),
                    item: item.clone(),
                })
                .await?
                .draft;
            let draft = change.applied_to(saved)?;
            let effect = self
                .control
                .run(PlanTry {
                    server: server.clone(),
                    item: item.clone(),
                    draft,
                    time_zone: None,
                })
                .await?;
            self.out.show(&effect, |effect| {
                SafeText::from(format!("{}: ", item.name)).and(describe_effect(effect))
            });
        }
        note("Nothing was saved.");
        Ok(())
    }

    pub async fn show_change(&self, server: &str, change: &PriceChange) -> Result<(), Error> {
        let now = if change.id.is_some() {
            "now"
        } else {
            "already"
        };
        self.out.show(
            change,
            |PriceChange {
                 price,
                 items,
                 summary,
                 ..
             }| match &items[..] {
                [item]
                    if !summary
                        .trim_end_matches(" per call.")
                        .trim_end_matches('.')
                        .eq_ignore_ascii_case(&price.to_string()) =>
                {
                    format!("{} is {now}: {summary}", item.name)
                }
                [item] => format!("{} is {now} {price}.", item.name),
                _ => format!("Those {} are {now} {price}.", items.len()),
            },
        );
        change.wallet_note.iter().for_each(note);
        if change.began_sharing_logs {
            note(format_args!(
                "Callers who ask now get its log messages. To end that: tollbar server set {server} --share-logs no"
            ));
        }
        self.note_exceptions(server, &change.items).await
    }

    /// Says where a price is not simply what was just shown.
    pub async fn note_exceptions(&self, server: &str, items: &[Item]) -> Result<(), Error> {
        let offered = self
            .control
            .run(PriceList {
                server: server.into(),
            })
            .await?
            .items;
        for view in offered
            .iter()
            .filter(|view| items.contains(&Item::new(view.kind, &view.name)))
        {
            let detail = view.schema_detail.as_deref().unwrap_or_default();
            if view.paused {
                note(format_args!(
                    "{} is paused, because its plan no longer fits it. {detail} Mend it with `price set` or `price remove-rule`.",
                    view.name
                ));
            } else if !detail.is_empty() {
                note(format_args!(
                    "The schema of {} has changed. {detail}",
                    view.name
                ));
            } else if items.len() > 1 && view.rules > 0 {
                note(format_args!(
                    "{} keeps its rules: {}",
                    view.name, view.summary
                ));
            }
        }
        Ok(())
    }
}

fn describe_effect(
    PlanEffect {
        summary,
        margins,
        replay,
        wallet_note,
    }: &PlanEffect,
) -> SafeText {
    let lines = replay.lines.iter().filter(|line| line.calls > 0);
    let rows = lines.map(|line| {
        [
            line.label.clone(),
            line.calls.to_string(),
            line.would_charge_micros.to_string(),
        ]
    });
    let totals = format!(
        "Would have charged {}, against {}. Profit after {} in costs: {}.",
        replay.would_charge_micros, replay.charged_micros, replay.cost_micros, replay.profit_micros
    );
    let mut text = vec![summary.clone()];
    text.extend(
        margins
            .iter()
            .map(|margin| format!("Margin at {}: {}%", margin.price_micros, margin.percent)),
    );
    text.extend(wallet_note.clone());
    let text = SafeText::from(text.join("\n"));
    match replay.calls {
        0 => text.then(&replay.caveat),
        _ => text
            .then(table(["PRICE", "CALLS", "WOULD CHARGE"], rows, ""))
            .then(format!("{totals}\n{}", replay.caveat)),
    }
}
