//! What outlives any one listener.

use std::sync::Arc;

use tollbar_sale::{Sales, SignInHost};

use crate::listener::Shared;
use crate::mcp::Callers;
use crate::probe::Probe;
use crate::settings::GatewaySettings;

/// Serves nothing until a port is opened for it with [`OpenPort::bind`](crate::OpenPort::bind).
pub struct Gateway {
    pub sales: Arc<Sales>,
    pub(crate) shared: Arc<Shared>,
    pub(crate) callers: Arc<Callers>,
}

impl Gateway {
    pub fn new(sales: Arc<Sales>) -> Gateway {
        Gateway {
            sales,
            shared: Arc::default(),
            callers: Arc::default(),
        }
    }

    /// Applies from the next request.
    pub fn configure(&self, settings: GatewaySettings) {
        let sign_in_host = match &settings.sign_in_address {
            _ if settings.has_quick_tunnel => SignInHost::None,
            Some(address) => SignInHost::Second(address.to_string()),
            None => SignInHost::Same,
        };
        self.shared.sign_in_host.store(Arc::new(sign_in_host));
        self.shared.settings.store(Arc::new(settings));
    }

    pub fn probe(&self) -> Probe<'_> {
        Probe::new(&self.sales.signer)
    }

    /// Resolves once the listeners are closed and every call in flight has ended.
    pub async fn drained(&self) {
        // In this order, because each may leave work for the next.
        self.shared.tasks.close();
        self.shared.tasks.wait().await;
        self.shared.tasks.reopen();
        self.sales.drained().await;
        self.sales.payments.wallets.drained().await;
    }
}
