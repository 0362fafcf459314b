//! Everything that a server offers, as it listed it.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};
use tollbar_mcp::{ErrorCode, Object, Revision, json, translate};

use crate::Failure;
use crate::connection::Request;
use crate::worker::Worker;

const MAX_PAGES: usize = 1000;
/// What a list still gets after an earlier one has used up the time.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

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
    #[serde(default)]
    pub failed_lists: Vec<FailedList>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    Tools,
    Resources,
    Templates,
    Prompts,
}

/// A list that the server did not give whole when it was last asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedList {
    pub list: List,
    /// For the owner, with secrets masked.
    pub cause: String,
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

impl List {
    const ALL: [List; 4] = [List::Tools, List::Resources, List::Templates, List::Prompts];

    pub fn method(self) -> &'static str {
        match self {
            List::Tools => "tools/list",
            List::Resources => "resources/list",
            List::Templates => "resources/templates/list",
            List::Prompts => "prompts/list",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            List::Tools => "tools",
            List::Resources => "resources",
            List::Templates => "resource templates",
            List::Prompts => "prompts",
        }
    }

    /// The member of a page that holds its entries.
    fn field(self) -> &'static str {
        if self == List::Templates {
            "resourceTemplates"
        } else {
            self.noun()
        }
    }

    /// The member of an entry that names it.
    fn key(self) -> &'static str {
        match self {
            List::Tools | List::Prompts => "name",
            List::Resources => "uri",
            List::Templates => "uriTemplate",
        }
    }

    /// Some servers have tools and do not declare them.
    fn is_worth_asking(self, features: Features) -> bool {
        match self {
            List::Tools => true,
            List::Resources | List::Templates => features.resources,
            List::Prompts => features.prompts,
        }
    }
}

impl Catalog {
    /// Reads every list, in about `patience`. A list that fails keeps the entries that it has in `earlier`,
    /// which is the last catalog of the same worker.
    ///
    /// It fails if the connection is lost, or if the tools cannot be listed and there is nothing else.
    pub(crate) async fn read(
        worker: &Worker,
        earlier: &Catalog,
        patience: Duration,
    ) -> Result<Catalog, Failure> {
        let handshake = &worker.handshake;
        let mut catalog = Catalog {
            revision: Some(handshake.revision),
            version: handshake.version.clone(),
            instructions: handshake.instructions.clone(),
            features: handshake.features,
            ..Catalog::default()
        };
        let deadline = Instant::now() + patience;
        let mut tools_failure = None;
        for list in List::ALL
            .into_iter()
            .filter(|list| list.is_worth_asking(handshake.features))
        {
            let mut entries = Vec::new();
            let reading = read_pages(worker, list, &mut entries);
            let outcome = timeout_at(deadline.max(Instant::now() + LEAST_PATIENCE), reading).await;
            if let Err(failure) = outcome.unwrap_or(Err(Failure::TimedOut(patience))) {
                // A server that is too busy or stuck to list its tools would not list the rest either.
                let is_silent = list == List::Tools && matches!(failure, Failure::TimedOut(_));
                if is_silent || !worker.connection.is_open() {
                    return Err(failure);
                }
                let cause = worker.connection.log().mask(&failure.words_for_owner());
                catalog.failed_lists.push(FailedList {
                    list,
                    cause: format!("{cause:.300}"),
                });
                if list == List::Tools {
                    tools_failure = Some(failure);
                }
                keep_unlisted(&mut entries, earlier.entries(list));
            }
            // Some servers list in a new order every time, which is no change.
            if has_same_entries(&entries, earlier.entries(list)) {
                entries = earlier.entries(list).to_vec();
            }
            catalog.set_entries(list, entries);
        }
        let is_empty = List::ALL
            .into_iter()
            .all(|list| catalog.entries(list).is_empty());
        match tools_failure {
            Some(failure) if is_empty => Err(failure),
            _ => Ok(catalog),
        }
    }

    /// Whether the server may have resources or templates that are not in here.
    pub fn may_lack_uris(&self) -> bool {
        self.failed_lists
            .iter()
            .any(|failed| matches!(failed.list, List::Resources | List::Templates))
    }

    fn entries(&self, list: List) -> &[Definition] {
        match list {
            List::Tools => &self.tools,
            List::Resources => &self.resources,
            List::Templates => &self.templates,
            List::Prompts => &self.prompts,
        }
    }

    fn set_entries(&mut self, list: List, entries: Vec<Definition>) {
        match list {
            List::Tools => self.tools = entries,
            List::Resources => self.resources = entries,
            List::Templates => self.templates = entries,
            List::Prompts => self.prompts = entries,
        }
    }
}

/// Adds the earlier entries that a failed list did not get to.
fn keep_unlisted(entries: &mut Vec<Definition>, earlier: &[Definition]) {
    let listed: HashSet<String> = entries.iter().map(|entry| entry.name.clone()).collect();
    entries.extend(
        earlier
            .iter()
            .filter(|entry| !listed.contains(&entry.name))
            .cloned(),
    );
}

fn has_same_entries(entries: &[Definition], earlier: &[Definition]) -> bool {
    let earlier: HashSet<&str> = earlier.iter().map(|entry| &*entry.json).collect();
    entries.len() == earlier.len() && entries.iter().all(|entry| earlier.contains(&*entry.json))
}

/// Tollbar runs no tasks, so such a tool would refuse every call.
fn needs_a_task(tool: &Object<'_>) -> bool {
    tool.object("execution")
        .is_ok_and(|execution| execution.text("taskSupport").as_deref() == Some("required"))
}

/// After a failure, `entries` holds those of the pages before it.
async fn read_pages(
    worker: &Worker,
    list: List,
    entries: &mut Vec<Definition>,
) -> Result<(), Failure> {
    let method = list.method();
    let mut names = HashSet::new();
    let mut cursor = None::<String>;
    let is_unknown = |error: &str| {
        Object::parse(error)
            .is_ok_and(|error| translate::error_code(&error) == Some(ErrorCode::METHOD_NOT_FOUND))
    };
    for _ in 0..MAX_PAGES {
        // An empty cursor is a cursor, though some servers mean the end by it.
        let may_have_ended = cursor.as_deref() == Some("\"\"");
        let params = cursor
            .iter()
            .map(|cursor| ("cursor", cursor.clone()))
            .collect();
        let page = match worker
            .request(
                Request {
                    method,
                    params,
                    ..Request::default()
                },
                &[],
            )
            .await
        {
            Err(Failure::Refused(error)) if is_unknown(&error) || may_have_ended => return Ok(()),
            page => page?,
        };
        let page = Object::parse(&page).map_err(Failure::unreadable)?;
        let known = names.len();
        for raw in page
            .get(list.field())
            .and_then(json::elements)
            .unwrap_or_default()
        {
            let entry = Object::parse(raw).unwrap_or_default();
            let name = entry.text(list.key());
            if let Some(name) =
                name.filter(|name| names.insert(name.to_string()) && !needs_a_task(&entry))
            {
                entries.push(Definition {
                    name: name.into(),
                    json: raw.to_owned(),
                });
            }
        }
        let next = page.get("nextCursor").map(String::from);
        let is_repeating = names.len() == known && (may_have_ended || next == cursor);
        if next.is_none() || is_repeating {
            return Ok(());
        }
        cursor = next;
    }
    Err(Failure::unreadable(format!(
        "{method} has more than {MAX_PAGES} pages"
    )))
}
