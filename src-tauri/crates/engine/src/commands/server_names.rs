//! Which server a report means. A name can pass from a removed server to a new one, so reports go by id.

use tollbar_ledger::ServerId;

use crate::setup::Setup;

impl Setup {
    pub fn is_removed(&self, id: ServerId) -> bool {
        self.servers().all(|(server, _)| server.id != id)
    }

    /// The server that has this name now, or the one that has or had this id.
    pub fn server_id(&self, name_or_id: &str) -> Option<ServerId> {
        let named = self
            .servers()
            .find(|(server, _)| server.name == name_or_id)
            .map(|(server, _)| server.id);
        // A short name such as `cafe` is hexadecimal too.
        named.or_else(|| {
            name_or_id
                .parse()
                .ok()
                .filter(|id: &ServerId| id.to_string() == name_or_id)
        })
    }
}
