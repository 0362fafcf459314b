//! Keeps a server's processes from the rest of the computer and its network.
//!
//! A [`Policy`] says what the owner granted. For each start it becomes a plan, which adds the system's
//! files, the command's runtime and the private folders. The platform's module enforces the plan.

// Only Linux uses all of a plan.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod cautions;
mod commands;
mod denial;
mod destination;
mod grants;
mod hidden;
mod home;
#[cfg(all(test, unix))]
mod made_up;
mod mirrors;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod outbound;
mod places;
mod plan;
mod policy;
mod proposal;
mod rule;
mod runtime;
mod sandbox;
mod settings;
mod system;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod trial;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod platform;
#[cfg(target_os = "macos")]
#[path = "macos/mod.rs"]
mod platform;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
#[path = "unsupported.rs"]
mod platform;

// Its profile and its proxy are tested on Linux too.
#[cfg(all(test, target_os = "linux"))]
#[expect(dead_code, reason = "nothing here runs `sandbox-exec`")]
mod macos;

pub use cautions::{Caution, CautionKind};
pub use commands::is_container;
pub use denial::DeniedPath;
pub use destination::{Destination, DestinationError};
pub use grants::{GrantError, Grants, Network, OffLimits};
pub use home::CACHE_COPY;
pub use platform::{run_launcher_if_asked, support};
pub use policy::{Error, Invocation, Level, OnRefusal, Policy, Start, Support};
pub use proposal::propose;
pub use rule::{is_local_name, is_public, own_networks};
pub use sandbox::{Sandbox, Starting, prepare};
