//! The hosts and ports that a command names, and that the default network would refuse.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use tollbar_secrecy::without_secrets_within;
use url::Host;

use crate::Destination;
use crate::commands::{Command, pattern};
use crate::mirrors::mirrors_of;
use crate::places::is_among;
use crate::rule::{WEB_PORTS, is_local_name, is_public};
use crate::settings::{Setting, settings_of};

/// Each service's usual port, by its URL scheme or a word in its settings' names.
const USUAL_PORTS: &[(&str, u16)] = &[
    ("http ws", 80),
    ("https wss grpcs", 443),
    ("amqp rabbitmq", 5672),
    ("amqps", 5671),
    ("bolt neo4j", 7687),
    ("cassandra", 9042),
    ("clickhouse", 8123),
    ("ftp", 21),
    ("imap", 143),
    ("imaps", 993),
    ("kafka", 9092),
    ("ldap", 389),
    ("ldaps", 636),
    ("mariadb mysql", 3306),
    ("memcached", 11211),
    ("mongo mongodb", 27017),
    ("mqtt", 1883),
    ("mqtts", 8883),
    ("mssql sqlserver", 1433),
    ("nats", 4222),
    ("ollama", 11434),
    ("oracle", 1521),
    ("pg postgres postgresql", 5432),
    ("redis rediss valkey", 6379),
    ("sftp ssh", 22),
    ("smtp", 587),
    ("smtps", 465),
    ("socks socks5 socks5h", 1080),
];
/// A setting with one of these in its name says where the server is, or who may call it.
const NOT_DIALLED: &str = "allowed bind callback cors listen no origin origins public redirect";
const HOST_WORDS: &str = "addr address broker brokers endpoint host hostname hosts server servers";

/// A scheme, and the one or more hosts after any login.
static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([A-Za-z][A-Za-z0-9+]*)://(?:[^/@\s"']*@)?([^/?#\s"';]+)"#));
/// A part of a connection string, such as `host=db port=5432` or `Server=db;Port=5432`.
static CONNECTION_PART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|[\s;])(host|server|port)=([^\s;]+)"));

pub fn named_by(commands: &[Command], home: &Path) -> Vec<Destination> {
    let mut named = BTreeSet::new();
    for command in commands.iter().filter(|command| !command.is_utility()) {
        let mut settings = settings_of(command);
        settings.retain(|setting| !setting.is_named(NOT_DIALLED));
        for setting in &settings {
            named.extend(in_urls(&setting.value));
            named.extend(in_connection_string(setting));
            named.extend(in_host_setting(setting, &settings));
        }
        named.extend(
            mirrors_of(command, home)
                .urls
                .values()
                .flat_map(|urls| in_urls(urls)),
        );
    }
    named.into_iter().filter(needs_grant).collect()
}

fn in_urls(text: &str) -> Vec<Destination> {
    // Part of a password with an `@` or a `/` in it would be taken for the host.
    let text = without_secrets_within(text);
    let mut found = Vec::new();
    for url in URL.captures_iter(&text) {
        let scheme = url[1].to_lowercase();
        // Only DNS knows the hosts behind `mongodb+srv`.
        if !scheme.ends_with("+srv") {
            let port = scheme.split('+').rev().find_map(usual_port);
            found.extend(url[2].split(',').filter_map(|host| destination(host, port)));
        }
    }
    found
}

fn in_connection_string(setting: &Setting) -> Option<Destination> {
    let text = format!("{}={}", setting.words.join("_"), setting.value);
    let parts: Vec<_> = CONNECTION_PART
        .captures_iter(&text)
        .chain(CONNECTION_PART.captures_iter(&setting.value))
        .collect();
    let value = |is_port| {
        parts
            .iter()
            .find(|part| part[1].eq_ignore_ascii_case("port") == is_port)
            .map(|part| &part[2])
    };
    let host = value(false).filter(|_| setting.value.contains('='))?;
    // SQL Server writes `tcp:db,1433`.
    let host = host.trim_start_matches("tcp:").replace(',', ":");
    let port = value(true).and_then(|port| port.parse().ok());
    destination(
        &host,
        port.or(setting.value.contains("dbname=").then_some(5432)),
    )
}

/// `DB_HOST` with `DB_PORT`, `PGHOST` alone, or `--broker kafka:9092`.
fn in_host_setting(setting: &Setting, settings: &[Setting]) -> Vec<Destination> {
    let Some(service) = before_ending(setting, HOST_WORDS) else {
        let is_local = ["localhost:", "127.0.0.1:"]
            .iter()
            .any(|start| setting.value.starts_with(start));
        // `PGPORT` alone means this computer.
        let lone_port =
            before_ending(setting, "port").filter(|service| usual_port(service).is_some());
        let has_host = settings
            .iter()
            .any(|other| before_ending(other, HOST_WORDS) == lone_port);
        let named = match lone_port {
            Some(_) if !has_host => destination(&format!("localhost:{}", setting.value), None),
            _ => destination(&setting.value, None).filter(|_| is_local),
        };
        return named.into_iter().collect();
    };
    let port = match settings
        .iter()
        .find(|other| before_ending(other, "port").as_ref() == Some(&service))
    {
        // The server's own `{port}` is no number.
        Some(port) => port.value.parse().ok(),
        None => setting
            .words
            .iter()
            .chain([&service])
            .find_map(|word| usual_port(word)),
    };
    setting
        .value
        .split(',')
        .filter_map(|host| destination(host, port))
        .collect()
}

/// `db` for `DB_HOST` and `pg` for `PGHOST`, if `host` is among the endings.
fn before_ending(setting: &Setting, endings: &str) -> Option<String> {
    let name = setting.words.concat();
    endings
        .split_whitespace()
        .find_map(|ending| name.strip_suffix(ending))
        .map(Into::into)
}

fn usual_port(service: &str) -> Option<u16> {
    USUAL_PORTS
        .iter()
        .find(|(names, _)| is_among(service, names))
        .map(|(_, port)| *port)
}

/// From `HOST:PORT`, or from `HOST` and its usual port.
fn destination(text: &str, usual_port: Option<u16>) -> Option<Destination> {
    let text = if text == "::1" { "[::1]" } else { text };
    text.parse()
        .ok()
        .or_else(|| format!("{text}:{}", usual_port?).parse().ok())
}

fn needs_grant(destination: &Destination) -> bool {
    let is_public = match destination.host() {
        Host::Domain(name) => !is_local_name(name),
        // An unspecified address is one to listen on. A link-local one gives out a cloud's credentials.
        Host::Ipv4(address) if address.is_unspecified() || address.is_link_local() => return false,
        Host::Ipv6(address) if address.is_unspecified() => return false,
        Host::Ipv4(address) => is_public(IpAddr::V4(*address), &[]),
        Host::Ipv6(address) => is_public(IpAddr::V6(*address), &[]),
    };
    !is_public || !WEB_PORTS.contains(&destination.port())
}
