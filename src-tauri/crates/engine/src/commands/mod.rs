//! The control API: every command that the owner can give, declared once.
//!
//! The table below yields the dispatcher, the typed calls that the CLI makes, and the window's
//! TypeScript (`ui/src/api/generated.ts`).

#[cfg(test)]
mod typescript;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tollbar_gateway::Limits;
use tollbar_upstream::LogLine;

use crate::backups::{
    Backup, BackupMade, BackupsSet, BackupsView, GetBackups, Restore, Restored, Resume,
};
use crate::buyers::{
    BuyerCredit, BuyerList, BuyerPage, BuyerSet, BuyerShow, BuyerView, GetBuyerPage, GetLimits,
    IssuedKey, KeyCreate, KeyRevoke, KeyRotate, LimitsSet,
};
use crate::desktop::{DesktopSet, GetTrayStatus, TrayStatus};
use crate::doctor::{Checkup, RunDoctor};
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::exports::{
    ExportCancel, ExportPiece, ExportProgress, ExportStart, ExportText, GetExport,
};
use crate::feed::{CallStory, FeedCall, FeedPage, GetFeed};
use crate::history::{CallList, CallPage};
use crate::import::{EnvRead, ImportPreview, ImportSave, ImportScan, Imported};
use crate::listeners::PortSet;
use crate::payments::{CallRefund, PaymentAccept, PaymentList, PaymentRefund, PaymentView};
use crate::prices::{
    GetPlan, PlanEffect, PlanQuote, PlanSet, PlanTry, PlanView, PriceChange, PriceEditView,
    PriceEffect, PriceHistory, PriceList, PricePreview, PriceSet, PriceSheet, PriceUndo, QuoteView,
};
use crate::publishing::{
    GetSnippets, GetTunnelChoices, PublicListener, PublishAddress, PublishTunnel, Snippets,
    TunnelChoice, TunnelLogs, UnpublishAddress,
};
use crate::rails::{
    AddressCheck, GetWalletOptions, RailAddCustom, RailAddStripe, RailAddWallet, RailList,
    RailRemoveWallet, RailView, SettlementCheck, SettlementList, SettlementView, StripeCheck,
    WalletOptions, WebhookList, WebhookView,
};
use crate::reports::{
    Audit, BuyerReport, Earnings, EarningsReport, GetBuyerReport, GetEarnings, GetEarningsReport,
    GetToday, InflowList, InflowPage, RunAudit, Today,
};
use crate::seller::{GetSeller, SellerSet, SellerView};
use crate::servers::{
    CommandLine, CommandLineRead, PublishServer, ServerAdd, ServerList, ServerLogs, ServerMode,
    ServerRemove, ServerStart, ServerStop, ServerUpdate, ServerView, UnpublishServer,
    VariableIsSecret,
};
use crate::status::{GetStatus, Status};
use crate::test_buyer::{Trial, TryCall};

/// A command's arguments, tied to its name and its result.
pub trait Command: Serialize {
    const NAME: &'static str;
    type Output: DeserializeOwned + Serialize;
}

/// A command's result. As a tree of values, a long list would take ten times the memory.
pub type Json = Box<RawValue>;

/// Each group is a field of the engine, and each command is a method of that feature.
macro_rules! commands {
    ($($feature:ident { $($name:ident($input:ty) -> $output:ty;)* })*) => {
        $($(impl Command for $input {
            const NAME: &'static str = stringify!($name);
            type Output = $output;
        })*)*

        pub async fn dispatch(engine: &Engine, command: &str, input: Value) -> Result<Json, Error> {
            match command {
                $($(stringify!($name) => {
                    let input: $input = serde_json::from_value(input)?;
                    let output: $output = engine.$feature.$name(input).await?;
                    Ok(to_raw_value(&output)?)
                })*)*
                _ => Err(Error::new(
                    ErrorCode::Internal,
                    format!("The running Tollbar has no command \"{command}\"."),
                    "It may be older than this program. Quit it and start it again.",
                )),
            }
        }

        #[cfg(test)]
        fn describe(contract: &mut typescript::Contract) {
            $($(contract.command::<$input, $output>(stringify!($name));)*)*
        }
    };
}

