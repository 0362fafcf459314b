//! The table of commands: everything that the owner can ask of the engine, declared once.
//!
//! Each group is a field of the engine, and each command is a method of that feature. The table
//! yields the dispatcher, the typed calls that the command line makes, and the window's TypeScript
//! (`ui/src/api/generated.ts`), which includes the changes that make each read stale.

#[cfg(test)]
mod typescript;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tollbar_sale::Limits;
use tollbar_upstream::LogLine;

use crate::backups::{
    Backup, BackupMade, BackupsSet, BackupsView, GetBackups, Restore, Restored, Resume,
};
use crate::buyers::{
    BuyerCredit, BuyerList, BuyerPage, BuyerSet, BuyerShow, BuyerView, GetBuyerPage, GetLimits,
    IssuedKey, KeyCreate, KeyRevoke, KeyRotate, LimitsSet,
};
use crate::changes::Topic;
use crate::confinement::{ConfinementDismiss, GetReach, Reach};
use crate::desktop::{DesktopSet, GetTrayStatus, TrayStatus};
use crate::doctor::{Checkup, RunDoctor};
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::exports::{
    ExportCancel, ExportPiece, ExportProgress, ExportStart, ExportText, GetExport,
};
use crate::feed::{CallStory, FeedCall, FeedPage, FeedRows, GetFeed, GetOlderFeed};
use crate::history::{CallList, CallPage};
use crate::import::{EnvRead, ImportPreview, ImportSave, ImportScan, Imported};
use crate::listeners::PortSet;
use crate::logging::{GetLogLevel, LogLevel, LogLevelSet};
use crate::payments::{CallRefund, PaymentAccept, PaymentList, PaymentRefund, PaymentView};
use crate::prices::{
    AmountRead, GetPlan, PlanEffect, PlanQuote, PlanSet, PlanTry, PlanView, PriceChange,
    PriceEditView, PriceEffect, PriceHistory, PriceList, PricePreview, PriceSet, PriceSheet,
    PriceUndo, QuoteView,
};
use crate::publishing::{
    GetSnippets, GetTunnelChoices, PublicListener, PublishAddress, PublishSignInAddress,
    PublishTunnel, Snippets, TunnelChoice, TunnelLogs, UnpublishAddress,
};
use crate::rails::{
    AddressCheck, GetRailKinds, GetWalletOptions, KindView, ProviderView, RailAdd, RailAddWallet,
    RailCheck, RailList, RailRemoveWallet, RailView, SettlementCheck, SettlementList,
    SettlementView, WalletOptions, WebhookList, WebhookView,
};
use crate::reports::{
    Audit, BuyerReport, Earnings, EarningsReport, GetBuyerReport, GetEarnings, GetEarningsReport,
    GetToday, InflowList, InflowPage, RunAudit, Today,
};
use crate::seller::{GetSeller, SellerSet, SellerView};
use crate::servers::{
    CommandLine, CommandLineRead, PublishServer, ServerAdd, ServerList, ServerLogs, ServerMode,
    ServerRemove, ServerShow, ServerStart, ServerStop, ServerUpdate, ServerView, UnpublishServer,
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

/// What a command has to do with each [`Topic`].
struct Access {
    writes: bool,
    topics: &'static [Topic],
}

/// The command changes nothing, and its answer is stale once one of these topics has changed.
fn reads(topics: &'static [Topic]) -> Access {
    Access {
        writes: false,
        topics,
    }
}

/// The command changes these topics.
fn writes(topics: &'static [Topic]) -> Access {
    Access {
        writes: true,
        topics,
    }
}

/// Announces what a command has changed. One that failed may have got part of the way.
fn finish(engine: &Engine, command: &str, access: Access, error: Option<&Error>) {
    if access.writes {
        // Neither the input nor the message is logged, as both may hold a secret.
        tracing::debug!(command, error = ?error.map(|error| error.code), "a command ended");
        engine.changes.mark(access.topics);
    }
}

macro_rules! commands {
    ($($feature:ident {
        $($name:ident($input:ty) -> $output:ty, $access:ident [$($topic:ident),*];)*
    })*) => {
        $($(impl Command for $input {
            const NAME: &'static str = stringify!($name);
            type Output = $output;
        })*)*

        pub async fn dispatch(engine: &Engine, command: &str, input: Value) -> Result<Json, Error> {
            match command {
                $($(stringify!($name) => {
                    let input: $input = serde_json::from_value(input)?;
                    let output: Result<$output, Error> = engine.$feature.$name(input).await;
                    finish(engine, command, $access(&[$(Topic::$topic),*]), output.as_ref().err());
                    Ok(to_raw_value(&output?)?)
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
            $($(
                let access = $access(&[$(Topic::$topic),*]);
                contract.command::<$input, $output>(stringify!($name), access);
            )*)*
        }
    };
}

commands! {
    status {
        status(GetStatus) -> Status, reads [Setup];
        port_set(PortSet) -> Status, writes [Setup];
    }

    publishing {
        publish_address(PublishAddress) -> PublicListener, writes [Setup];
        unpublish_address(UnpublishAddress) -> (), writes [Setup];
        tunnel_choices(GetTunnelChoices) -> Vec<TunnelChoice>, reads [];
        publish_sign_in_address(PublishSignInAddress) -> PublicListener, writes [Setup];
        publish_tunnel(PublishTunnel) -> PublicListener, writes [Setup];
        tunnel_logs(TunnelLogs) -> Vec<LogLine>, reads [Logs, Setup];
        snippets(GetSnippets) -> Snippets, reads [Setup];
    }

    doctor {
        doctor(RunDoctor) -> Checkup, reads [];
    }

    servers {
        publish_server(PublishServer) -> ServerView, writes [Setup];
        unpublish_server(UnpublishServer) -> ServerView, writes [Setup];
        server_reach(GetReach) -> Reach, reads [Setup];
        confinement_dismiss(ConfinementDismiss) -> ServerView, writes [Setup];
        command_line_read(CommandLineRead) -> CommandLine, reads [Setup];
        variable_is_secret(VariableIsSecret) -> bool, reads [Setup];
        server_list(ServerList) -> Vec<ServerView>, reads [Setup];
        server_show(ServerShow) -> ServerView, reads [Setup];
        server_add(ServerAdd) -> ServerView, writes [Setup];
        server_update(ServerUpdate) -> ServerView, writes [Setup];
        server_start(ServerStart) -> ServerView, writes [Setup];
        server_stop(ServerStop) -> ServerView, writes [Setup];
        server_mode(ServerMode) -> ServerView, writes [Setup];
        server_remove(ServerRemove) -> (), writes [Setup];
        server_logs(ServerLogs) -> Vec<LogLine>, reads [Logs];
    }

    backups {
        backup(Backup) -> BackupMade, writes [Setup];
        backups(GetBackups) -> BackupsView, reads [Setup];
        backups_set(BackupsSet) -> BackupsView, writes [Setup];
        restore(Restore) -> Restored, writes [Setup];
        resume(Resume) -> (), writes [Setup];
    }

    desktop {
        tray_status(GetTrayStatus) -> TrayStatus, reads [Setup];
        desktop_set(DesktopSet) -> (), writes [Setup];
    }

    logging {
        log_level(GetLogLevel) -> LogLevel, reads [Setup];
        log_level_set(LogLevelSet) -> LogLevel, writes [Setup];
    }
    import {
        import_scan(ImportScan) -> ImportPreview, reads [Setup];
        import_save(ImportSave) -> Imported, writes [Setup];
        env_read(EnvRead) -> std::collections::BTreeMap<String, String>, reads [];
    }

    prices {
        amount_read(AmountRead) -> tollbar_money::Micros, reads [];
        price_list(PriceList) -> PriceSheet, reads [Setup, Money];
        price_set(PriceSet) -> PriceChange, writes [Setup];
        price_preview(PricePreview) -> PriceEffect, reads [];
        plan(GetPlan) -> PlanView, reads [Setup];
        plan_set(PlanSet) -> PriceChange, writes [Setup];
        plan_try(PlanTry) -> PlanEffect, reads [Setup, Money];
        plan_quote(PlanQuote) -> QuoteView, reads [Setup];
        price_history(PriceHistory) -> Vec<PriceEditView>, reads [Setup];
        price_undo(PriceUndo) -> PriceEditView, writes [Setup];
    }

    test_buyer {
        try_call(TryCall) -> Trial, writes [Money, Feed];
    }

    feed {
        feed(GetFeed) -> FeedPage, reads [Feed];
        feed_older(GetOlderFeed) -> FeedRows, reads [];
        feed_call(FeedCall) -> CallStory, reads [Feed];
    }

    buyers {
        key_create(KeyCreate) -> IssuedKey, writes [Money];
        key_revoke(KeyRevoke) -> (), writes [Money];
        key_rotate(KeyRotate) -> IssuedKey, writes [Money];
        buyer_page(GetBuyerPage) -> BuyerPage, reads [Money];
        buyer_set(BuyerSet) -> BuyerView, writes [Money];
        buyer_credit(BuyerCredit) -> BuyerView, writes [Money];
        limits(GetLimits) -> Limits, reads [Setup];
        limits_set(LimitsSet) -> Limits, writes [Setup];
        buyer_list(BuyerList) -> Vec<BuyerView>, reads [Money];
        buyer_show(BuyerShow) -> BuyerView, reads [Money];
    }

    rails {
        rail_kinds(GetRailKinds) -> Vec<KindView>, reads [];
        rail_list(RailList) -> Vec<RailView>, reads [Setup, Money];
        rail_add(RailAdd) -> ProviderView, writes [Setup];
        rail_check(RailCheck) -> Vec<ProviderView>, writes [Setup];
        webhook_list(WebhookList) -> Vec<WebhookView>, reads [Setup, Money];
    }

    wallet_rail {
        wallet_options(GetWalletOptions) -> WalletOptions, reads [];
        address_check(AddressCheck) -> String, reads [];
        rail_add_wallet(RailAddWallet) -> RailView, writes [Setup];
        rail_remove_wallet(RailRemoveWallet) -> (), writes [Setup];
        settlement_list(SettlementList) -> Vec<SettlementView>, reads [Money];
        settlement_check(SettlementCheck) -> Vec<SettlementView>, writes [Money];
    }

    payments {
        payment_list(PaymentList) -> Vec<PaymentView>, reads [Money];
        payment_refund(PaymentRefund) -> PaymentView, writes [Money];
        call_refund(CallRefund) -> tollbar_money::Micros, writes [Money, Feed];
        payment_accept(PaymentAccept) -> (), writes [Money];
    }

    seller {
        seller(GetSeller) -> SellerView, reads [Setup];
        seller_set(SellerSet) -> SellerView, writes [Setup];
    }

    history {
        call_list(CallList) -> CallPage, reads [Setup, Money];
    }

    reports {
        earnings(GetEarnings) -> Earnings, reads [Money];
        earnings_report(GetEarningsReport) -> EarningsReport, reads [Setup, Money];
        today(GetToday) -> Today, reads [Money];
        buyer_report(GetBuyerReport) -> BuyerReport, reads [Money];
        inflow_list(InflowList) -> InflowPage, reads [Money];
        audit(RunAudit) -> Audit, reads [];
    }

    exports {
        export_piece(ExportPiece) -> ExportText, reads [];
        export_start(ExportStart) -> ExportProgress, writes [Export];
        export_progress(GetExport) -> Option<ExportProgress>, reads [Export];
        export_cancel(ExportCancel) -> (), writes [Export];
    }
}
