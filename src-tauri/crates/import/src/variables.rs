//! Fills in an entry's variables, and says which ones only the owner knows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::Value;
use tollbar_secrecy::{
    LIFTED_PREFIX, is_secret, lift_secrets, reference_to, without_secrets_within,
};

use crate::{Entry, Host, Place, blanks, dotenv, pattern, read_file};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$\{([^{}]+?)(?::-([^{}]*))?\}|\$([A-Za-z_]\w*)"));
/// An option or a variable that takes a secret, perhaps with its value.
static SECRET_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^-{0,2}([\w-]*(?:key|token|secret|password|passwd))(=.+)?$"));
static HEADER_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\w-]+): ?"));

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Fit for an environment variable.
    pub name: String,
    pub description: Option<String>,
    pub default: Option<String>,
    /// Without a value, the variable or header that it fills is left out.
    pub may_stay_unset: bool,
    pub is_secret: bool,
}

impl Variable {
    /// Asked for because the entry has no real value in its place.
    fn in_place_of(blank: &str, name: &str) -> Variable {
        let description = if blank.is_empty() {
            "It was left empty".into()
        } else {
            format!("In place of {blank:.80}")
        };
        let name = env_name(name);
        let is_secret = has_secret_name(&name)
            || blank.contains(['*', '…'])
            || blank.contains("...")
            || is_secret("", blank);
        Variable {
            description: Some(description),
            default: None,
            may_stay_unset: false,
            is_secret,
            name,
        }
    }
}

fn has_secret_name(name: &str) -> bool {
    is_secret(name, "value")
}

/// What stands in a resolved entry for a variable that has no value.
pub fn blank_for(name: &str) -> String {
    format!("${{{name}}}")
}

#[derive(Default)]
pub(crate) struct Context {
    fills_in_all: bool,
    reads_bare_names: bool,
    /// References that are filled in even if the host fills in no other.
    own: BTreeSet<String>,
    /// Those of them that the host leaves out when they are not set.
    optional: BTreeSet<String>,
    project: Option<PathBuf>,
    inputs: Vec<Value>,
}

impl Context {
    pub fn new(place: &Place, inputs: &[Value]) -> Context {
        Context {
            fills_in_all: place.host.is_none_or(Host::fills_in_variables),
            reads_bare_names: place.host == Some(Host::Gemini),
            own: BTreeSet::new(),
            optional: BTreeSet::new(),
            project: place.project.clone(),
            inputs: inputs.iter().take(100).cloned().collect(),
        }
    }

    pub fn of_shell(has_references: bool) -> Context {
        Context {
            fills_in_all: has_references,
            reads_bare_names: has_references,
            ..Context::default()
        }
    }

    pub fn refer_to(&mut self, name: &str) -> String {
        self.own.insert(name.into());
        blank_for(name)
    }

    pub fn refer_to_if_set(&mut self, name: &str) -> String {
        self.optional.insert(name.into());
        self.refer_to(name)
    }

    /// What the host itself would know.
    fn known(&self, reference: &str) -> Option<String> {
        let path = match reference {
            "userHome" | "HOME" | "USERPROFILE" | "env:HOME" | "env:USERPROFILE" => {
                dirs::home_dir()
            }
            "workspaceFolder" | "workspaceRoot" | "CLAUDE_PROJECT_DIR" => self.project.clone(),
            "workspaceFolderBasename" => self
                .project
                .as_ref()
                .and_then(|folder| folder.file_name())
                .map(Into::into),
            "pathSeparator" | "/" => Some(std::path::MAIN_SEPARATOR_STR.into()),
            _ => None,
        };
        path.map(|path| path.display().to_string())
    }

    fn variable(&self, reference: &str, default: Option<&str>) -> Variable {
        let id = reference.strip_prefix("input:");
        let input = self
            .inputs
            .iter()
            .find(|input| id.is_some() && input["id"].as_str() == id);
        let stated = |field: &str| input.and_then(|input| input[field].as_str());
        let about_folder = reference
            .starts_with("workspace")
            .then_some("The project's folder");
        let name = env_name(id.or(reference.strip_prefix("env:")).unwrap_or(reference));
        Variable {
            may_stay_unset: self.optional.contains(reference),
            is_secret: has_secret_name(&name)
                || input.is_some_and(|input| input["password"] == true),
            name,
            description: stated("description")
                .or(about_folder)
                .map(|text| format!("{text:.200}")),
            default: default.or(stated("default")).map(Into::into),
        }
    }
}

fn env_name(text: &str) -> String {
    let name: String = text
        .chars()
        .take(80)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    let name = name.trim_matches('_');
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.into()
    } else {
        format!("VALUE_{name}")
    }
}

