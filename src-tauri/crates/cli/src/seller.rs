//! How the owner appears on buyers' pages.

use tollbar_engine::api::*;

use crate::Cli;
use crate::args::SellerChanges;

impl Cli {
    pub async fn seller(
        &self,
        SellerChanges {
            name,
            tagline,
            contact,
            terms,
            amounts,
        }: SellerChanges,
    ) -> Result<(), Error> {
        let seller = self
            .control
            .run(SellerSet {
                name,
                tagline,
                contact,
                terms,
                amounts,
            })
            .await?;
        self.out.show(
            &seller,
            |SellerView {
                 name,
                 tagline,
                 contact_url,
                 terms_url,
                 amounts_micros,
             }| {
                let amounts = Some(
                    amounts_micros
                        .iter()
                        .map(ToString::to_string)
                        .collect::<Vec<_>>()
                        .join(", "),
                );
                let fields = [
                    ("Name", name),
                    ("Tagline", tagline),
                    ("Contact", contact_url),
                    ("Terms", terms_url),
                    ("Amounts", &amounts),
                ];
                fields
                    .map(|(label, value)| {
                        format!("{label:9}{}", value.as_deref().unwrap_or("(not set)"))
                    })
                    .join("\n")
            },
        );
        Ok(())
    }
}
