//! What the owner hands to buyers, and to the MCP registry.

use serde_json::json;
use tollbar_gateway::{Connection, Snippet};
use tollbar_money::Mode;
use url::Url;

use super::{GetSnippets, Publishing, Snippets};
use crate::error::Error;
use crate::servers::ServerView;
use crate::setup::Setup;

const REGISTRY_SCHEMA: &str =
    "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";

/// The registry names a server under a domain that its owner can prove, written backwards.
fn server_json(setup: &Setup, server: &ServerView) -> Option<String> {
    let settings = &setup.stored.settings;
    let url = server
        .public_url
        .as_ref()
        .filter(|url| url.starts_with("https://") && !settings.has_quick_tunnel())?;
    let namespace = Url::parse(url)
        .ok()?
        .domain()
        .filter(|domain| !domain.contains('_'))?
        .rsplit('.')
        .collect::<Vec<_>>()
        .join(".");
    let catalog = setup
        .upstreams
        .get(&server.id.parse().ok()?)?
        .status()
        .catalog;
    let own_words = catalog
        .instructions
        .as_deref()
        .and_then(|text| text.trim().lines().next());
    let description = own_words
        .or(settings.seller.tagline.as_deref())
        .map_or(format!("{}, paid for by the call", server.name), Into::into);
    let is_exact = |version: &&str| {
        version.starts_with(|c: char| c.is_ascii_digit())
            && version.len() < 64
            && !version.contains([' ', 'x', '*'])
    };
    let needs_key = server.private || server.mode == Mode::Test;
    let about_key = if needs_key {
        "Bearer, a space, and a key from the seller"
    } else {
        "Bearer, a space, and your key. Without one, a priced call returns a key and a link to pay at"
    };
    let mut entry = json!({
        "$schema": REGISTRY_SCHEMA,
        "name": format!("{namespace}/{}", server.name),
        "description": format!("{description:.100}"),
        "version": Some(&*catalog.version).filter(is_exact).unwrap_or("1.0.0"),
        "remotes": [{
            "type": "streamable-http",
            "url": url,
            "headers": [{ "name": "Authorization", "description": about_key, "isRequired": needs_key, "isSecret": true }],
        }],
    });
    if let Some(storefront) = server.storefront_url.as_ref().filter(|_| !needs_key) {
        entry["websiteUrl"] = storefront.as_str().into();
    }
    Some(format!("{entry:#}"))
}

impl Publishing {
    pub async fn snippets(&self, input: GetSnippets) -> Result<Snippets, Error> {
        let setup = self.setup.current();
        let server = self.servers.view(&input.server).await?;
        let url = server.public_url.clone().unwrap_or(server.url.clone());
        let connection = Connection {
            name: &server.name,
            url: &url,
            key: "YOUR_KEY",
        };
        let wallet = setup.wallets.get(&server.mode).filter(|_| !server.private);
        let signing_in = server
            .sign_in_url
            .as_ref()
            .map(|url| Snippet::signing_in(&server.name, url));
        let snippets = [
            signing_in.unwrap_or_default(),
            connection.clients(),
            wallet
                .map(|wallet| connection.wallets(wallet.network))
                .unwrap_or_default(),
        ]
        .concat();
        Ok(Snippets {
            server_json: server_json(&setup, &server),
            url,
            sign_in_url: server.sign_in_url,
            snippets,
        })
    }
}