/// An entry that is ready to be saved once nothing is missing. A secret in its arguments stands there as
/// `{env:NAME}`, and its value among the variables.
#[derive(Debug, Default, PartialEq)]
pub struct Resolved {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// All that it refers to, given or not.
    pub variables: Vec<Variable>,
    /// Those that need a value and have none.
    pub missing: Vec<String>,
    /// The variables and headers whose values come from those, rather than from the entry.
    pub asked_for: BTreeSet<String>,
    /// The variables that are secret whatever their names and shapes.
    pub secret_names: BTreeSet<String>,
    pub notes: Vec<String>,
}

struct Filler<'a> {
    entry: &'a Entry,
    values: BTreeMap<String, String>,
    resolved: Resolved,
    /// The variables met since this was last emptied.
    met: Vec<Variable>,
}

#[derive(Clone, Copy, PartialEq)]
enum Spot {
    /// A value given for it goes into a variable, which the argument refers to.
    Argument,
    Value,
    Path,
}

impl Entry {
    pub fn resolve(&self, values: &BTreeMap<String, String>) -> Resolved {
        let resolved = Resolved {
            notes: self.notes.clone(),
            ..Resolved::default()
        };
        let mut filler = Filler {
            entry: self,
            values: values.clone(),
            resolved,
            met: Vec::new(),
        };
        let project = self.context.project.clone();
        let placed = |path: String| {
            project
                .as_ref()
                .filter(|_| !path.starts_with('~'))
                .map_or(path.clone(), |project| {
                    project.join(&path).display().to_string()
                })
        };
        if let Some(path) = self
            .env_file
            .as_ref()
            .map(|path| placed(filler.fill(path, Spot::Path)))
        {
            match read_file(path.as_ref()).and_then(|text| dotenv::parse(&text)) {
                Ok(variables) => filler.resolved.env = variables,
                Err(fault) => filler
                    .resolved
                    .notes
                    .push(format!("Its variables in {path} are left out. {fault}")),
            }
        }
        filler.resolved.command = self
            .command
            .as_ref()
            .map(|command| filler.fill_or_ask(command, "SERVER_COMMAND", Spot::Path));
        filler.resolved.url = self.url.as_ref().map(|url| filler.url(url));
        let cwd = self
            .cwd
            .as_ref()
            .map(|cwd| placed(filler.fill_or_ask(cwd, "SERVER_FOLDER", Spot::Path)));
        filler.resolved.cwd = cwd.or(project
            .as_ref()
            .map(|project| project.display().to_string()));
        if self.command.is_some() {
            filler.command_parts();
        } else {
            filler.remote_parts();
        }
        filler.resolved
    }
}

