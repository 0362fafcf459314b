//! The handshake, and the list of what a server offers.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tollbar_mcp::{Object, Revision, json};

use crate::connection::Connection;
use crate::{Failure, Request};

const MAX_PAGES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub version: String,
    pub instructions: Option<String>,
    pub tools: Vec<Definition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// The listing's entry as the server wrote it: a JSON object with no repeated key.
    pub json: String,
}

impl Definition {
    pub fn fields(&self) -> Object<'_> {
        Object::parse(&self.json).unwrap_or_default()
    }
}

impl Catalog {
    pub(crate) async fn discover(connection: &Connection) -> Result<Catalog, Failure> {
        // No capabilities: a shared server's sampling or elicitation could not be tied to one buyer.
        let hello = json!({
            "protocolVersion": Revision::NEWEST_WITH_HANDSHAKE.as_str(),
            "capabilities": {},
            "clientInfo": { "name": "tollbar", "version": env!("CARGO_PKG_VERSION") },
        });
        let answer = connection.request(Request::new("initialize", read(&hello.to_string())?)).await?;
        let answer = read(&answer)?;
        let revision = answer.text("protocolVersion").unwrap_or_default();
        if Revision::named(&revision).is_none() {
            return Err(Failure::Unreadable(format!("Tollbar does not know protocol revision \"{revision:.40}\"")));
        }
        connection.notify("notifications/initialized", "{}");

        let info = answer.object("serverInfo").unwrap_or_default();
        let mut catalog = Catalog {
            version: info.text("version").unwrap_or_default().into(),
            instructions: answer.text("instructions").map(String::from),
            tools: Vec::new(),
        };
        catalog.refresh(connection).await?;
        Ok(catalog)
    }

    pub(crate) async fn refresh(&mut self, connection: &Connection) -> Result<(), Failure> {
        self.tools = list(connection, "tools/list", "tools").await?;
        Ok(())
    }
}

async fn list(connection: &Connection, method: &str, field: &str) -> Result<Vec<Definition>, Failure> {
    let (mut definitions, mut names) = (Vec::new(), HashSet::new());
    let mut params = Object::default();
    for _ in 0..MAX_PAGES {
        let page = match connection.request(Request::new(method, params)).await {
            Err(Failure::Refused(error)) if read(&error)?.get("code") == Some("-32601") => return Ok(definitions),
            page => page?,
        };
        let page = read(&page)?;
        for raw in page.get(field).and_then(json::elements).unwrap_or_default() {
            let name = Object::parse(raw).ok().and_then(|entry| entry.text("name").map(String::from));
            if let Some(name) = name.filter(|name| names.insert(name.clone())) {
                definitions.push(Definition { name, json: raw.to_owned() });
            }
        }
        match page.get("nextCursor").filter(|cursor| *cursor != "\"\"") {
            Some(cursor) => params = Object::default().with("cursor", cursor.to_owned()),
            None => return Ok(definitions),
        }
    }
    Err(Failure::Unreadable(format!("{method} has more than {MAX_PAGES} pages")))
}

fn read(raw: &str) -> Result<Object<'_>, Failure> {
    Object::parse(raw).map_err(|error| Failure::Unreadable(error.to_string()))
}