commands! {
    status {
        status(GetStatus) -> Status;
        port_set(PortSet) -> Status;
    }

    publishing {
        publish_address(PublishAddress) -> PublicListener;
        unpublish_address(UnpublishAddress) -> ();
        tunnel_choices(GetTunnelChoices) -> Vec<TunnelChoice>;
        publish_tunnel(PublishTunnel) -> PublicListener;
        tunnel_logs(TunnelLogs) -> Vec<LogLine>;
        snippets(GetSnippets) -> Snippets;
    }

    doctor {
        doctor(RunDoctor) -> Checkup;
    }

    servers {
        publish_server(PublishServer) -> ServerView;
        unpublish_server(UnpublishServer) -> ServerView;
        command_line_read(CommandLineRead) -> CommandLine;
        variable_is_secret(VariableIsSecret) -> bool;
        server_list(ServerList) -> Vec<ServerView>;
        server_add(ServerAdd) -> ServerView;
        server_update(ServerUpdate) -> ServerView;
        server_start(ServerStart) -> ServerView;
        server_stop(ServerStop) -> ServerView;
        server_mode(ServerMode) -> ServerView;
        server_remove(ServerRemove) -> ();
        server_logs(ServerLogs) -> Vec<LogLine>;
    }

    backups {
        backup(Backup) -> BackupMade;
        backups(GetBackups) -> BackupsView;
        backups_set(BackupsSet) -> BackupsView;
        restore(Restore) -> Restored;
        resume(Resume) -> ();
    }

    desktop {
        tray_status(GetTrayStatus) -> TrayStatus;
        desktop_set(DesktopSet) -> ();
    }

    import {
        import_scan(ImportScan) -> ImportPreview;
        import_save(ImportSave) -> Imported;
        env_read(EnvRead) -> std::collections::BTreeMap<String, String>;
    }

    prices {
        price_list(PriceList) -> PriceSheet;
        price_set(PriceSet) -> PriceChange;
        price_preview(PricePreview) -> PriceEffect;
        plan(GetPlan) -> PlanView;
        plan_set(PlanSet) -> PriceChange;
        plan_try(PlanTry) -> PlanEffect;
        plan_quote(PlanQuote) -> QuoteView;
        price_history(PriceHistory) -> Vec<PriceEditView>;
        price_undo(PriceUndo) -> PriceEditView;
    }

    test_buyer {
        try_call(TryCall) -> Trial;
    }

    feed {
        feed(GetFeed) -> FeedPage;
        feed_call(FeedCall) -> CallStory;
    }

    buyers {
        key_create(KeyCreate) -> IssuedKey;
        key_revoke(KeyRevoke) -> ();
        key_rotate(KeyRotate) -> IssuedKey;
        buyer_page(GetBuyerPage) -> BuyerPage;
        buyer_set(BuyerSet) -> BuyerView;
        buyer_credit(BuyerCredit) -> BuyerView;
        limits(GetLimits) -> Limits;
        limits_set(LimitsSet) -> Limits;
        buyer_list(BuyerList) -> Vec<BuyerView>;
        buyer_show(BuyerShow) -> BuyerView;
    }

    rails {
        rail_list(RailList) -> Vec<RailView>;
        rail_add_custom(RailAddCustom) -> RailView;
        rail_add_stripe(RailAddStripe) -> RailView;
        stripe_check(StripeCheck) -> RailView;
        webhook_list(WebhookList) -> Vec<WebhookView>;
        wallet_options(GetWalletOptions) -> WalletOptions;
        address_check(AddressCheck) -> String;
        rail_add_wallet(RailAddWallet) -> RailView;
        rail_remove_wallet(RailRemoveWallet) -> ();
        settlement_list(SettlementList) -> Vec<SettlementView>;
        settlement_check(SettlementCheck) -> Vec<SettlementView>;
    }

    payments {
        payment_list(PaymentList) -> Vec<PaymentView>;
        payment_refund(PaymentRefund) -> PaymentView;
        call_refund(CallRefund) -> tollbar_money::Micros;
        payment_accept(PaymentAccept) -> ();
    }

    seller {
        seller(GetSeller) -> SellerView;
        seller_set(SellerSet) -> SellerView;
    }

    history {
        call_list(CallList) -> CallPage;
    }

    reports {
        earnings(GetEarnings) -> Earnings;
        earnings_report(GetEarningsReport) -> EarningsReport;
        today(GetToday) -> Today;
        buyer_report(GetBuyerReport) -> BuyerReport;
        inflow_list(InflowList) -> InflowPage;
        audit(RunAudit) -> Audit;
    }

    exports {
        export_piece(ExportPiece) -> ExportText;
        export_start(ExportStart) -> ExportProgress;
        export_progress(GetExport) -> Option<ExportProgress>;
        export_cancel(ExportCancel) -> ();
    }
}
