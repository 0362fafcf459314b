//! Finds out which revision and which HTTP transport a server speaks, and what it can do.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tollbar_mcp::{Abilities, Object, Revision, json, translate};

use crate::connection::{Connection, Request};
use crate::transport::Http;
use crate::worker::for_revision;
use crate::{Failure, Features};

/// Some older servers ignore what comes before `initialize`. After this long it is sent as well.
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
/// The name that the first revision had before it was published. The official clients still take it.
const FIRST_DRAFT: &str = "2024-10-07";

/// What Tollbar would like to speak with one process, and the questions that it offers to answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub revision: Revision,
    pub abilities: Abilities,
}

pub struct Handshake {
    pub revision: Revision,
    /// What the server calls that revision.
    revision_name: &'static str,
    pub version: String,
    pub instructions: Option<String>,
    pub features: Features,
}

/// Tries the profile's revision first, and the other kind if the server turns that down.
pub async fn shake_hands(
    connection: &Connection,
    http: Option<&Arc<Http>>,
    profile: Profile,
) -> Result<Handshake, Failure> {
    let mut handshake = negotiate(connection, http.is_some(), profile).await;
    // HTTP+SSE says nothing about a POST to its stream's address, so servers answer that in every way.
    if let (Some(http), Err(Failure::Status(_) | Failure::Unreadable(_))) = (http, &handshake)
        && !http.has_session()
        && http.open_old_stream().await?
    {
        handshake = initialize(connection, profile).await;
    }
    let handshake = handshake?;
    if let Some(http) = http {
        http.settle_on(handshake.revision, handshake.revision_name);
    }
    if !handshake.revision.is_stateless() {
        connection.notify("notifications/initialized", "{}");
    }
    Ok(handshake)
}

async fn negotiate(
    connection: &Connection,
    has_headers: bool,
    profile: Profile,
) -> Result<Handshake, Failure> {
    let is_refusal = |failure: &Failure| {
        matches!(
            failure,
            Failure::Refused(_) | Failure::Status(400..) | Failure::Unreadable(_)
        )
    };
    let mut discovered = pin!(discover(connection, has_headers));
    if profile.revision.is_stateless() {
        match tokio::time::timeout(PROBE_PATIENCE, &mut discovered).await {
            Ok(Err(failure)) if is_refusal(&failure) => {
                return initialize(connection, profile).await;
            }
            // Some HTTP servers drop a request that they do not expect.
            Ok(Err(Failure::Crashed)) if has_headers => {
                return initialize(connection, profile).await;
            }
            Ok(outcome) => return outcome,
            Err(_) => {}
        }
    }
    match initialize(connection, profile).await {
        // A server that is slow to start has by now heard the probe first, and may have locked onto it.
        Err(failure) if is_refusal(&failure) => tokio::time::timeout(PROBE_PATIENCE, discovered)
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or(failure),
        outcome => outcome,
    }
}

async fn discover(connection: &Connection, has_headers: bool) -> Result<Handshake, Failure> {
    let request = for_revision(
        Request {
            method: "server/discover",
            ..Request::default()
        },
        Revision::NEWEST,
        has_headers,
        &[],
    );
    let answer = connection.request(request).await?;
    let answer = Object::parse(&answer).map_err(Failure::unreadable)?;
    let offered = answer
        .get("supportedVersions")
        .and_then(json::elements)
        .unwrap_or_default();
    if !offered
        .into_iter()
        .any(|name| json::unquote(name).as_deref() == Some(Revision::NEWEST.as_str()))
    {
        return Err(Failure::unreadable(
            "it supports no revision that Tollbar knows",
        ));
    }
    let meta = answer.object("_meta").unwrap_or_default();
    Ok(handshake(
        Revision::NEWEST,
        &answer,
        meta.get(translate::SERVER_INFO),
    ))
}

async fn initialize(connection: &Connection, profile: Profile) -> Result<Handshake, Failure> {
    let hello = json!({
        "protocolVersion": profile.revision.min(Revision::NEWEST_WITH_HANDSHAKE),
        "capabilities": profile.abilities.declared(),
        "clientInfo": translate::client_info(),
    });
    let hello = hello.to_string();
    let params = Object::parse(&hello).map_err(Failure::unreadable)?;
    let answer = connection
        .request(Request {
            method: "initialize",
            params,
            ..Request::default()
        })
        .await?;
    let answer = Object::parse(&answer).map_err(Failure::unreadable)?;
    let name = answer.text("protocolVersion").unwrap_or_default();
    if name == FIRST_DRAFT {
        let handshake = handshake(Revision::V2024_11_05, &answer, answer.get("serverInfo"));
        return Ok(Handshake {
            revision_name: FIRST_DRAFT,
            ..handshake
        });
    }
    let revision = Revision::named(&name)
        .ok_or_else(|| Failure::unreadable(format!("Tollbar does not know revision \"{name}\"")))?;
    // A server that merely echoes a revision has still just made a handshake.
    Ok(handshake(
        revision.min(Revision::NEWEST_WITH_HANDSHAKE),
        &answer,
        answer.get("serverInfo"),
    ))
}

fn handshake(revision: Revision, answer: &Object<'_>, info: Option<&str>) -> Handshake {
    let capabilities = answer.object("capabilities").unwrap_or_default();
    let has = |name| capabilities.get(name).is_some();
    let features = Features {
        resources: has("resources"),
        subscriptions: capabilities
            .object("resources")
            .is_ok_and(|resources| resources.get("subscribe") == Some("true")),
        prompts: has("prompts"),
        // The first revision had completions, but no capability for them.
        completions: has("completions")
            || revision == Revision::V2024_11_05 && (has("prompts") || has("resources")),
        logging: has("logging"),
    };
    let version = info
        .and_then(|info| Some(Object::parse(info).ok()?.text("version")?.into_owned()))
        .unwrap_or_default();
    Handshake {
        revision,
        revision_name: revision.as_str(),
        version,
        instructions: answer.text("instructions").map(String::from),
        features,
    }
}
