//! Everything that a server offers, as it listed it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use tollbar_mcp::{ErrorCode, Object, Revision, json, translate};

use crate::Failure;
use crate::connection::Request;
use crate::worker::Worker;

const MAX_PAGES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    /// `None` until the server has run.
    pub revision: Option<Revision>,
    pub version: String,
    pub instructions: Option<String>,
    pub features: Features,
    pub tools: Vec<Definition>,
    pub resources: Vec<Definition>,
    pub templates: Vec<Definition>,
    pub prompts: Vec<Definition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Features {
    pub resources: bool,
    pub subscriptions: bool,
    pub prompts: bool,
    pub completions: bool,
    pub logging: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// What requests call it by: a name, a URI or a URI template.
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
    pub(crate) async fn read(worker: &Worker) -> Result<Catalog, Failure> {
        let greeting = &worker.greeting;
        let features = greeting.features;
        let list_if = async |declared, method, field, key| {
            if declared { list(worker, method, field, key).await } else { Ok(Vec::new()) }
        };
        Ok(Catalog {
            revision: Some(greeting.revision),
            version: greeting.version.clone(),
            instructions: greeting.instructions.clone(),
            features,
            tools: list(worker, "tools/list", "tools", "name").await?,
            resources: list_if(features.resources, "resources/list", "resources", "uri").await?,
            templates: list_if(features.resources, "resources/templates/list", "resourceTemplates", "uriTemplate")
                .await?,
            prompts: list_if(features.prompts, "prompts/list", "prompts", "name").await?,
        })
    }
}

async fn list(worker: &Worker, method: &str, field: &str, key: &str) -> Result<Vec<Definition>, Failure> {
    let (mut definitions, mut names) = (Vec::new(), HashSet::new());
    let mut params = Object::default();
    let is_unknown = |error: &str| {
        Object::parse(error).is_ok_and(|error| translate::error_code(&error) == Some(ErrorCode::METHOD_NOT_FOUND))
    };
    for _ in 0..MAX_PAGES {
        let page = match worker.request(Request { method, params, ..Request::default() }, &[]).await {
            Err(Failure::Refused(error)) if is_unknown(&error) => return Ok(definitions),
            page => page?,
        };
        let page = Object::parse(&page).map_err(Failure::unreadable)?;
        for raw in page.get(field).and_then(json::elements).unwrap_or_default() {
            let name = Object::parse(raw).ok().and_then(|entry| entry.text(key).map(String::from));
            if let Some(name) = name.filter(|name| names.insert(name.clone())) {
                definitions.push(Definition { name, json: raw.to_owned() });
            }
        }
        match page.get("nextCursor").filter(|cursor| *cursor != "\"\"") {
            Some(cursor) => params = Object::default().with("cursor", cursor.to_owned()),
            None => return Ok(definitions),
        }
    }
    Err(Failure::unreadable(format!("{method} has more than {MAX_PAGES} pages")))
}
