//! The `docs` sample: searches and reads Tollbar's own manual.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use crate::manual::{self, Section};

pub struct Docs {
    sections: Vec<Section>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// The words to look for.
    #[schemars(extend("examples" = ["webhook signature", "idempotency key"]))]
    query: String,
    /// The most sections to return.
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1), extend("examples" = [3]))]
    limit: u32,
}

fn default_limit() -> u32 {
    5
}

#[derive(Deserialize, JsonSchema)]
struct GetPage {
    /// A page's name, as search results give it.
    #[schemars(extend("examples" = ["buying"]))]
    page: String,
}

#[tool_router(server_handler)]
impl Docs {
    pub fn new() -> Docs {
        Docs {
            sections: manual::sections(),
        }
    }

    #[tool(description = "Search Tollbar's manual")]
    fn search_docs(
        &self,
        Parameters(Search { query, limit }): Parameters<Search>,
    ) -> Result<String, String> {
        if query.trim().is_empty() || limit == 0 {
            return Err("Give a query with at least one word, and a limit of at least 1.".into());
        }
        let found = manual::search(&self.sections, &query)
            .into_iter()
            .take(limit as usize);
        let found: Vec<_> = found
            .map(|hit| format!("## {} (page: {})\n\n{}", hit.heading, hit.page, hit.text))
            .collect();
        Ok(if found.is_empty() {
            "No section of the manual matches.".into()
        } else {
            found.join("\n\n")
        })
    }

    #[tool(description = "Read one page of the manual as Markdown")]
    fn get_page(
        &self,
        Parameters(GetPage { page }): Parameters<GetPage>,
    ) -> Result<String, String> {
        let found = manual::pages().find(|(name, _)| *name == page);
        let names = || {
            manual::pages()
                .map(|(name, _)| name)
                .collect::<Vec<_>>()
                .join(", ")
        };
        found
            .map(|(_, markdown)| markdown.into())
            .ok_or_else(|| format!("There is no such page. The pages are: {}.", names()))
    }
}
