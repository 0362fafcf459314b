//! Commands about prices, and the test buyer.

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::PriceCommand;
use crate::output::{note, table};

impl Cli {
    /// A name with no kind is a tool's if the server has such a tool, and otherwise whatever has it.
    async fn item(&self, server: &str, name: String, kind: Option<ItemKind>) -> Result<Item, Error> {
        let offered = self.control.run(PriceList { server: server.into() }).await?.items;
        let own = offered.iter().find(|item| item.name == name).map(|item| item.kind);
        let guess = match name.contains(':') {
            true if name.contains('{') => ItemKind::Template,
            true => ItemKind::Resource,
            false => ItemKind::Tool,
        };
        Ok(Item::new(kind.or(own).unwrap_or(guess), name))
    }

    pub async fn price(&self, command: PriceCommand) -> Result<(), Error> {
        match command {
            PriceCommand::Set { server, name, kind, price, all } => {
                let item = match name {
                    Some(name) => Some(self.item(&server, name, kind.kind).await?),
                    None => None,
                };
                let price = price.or(all).unwrap_or_default();
                // A shell turns an unquoted $0.05 into its own name followed by ".05".
                let was_expanded = price.contains("sh.");
                let change = self.control.run(PriceSet { server, item, price }).await;
                let change = change.map_err(|error| match was_expanded {
                    true => Error::invalid(error.message, "Your shell replaced the $0. Leave out the dollar sign."),
                    false => error,
                })?;
                self.out.show(&change, |PriceChange { price, items, .. }| match &items[..] {
                    [item] => format!("{} is now {price}.", item.name),
                    _ => format!("All {} are now {price}.", items.len()),
                });
                change.wallet_note.into_iter().for_each(note);
            }
            PriceCommand::List { server } => {
                self.out.show(&self.control.run(PriceList { server }).await?.items, |items| {
                    let rows = items.iter().map(|item| {
                        let price = format!(
                            "{}{}",
                            item.price,
                            if item.is_new {
                                " (new)"
                            } else if item.schema_changed {
                                " (schema changed)"
                            } else {
                                ""
                            }
                        );
                        [
                            item.kind.as_str().into(),
                            item.name.clone(),
                            price,
                            item.day.calls.to_string(),
                            item.day.earned_micros.to_string(),
                        ]
                    });
                    table(["KIND", "NAME", "PRICE", "24 H CALLS", "24 H EARNED"], rows, "The server offers nothing.")
                })
            }
        }
        Ok(())
    }

    pub async fn try_call(
        &self,
        server: String,
        name: String,
        kind: Option<ItemKind>,
        arguments: String,
    ) -> Result<(), Error> {
        let item = self.item(&server, name, kind).await?;
        let trial = self.control.run(TryCall { server, item, arguments }).await?;
        self.out.show(&trial, |trial| {
            let steps = trial.steps.iter().filter(|step| step.ok).zip(1..);
            let steps = steps.map(|(step, number)| format!("{number}. {}. {}", step.title, step.detail));
            steps.chain(trial.result.iter().map(|result| format!("\n{result}"))).collect::<Vec<_>>().join("\n")
        });
        let failed = trial.steps.iter().find(|step| !step.ok);
        failed.map_or(Ok(()), |step| Err(Error::invalid(format!("{}. {}", step.title, step.detail), "")))
    }
}
