//! The checks of what is published.

use std::sync::LazyLock;

use regex_lite::Regex;
use tollbar_gateway::offered;
use tollbar_pricing::{Field, input_schema};
use tollbar_upstream::Definition;

use crate::Engine;
use crate::api::*;

/// What a tool may reach, by the words of its name or an argument's, and by phrases in its description.
const POWERS: [(&str, &[&str], &[&str]); 3] = [
    (
        "a shell",
        &["shell", "bash", "exec", "execute", "eval", "command", "cmd", "terminal", "script", "spawn"],
        &["shell", "terminal", "run a command", "arbitrary code"],
    ),
    (
        "files",
        &["file", "files", "filename", "filepath", "path", "paths", "directory", "dir", "folder", "fs"],
        &["file system", "filesystem", "local file", "on disk"],
    ),
    ("the environment", &["env", "environ", "environment", "getenv", "printenv"], &["environment variable"]),
];

/// A guess from names alone, so it can miss a tool and can wrong one.
fn powers(item: &Item, definition: &Definition) -> Vec<&'static str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").expect("it is a valid pattern"));
    let fields = definition.fields();
    let root = Field::root(item.kind, &input_schema(item, &fields));
    let own_name =
        if item.kind == ItemKind::Tool { &item.name } else { item.name.split(':').next().unwrap_or_default() };
    let names = root.arguments().into_iter().map(|argument| &*argument.name).chain([own_name]);
    let words: Vec<String> =
        names.flat_map(|name| WORD.find_iter(name)).map(|word| word.as_str().to_lowercase()).collect();
    let description = fields.text("description").unwrap_or_default().to_lowercase();
    let is_named = |telling: &[&str], phrases: &[&str]| {
        words.iter().any(|word| telling.contains(&&**word)) || phrases.iter().any(|phrase| description.contains(phrase))
    };
    POWERS
        .into_iter()
        .filter(|(_, telling, phrases)| item.kind != ItemKind::Prompt && is_named(telling, phrases))
        .map(|(power, ..)| power)
        .collect()
}

impl Engine {
    pub(super) async fn check_servers(&self, only: Option<&str>) -> Result<Vec<Check>, Error> {
        let mut servers = match only {
            Some(name) => vec![self.view(name).await?],
            None => self.server_list(ServerList {}).await?,
        };
        servers.retain(|server| server.published || only.is_some());
        let mut checks = Vec::new();
        if servers.iter().all(|server| !server.published) {
            let title = only.map_or("No server is published".into(), |name| format!("{name} is not published"));
            let check = Check::failed(
                "published",
                title,
                "Nothing is public until you publish it.",
                "Publish it in the window, or with `tollbar publish server NAME`.",
            );
            checks.push(check.with(Remedy::PublishServer { server: only.map(Into::into) }));
        }
        for server in &servers {
            let remedy = |check: Check| match check.state {
                CheckState::Passed => check,
                _ => check.with(Remedy::OpenServer { server: server.name.clone() }),
            };
            checks.extend(self.check_server(server)?.map(remedy));
        }
        Ok(checks)
    }

    fn check_server(&self, view: &ServerView) -> Result<[Check; 2], Error> {
        let (setup, name) = (self.setup(), &view.name);
        let (server, upstream) = setup.server(name)?;
        let catalog = upstream.status().catalog;
        let on_sale: Vec<_> = offered(&catalog)
            .filter(|(item, _)| server.prices.get(item).is_some_and(|priced| priced.plan.dearest().is_some()))
            .collect();

        let (id, review) =
            (&format!("server/{name}"), format!("Look at its prices, or run `tollbar price list {name}`."));
        let ready = match view.state {
            state if !server.enabled || self.is_serving() && state != ServerState::Running => Check::failed(
                id,
                format!("{name} is not running"),
                view.problem.as_deref().unwrap_or("It is stopped."),
                format!("Start it, or see `tollbar server logs {name}`."),
            ),
            _ if on_sale.is_empty() => {
                Check::failed(id, format!("{name} sells nothing"), "Everything that it offers is hidden.", review)
            }
            _ if view.flagged > 0 => Check::warning(
                id,
                format!("{name} has tools to review"),
                format!("New or changed: {}.", view.flagged),
                review,
            ),
            _ => Check::passed(
                id,
                format!("{name} is ready"),
                format!("{} paid, {} free.", view.priced, on_sale.len() - view.priced as usize),
            ),
        };

        let reaching = on_sale
            .iter()
            .map(|(item, definition)| (&item.name, powers(item, definition)))
            .filter(|(_, powers)| !powers.is_empty());
        let reaching: Vec<String> =
            reaching.map(|(name, powers)| format!("{name:.80} ({})", powers.join(", "))).collect();
        let (id, more) = (&format!("powers/{name}"), if reaching.len() > 10 { " and more" } else { "" });
        let safe = match reaching.is_empty() {
            true => Check::passed(
                id,
                format!("No tool of {name} looks as if it reaches files, a shell or the environment"),
                "Judged by names and descriptions alone.",
            ),
            false => Check::warning(
                id,
                format!("Tools of {name} look as if they reach this computer"),
                format!(
                    "{}{more}. Any buyer could use them with your rights.",
                    reaching[..reaching.len().min(10)].join("; ")
                ),
                "Hide them, or make sure that they are confined to what you mean to sell.",
            ),
        };
        Ok([ready, safe])
    }
}
