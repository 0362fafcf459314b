//! From a file or a pasted text to the entries that it holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tollbar_import::{Config, Entry, Place, as_url, dotenv, programs, text};

use super::ImportOrigin;
use crate::error::{Error, ErrorCode};
use crate::shell_words;

/// One file, or one pasted text.
pub struct Found {
    pub source: String,
    pub place: Place,
    pub config: Config,
}

pub fn text_of(origin: &ImportOrigin) -> Result<(String, Place, String), Error> {
    let of_file = |path: &Path, text: Result<String, String>| {
        let place = Place::of(path);
        let name = path
            .file_name()
            .unwrap_or(path.as_os_str())
            .display()
            .to_string();
        let text =
            text.map_err(|fault| Error::invalid(format!("{}: {fault}", path.display()), ""))?;
        Ok((
            place.host.map_or(name, |host| host.name().into()),
            place,
            text,
        ))
    };
    match origin {
        ImportOrigin::Path { path } => {
            of_file(path.as_ref(), tollbar_import::read_file(path.as_ref()))
        }
        ImportOrigin::Upload { name, bytes } => {
            of_file(name.as_ref(), tollbar_import::text_of(bytes))
        }
        ImportOrigin::Text { text } => Ok((
            "Pasted text".into(),
            Place::default(),
            text.trim_start_matches('\u{feff}').into(),
        )),
        ImportOrigin::Installed { .. } => Err(Error::invalid(
            "No file was named.",
            "Choose one, or paste its text.",
        )),
    }
}

fn read_one(origin: &ImportOrigin) -> Result<Found, Error> {
    let (source, place, text) = text_of(origin)?;
    let text = text::with_unix_line_ends(&text);
    let blocks = text::code_blocks(&text);
    let config = match blocks.is_empty() {
        true => read_block(&text, &place),
        // A string in a TOML file may hold Markdown.
        false => {
            read_whole_config(&text, &place).map_or_else(|| read_markdown(&blocks, &place), Ok)
        }
    };
    let config = config.map_err(|error| match &place.path {
        Some(path) => Error {
            message: format!("{}: {}", path.display(), error.message),
            ..error
        },
        None => error,
    })?;
    Ok(Found {
        source,
        place,
        config,
    })
}

fn read_whole_config(text: &str, place: &Place) -> Option<Config> {
    read_config(text, place)
        .ok()
        .filter(|config| !config.entries.is_empty())
}

/// A config, or command lines. It has at least one entry or problem.
fn read_block(text: &str, place: &Place) -> Result<Config, Error> {
    let config = match text::config_in(text, place) {
        _ if text.trim().is_empty() => {
            return Err(Error::invalid(
                "It is empty.",
                "Give a config, a command line or a URL.",
            ));
        }
        Some(config) => read_config(config, place).map_err(|fault| Error::invalid(fault, ""))?,
        None if is_only_variables(text) => {
            return Err(Error::invalid(
                "It holds variables, but no server.",
                "Import the server first, and give it this as its .env file.",
            ));
        }
        None => Config {
            entries: read_script(text)?,
            ..Config::default()
        },
    };
    if config.entries.is_empty() && config.problems.is_empty() {
        return Err(Error::invalid(
            "It lists no MCP server.",
            "Servers stand under \"mcpServers\", each with a \"command\" or a \"url\".",
        ));
    }
    Ok(config)
}

/// A README shows one server in several ways, among blocks that install it or show its use.
fn read_markdown(blocks: &[&str], place: &Place) -> Result<Config, Error> {
    let mut all = Config::default();
    let mut faults = Vec::new();
    for block in blocks {
        match read_block(block, place) {
            Ok(config) => {
                all.entries.extend(config.entries);
                all.problems.extend(config.problems);
            }
            Err(error) if blocks.len() == 1 => return Err(error),
            Err(error) if block.contains("mcpServers") || block.contains("mcp_servers") => {
                faults.push(error)
            }
            Err(_) => {}
        }
    }
    // An entry with a name was written for a host. A lone URL is more likely some tool's argument.
    let certainty = |entry: &Entry| {
        (
            !entry.name.is_empty(),
            !entry.name.is_empty() || entry.command.is_some(),
        )
    };
    let best = all.entries.iter().map(certainty).max();
    if !faults.is_empty() && !best.is_some_and(|(is_named, _)| is_named) {
        return Err(faults.remove(0));
    }
    if best.is_none() && all.problems.is_empty() {
        let next_step = "Paste the config or the command that does.";
        return Err(Error::invalid(
            "None of its code blocks starts an MCP server.",
            next_step,
        ));
    }
    all.problems.extend(
        faults
            .iter()
            .map(|fault| format!("A code block was left out. {}", fault.message)),
    );
    let launch = |entry: &Entry| (entry.command.clone(), entry.args.clone(), entry.url.clone());
    for mut entry in std::mem::take(&mut all.entries)
        .into_iter()
        .filter(|entry| Some(certainty(entry)) == best)
    {
        // The same command with other variables is another server.
        let is_repeated = |earlier: &Entry| {
            launch(earlier) == launch(&entry)
                && earlier.env == entry.env
                && earlier.headers == entry.headers
        };
        if !all.entries.iter().any(is_repeated) {
            entry.is_alternative = all
                .entries
                .iter()
                .any(|earlier| earlier.name.eq_ignore_ascii_case(&entry.name));
            all.entries.push(entry);
        }
    }
    Ok(all)
}

