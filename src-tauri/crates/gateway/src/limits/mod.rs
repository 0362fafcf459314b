//! Limits on what HTTP itself may take: connections, and the size, time and memory of bodies.
//! The limits on a caller's calls are the sale's.

pub mod body;
pub mod connections;
