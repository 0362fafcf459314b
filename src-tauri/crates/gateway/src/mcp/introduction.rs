//! How Tollbar introduces a server, at a handshake and at a discovery.

use rmcp::model::{
    DiscoverResult, Implementation, InitializeResult, JsonObject, ProtocolVersion,
    ServerCapabilities,
};
use tollbar_mcp::Revision;
use tollbar_sale::Server;

pub fn initialize(server: &Server, revision: Revision) -> InitializeResult {
    let mut result = InitializeResult::new(capabilities(server))
        .with_protocol_version(protocol_version(revision))
        .with_server_info(Implementation::new(&server.terms.name, &server.version));
    result.instructions = server.instructions.clone();
    result
}

pub fn discover(server: &Server) -> DiscoverResult {
    let mut result = DiscoverResult::new(supported_versions(), capabilities(server));
    result.instructions = server.instructions.clone();
    result
}

/// Newest first.
pub fn supported_versions() -> Vec<ProtocolVersion> {
    Revision::ALL
        .into_iter()
        .rev()
        .map(protocol_version)
        .collect()
}

/// Any list can change, since the owner can change prices. Tasks are left out, since Tollbar runs
/// none.
fn capabilities(server: &Server) -> ServerCapabilities {
    let features = server.features;
    let mut capabilities = ServerCapabilities::default();
    capabilities.tools.get_or_insert_default().list_changed = Some(true);
    if features.resources {
        let resources = capabilities.resources.get_or_insert_default();
        resources.list_changed = Some(true);
        resources.subscribe = Some(features.subscriptions);
    }
    if features.prompts {
        capabilities.prompts.get_or_insert_default().list_changed = Some(true);
    }
    capabilities.completions = features.completions.then(JsonObject::new);
    capabilities.logging = features.logging.then(JsonObject::new);
    capabilities
}

fn protocol_version(revision: Revision) -> ProtocolVersion {
    match revision {
        Revision::V2024_11_05 => ProtocolVersion::V_2024_11_05,
        Revision::V2025_03_26 => ProtocolVersion::V_2025_03_26,
        Revision::V2025_06_18 => ProtocolVersion::V_2025_06_18,
        Revision::V2025_11_25 => ProtocolVersion::V_2025_11_25,
        Revision::V2026_07_28 => ProtocolVersion::V_2026_07_28,
    }
}
