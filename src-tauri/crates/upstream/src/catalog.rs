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

/// Tollbar runs no tasks, so such a tool would refuse every call.
fn needs_a_task(tool: &Object<'_>) -> bool {
    tool.object("execution").is_ok_and(|execution| execution.text("taskSupport").as_deref() == Some("required"))
}

async fn list(worker: &Worker, method: &str, field: &str, key: &str) -> Result<Vec<Definition>, Failure> {
    let (mut definitions, mut names) = (Vec::new(), HashSet::new());
    let mut cursor = None::<String>;
    let is_unknown = |error: &str| {
        Object::parse(error).is_ok_and(|error| translate::error_code(&error) == Some(ErrorCode::METHOD_NOT_FOUND))
    };
    for _ in 0..MAX_PAGES {
        // An empty cursor is a cursor, though some servers mean the end by it.
        let may_have_ended = cursor.as_deref() == Some("\"\"");
        let params = cursor.map(|cursor| ("cursor", cursor)).into_iter().collect();
        let page = match worker.request(Request { method, params, ..Request::default() }, &[]).await {
            Err(Failure::Refused(error)) if is_unknown(&error) || may_have_ended => return Ok(definitions),
            page => page?,
        };
        let (page, known) = (Object::parse(&page).map_err(Failure::unreadable)?, names.len());
        for raw in page.get(field).and_then(json::elements).unwrap_or_default() {
            let entry = Object::parse(raw).unwrap_or_default();
            if let Some(name) = entry.text(key).filter(|name| names.insert(name.to_string()) && !needs_a_task(&entry)) {
                definitions.push(Definition { name: name.into(), json: raw.to_owned() });
            }
        }
        cursor = page.get("nextCursor").map(String::from);
        if cursor.is_none() || may_have_ended && names.len() == known {
            return Ok(definitions);
        }
    }
    Err(Failure::unreadable(format!("{method} has more than {MAX_PAGES} pages")))
}