/// One command, perhaps after lines that prepare for it; or any number of lines such as
/// `claude mcp add`.
fn read_script(text: &str) -> Result<Vec<Entry>, Error> {
    let lines = text::command_lines(text);
    if let [line] = &lines[..] {
        return Ok(vec![entry_of_line(line)?]);
    }
    let adding: Vec<&String> = lines
        .iter()
        .filter(|line| line.contains(" mcp add") || line.contains(" --add-mcp"))
        .collect();
    if !adding.is_empty() {
        return adding.into_iter().map(|line| entry_of_line(line)).collect();
    }
    let (preparing, others): (Vec<&String>, Vec<&String>) =
        lines.iter().partition(|line| programs::is_preparing(line));
    let [line] = others[..] else {
        return Err(Error::invalid(
            "It is neither a config nor one command line.",
            "",
        ));
    };
    let exported: Vec<&str> = preparing
        .iter()
        .filter_map(|line| line.strip_prefix("export "))
        .collect();
    let mut entry = entry_of_line(&format!("{} {line}", exported.join(" ")))?;
    if preparing.len() > exported.len() {
        entry
            .notes
            .push("The lines that install it or change the folder are left out.".into());
    }
    Ok(vec![entry])
}

fn entry_of_line(line: &str) -> Result<Entry, Error> {
    let entry = match shell_words::read(line) {
        _ if as_url(line).is_some() => {
            Entry::of_words(line.trim().into(), Vec::new(), BTreeMap::new(), false)
        }
        Ok(words) => Entry::of_words(words.command, words.args, words.env, false),
        Err(_) => shell_words::read_with_references(line)
            .map(|words| Entry::of_words(words.command, words.args, words.env, true))?,
    };
    entry.map_err(|fault| Error::invalid(fault, ""))
}

/// A command may hold its arguments too, where a host runs it through a shell.
fn read_config(text: &str, place: &Place) -> Result<Config, String> {
    let mut config = Config::read(text, place)?;
    for entry in &mut config.entries {
        let line = entry.command.as_deref().and_then(as_command_line);
        if let Some(words) = line.and_then(|line| shell_words::read_with_references(&line).ok()) {
            entry.command = Some(words.command);
            entry.args.splice(..0, words.args);
            entry.env.extend(words.env);
        }
    }
    Ok(config)
}

/// `None` if the command is only a program, whose path may have a space.
fn as_command_line(command: &str) -> Option<String> {
    let (first, _) = command
        .split_once(' ')
        .filter(|_| command.len() < 8192 && !Path::new(command).is_file())?;
    let is_a_path =
        first.contains(['/', '\\']) && !first.contains('=') && !first.starts_with(['"', '\'']);
    if !is_a_path || Path::new(first).is_file() {
        return Some(command.into());
    }
    let (program, options) = command.split_once(" --")?;
    Some(format!(
        "{} --{options}",
        shell_words::write([&program.to_owned()].into_iter())
    ))
}

/// `A=1 node server.js` would also read as one variable.
fn is_only_variables(text: &str) -> bool {
    dotenv::parse(text).is_ok_and(|variables| {
        !variables.is_empty()
            && (variables.len() > 1
                || text.contains(" = ")
                || shell_words::read_with_references(text).is_err())
    })
}

fn read_installed(project: Option<&str>) -> Vec<Found> {
    let read = |place: Place| {
        let text = tollbar_import::read_file(place.path.as_deref().unwrap_or(Path::new("")));
        let config = text.and_then(|text| read_config(&text, &place));
        let config = config.unwrap_or_else(|fault| Config {
            problems: vec![fault],
            ..Config::default()
        });
        Found {
            source: place.host.map_or("", |host| host.name()).into(),
            place,
            config,
        }
    };
    let mut found: Vec<Found> = tollbar_import::installed(&[])
        .into_iter()
        .map(read)
        .collect();
    let known = found.iter().flat_map(|found| found.config.projects.clone());
    let projects: Vec<PathBuf> = project.map(Into::into).into_iter().chain(known).collect();
    found.extend(
        tollbar_import::installed(&projects)
            .into_iter()
            .filter(|place| place.project.is_some())
            .map(read),
    );
    found.retain(|found| !found.config.entries.is_empty() || !found.config.problems.is_empty());
    found
}

pub async fn read(origin: ImportOrigin) -> Result<Vec<Found>, Error> {
    let read = tokio::task::spawn_blocking(move || match &origin {
        ImportOrigin::Installed { project } => Ok(read_installed(project.as_deref())),
        origin => read_one(origin).map(|found| vec![found]),
    });
    read.await
        .map_err(|error| Error::new(ErrorCode::Internal, error, ""))?
}