impl Filler<'_> {
    fn command_parts(&mut self) {
        let Entry {
            env, args, headers, ..
        } = self.entry;
        for (name, value) in env {
            let value = self.named_value(name, value);
            self.resolved.env.insert(name.clone(), value);
        }
        for (at, argument) in args.iter().enumerate() {
            let argument = self.argument(argument, at.checked_sub(1).map(|before| &*args[before]));
            self.resolved.args.push(argument);
        }
        let program = self.resolved.command.as_deref().unwrap_or_default();
        let in_arguments = lift_secrets(program, &mut self.resolved.args, &mut self.resolved.env);
        if !in_arguments.is_empty() {
            let note = "It takes a secret as an argument. That is stored as a secret, but shows in this computer's process list.";
            self.resolved.notes.push(note.into());
        }
        for name in &in_arguments {
            self.ask_if_lifted_blank(name);
        }
        self.resolved.secret_names.extend(in_arguments);
        self.leave_out("A command takes no headers", headers.keys());
    }

    fn remote_parts(&mut self) {
        let Entry { env, headers, .. } = self.entry;
        for (name, value) in headers {
            let value = self.named_value(name, value);
            self.resolved.headers.insert(name.clone(), value);
        }
        let from_file = std::mem::take(&mut self.resolved.env);
        self.leave_out(
            "A remote server takes no variables",
            env.keys().chain(from_file.keys()),
        );
    }

    fn leave_out<'a>(&mut self, reason: &str, names: impl Iterator<Item = &'a String>) {
        let names: Vec<&str> = names.map(String::as_str).collect();
        if !names.is_empty() {
            self.resolved.notes.push(format!(
                "{reason}, so these are left out: {}.",
                names.join(", ")
            ));
        }
    }

    /// The value of a variable or a header.
    fn named_value(&mut self, name: &str, text: &str) -> String {
        self.met.clear();
        let value = self.fill_or_ask(text, name, Spot::Value);
        if value.is_empty() && self.met.is_empty() {
            self.resolved.notes.push(format!("Its {name} is empty."));
        }
        if !self.met.is_empty() {
            self.resolved.asked_for.insert(name.into());
        }
        if self.met.iter().any(|variable| variable.is_secret) {
            self.resolved.secret_names.insert(name.into());
        }
        value
    }

    /// A blank inside an argument, as in `{"apiKey": "YOUR_KEY"}`, was taken for a secret.
    fn ask_if_lifted_blank(&mut self, name: &str) {
        let (Some(called), Some(value)) = (
            name.strip_prefix(LIFTED_PREFIX),
            self.resolved.env.get(name),
        ) else {
            return;
        };
        if blanks::find_for_secret(value).is_some() {
            let value = self.value_of(Variable::in_place_of(value, called), Spot::Value);
            self.resolved.env.insert(name.into(), value);
            self.resolved.asked_for.insert(name.into());
        }
    }

    fn fill(&mut self, text: &str, spot: Spot) -> String {
        let Entry { context, env, .. } = self.entry;
        let replace = |found: &Captures| {
            let whole = &found[0];
            let reference = found
                .get(1)
                .or(found.get(3))
                .map_or("", |name| name.as_str());
            let is_bare = found.get(3).is_some();
            // A lone `$NAME` is a reference to whoever reads it. Elsewhere, a `$` may be part of a password.
            let is_reference = !is_bare
                || context.reads_bare_names
                || whole == text && whole == whole.to_uppercase();
            // The program or its shell fills in what it gets as a variable, as mcp-remote does.
            let is_the_programs = spot == Spot::Argument
                && env
                    .get(reference)
                    .is_some_and(|value| !REFERENCE.is_match(value));
            match context.known(reference) {
                _ if !(context.fills_in_all || context.own.contains(reference))
                    || !is_reference
                    || is_the_programs =>
                {
                    whole.into()
                }
                Some(known) => known,
                None => {
                    let spot = if reference.starts_with("workspace") {
                        Spot::Path
                    } else {
                        spot
                    };
                    self.value_of(
                        context.variable(reference, found.get(2).map(|default| default.as_str())),
                        spot,
                    )
                }
            }
        };
        REFERENCE.replace_all(text, replace).into_owned()
    }

    /// `name` is what the text is the value of.
    fn fill_or_ask(&mut self, text: &str, name: &str, spot: Spot) -> String {
        let find = if has_secret_name(name) {
            blanks::find_for_secret
        } else {
            blanks::find
        };
        let Some(blank) = find(text) else {
            return self.fill(text, spot);
        };
        let example = &text[blank.clone()];
        // An example's URL may have had a real password put in.
        let example = if example.contains("://") {
            without_secrets_within(example)
        } else {
            example.into()
        };
        let variable = Variable::in_place_of(&example, name);
        // A path or a setting can stand in the arguments, where the owner sees it.
        let spot = if variable.is_secret { spot } else { Spot::Path };
        let before = self.fill(&text[..blank.start], Spot::Path);
        // A scheme such as `Bearer` that stands alone has no space after it yet.
        let space = if blank.is_empty() && before.ends_with(char::is_alphabetic) {
            " "
        } else {
            ""
        };
        before + space + &self.value_of(variable, spot)
    }

    fn url(&mut self, text: &str) -> String {
        if text.contains("://your-") {
            self.resolved
                .notes
                .push("Its URL looks like an example's.".into());
        }
        let filled = self.fill(text, Spot::Value);
        let ask = |blank: &Captures| {
            let name = Some(&blank[0])
                .filter(|name| !name.contains(['*', '.']) && !name.to_lowercase().contains("xxx"));
            let variable = Variable::in_place_of(
                &format!("{} in its URL", &blank[0]),
                name.unwrap_or("URL_KEY"),
            );
            self.value_of(variable, Spot::Value)
        };
        if blanks::IN_URL.is_match(text) {
            blanks::IN_URL.replace_all(&filled, ask).into_owned()
        } else {
            filled
        }
    }

    /// Docker's `type=bind,src=FOLDER,dst=FOLDER`, in which only the source is the owner's to give.
    fn mount(&mut self, text: &str) -> String {
        let part = |part: &str| match part.split_once('=') {
            Some(("src" | "source", _)) => self.argument(part, None),
            _ => self.fill(part, Spot::Argument),
        };
        text.split(',').map(part).collect::<Vec<_>>().join(",")
    }

    fn argument(&mut self, text: &str, before: Option<&str>) -> String {
        if before == Some("--mount") {
            return self.mount(text);
        }
        let header = HEADER_NAME
            .captures(text)
            .filter(|_| matches!(before, Some("--header" | "-H")));
        let assigned = SECRET_NAME
            .captures(text)
            .filter(|found| found.get(2).is_some());
        let option = before
            .filter(|before| before.starts_with('-'))
            .and_then(|before| SECRET_NAME.captures(before));
        let option = option.filter(|found| found.get(2).is_none());
        match assigned.or(option).or(header) {
            Some(named) => self.fill_or_ask(text, &named[1].to_uppercase(), Spot::Argument),
            None => {
                let blank = blanks::find(text).map_or("", |blank| &text[blank]);
                let is_a_name = blank.contains(char::is_alphabetic) && !blank.contains("://");
                self.fill_or_ask(
                    text,
                    if is_a_name { blank } else { "ARGUMENT" },
                    Spot::Argument,
                )
            }
        }
    }

    fn value_of(&mut self, variable: Variable, spot: Spot) -> String {
        let Resolved {
            variables, missing, ..
        } = &mut self.resolved;
        let given = self
            .values
            .get(&variable.name)
            .filter(|value| !value.is_empty())
            .cloned();
        if given.is_none()
            && variable.default.is_none()
            && !variable.may_stay_unset
            && !missing.contains(&variable.name)
        {
            missing.push(variable.name.clone());
        }
        if variables.iter().all(|known| known.name != variable.name) {
            variables.push(variable.clone());
        }
        self.met.push(variable.clone());
        match (given, variable.default) {
            (Some(value), _) if spot == Spot::Argument => {
                self.keep_as_variable(variable.name, value, variable.is_secret)
            }
            (Some(value), _) | (None, Some(value)) => value,
            (None, None) => blank_for(&variable.name),
        }
    }

    fn keep_as_variable(&mut self, mut name: String, value: String, is_secret: bool) -> String {
        while self
            .resolved
            .env
            .get(&name)
            .is_some_and(|other| *other != value)
        {
            name.push('_');
        }
        self.resolved.env.insert(name.clone(), value);
        self.resolved
            .secret_names
            .extend(is_secret.then(|| name.clone()));
        reference_to(&name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    fn resolve(path: &str, text: &str, values: &[(&str, &str)]) -> Resolved {
        let values = values
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect();
        Config::read(text, &Place::of(path.as_ref()))
            .unwrap()
            .entries[0]
            .resolve(&values)
    }

    #[test]
    fn what_only_the_owner_knows_is_asked_for_and_kept_out_of_the_arguments() {
        let text = r#"{"servers": {"s": {"command": "${workspaceFolder}/run", "env": {"A": "<YOUR KEY>", "B": "pa$word", "C": "${C:-3}"},
            "args": ["--pat=${input:git-pat}", "--api-key", "sk-1", "postgres://me:pw@db/x"]}}}"#;
        assert_eq!(
            resolve("/p/.vscode/mcp.json", text, &[]).missing,
            ["A", "git_pat"]
        );
        let resolved = resolve("/p/.vscode/mcp.json", text, &[("A", "a"), ("git_pat", "g")]);
        assert_eq!(
            (resolved.command.as_deref(), resolved.cwd.as_deref()),
            (Some("/p/run"), Some("/p"))
        );
        assert_eq!(
            resolved.args,
            [
                "--pat={env:git_pat}",
                "--api-key",
                "{env:ARG_API_KEY}",
                "postgres://me:{env:ARG_PASSWORD}@db/x"
            ]
        );
        assert_eq!(
            resolved.env.into_values().collect::<Vec<_>>(),
            ["a", "sk-1", "pw", "pa$word", "3", "g"]
        );
    }

    #[test]
    fn a_blank_in_a_url_is_asked_for() {
        let text =
            r#"{"servers": {"s": {"url": "https://your-docs.example/mcp?key=your-api-key"}}}"#;
        let resolved = resolve("/pasted", text, &[("your_api_key", "k")]);
        assert_eq!(
            resolved.url.as_deref(),
            Some("https://your-docs.example/mcp?key=k")
        );
    }

    #[test]
    fn a_reference_that_the_host_would_not_fill_in_stays() {
        let text = r#""remote": {"command": "npx", "args": ["mcp-remote", "Auth:${AUTH}", "${OTHER}"], "env": {"AUTH": "x"}},"#;
        assert_eq!(
            resolve("/pasted", text, &[("OTHER", "o")]).args,
            ["mcp-remote", "Auth:${AUTH}", "{env:OTHER}"]
        );
        let text = format!(r#"{{"mcpServers": {{{text}}}}}"#);
        assert_eq!(
            resolve("/claude_desktop_config.json", &text, &[]).args,
            ["mcp-remote", "Auth:${AUTH}", "${OTHER}"]
        );
    }
}
