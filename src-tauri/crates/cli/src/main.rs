//! `tollbar`: the owner's commands, and serving without a window.

mod args;
mod backups;
mod buyers;
mod confinement;
mod doctor;
mod feed;
mod import;
mod log_level;
mod money;
mod output;
mod price_set;
mod prices;
mod publish;
mod rails;
mod reports;
mod seller;
mod serve;
mod servers;
mod source;
mod terminal;
mod tunnels;

use std::io::Write;
use std::process::ExitCode;

use args::{Args, Command};
use clap::{CommandFactory, Parser};
use output::Output;
use tollbar_engine::api::{DateRange, Error};
use tollbar_engine::{Control, Ports};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    tollbar_engine::start_process();
    let args = Args::parse();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build();
    match runtime
        .expect("the system has threads to give")
        .block_on(run(args))
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::fail(&error);
            ExitCode::FAILURE
        }
    }
}

async fn run(args: Args) -> Result<(), Error> {
    if let Command::Completions { shell } = args.command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Args::command(), "tollbar", &mut script);
        let _ = std::io::stdout().write_all(&script);
        return Ok(());
    }
    let folder = tollbar_engine::data_dir(args.data_dir)?;
    if let Command::Serve { port, bind } = args.command {
        return serve::run(
            &folder,
            Ports {
                local_port: port,
                bind,
            },
        )
        .await;
    }
    // Read before the folder is opened, so that a waiting prompt keeps no other command out.
    let secret = args
        .command
        .secret()
        .map(output::Secret::read)
        .transpose()?;
    if let Command::Restore(restore) = &args.command {
        return backups::restore(&folder, &restore.file, secret, Output { json: args.json }).await;
    }
    let control = Control::open(&folder).await?;
    let cli = Cli {
        control,
        out: Output { json: args.json },
        mode: args::mode(args.live),
    };
    let outcome = cli.run(args.command, secret).await;
    cli.control.close().await;
    outcome
}

struct Cli {
    control: Control,
    out: Output,
    /// The ledger that commands about money act on.
    mode: tollbar_money::Mode,
}

impl Cli {
    async fn run(&self, command: Command, secret: Option<String>) -> Result<(), Error> {
        match command {
            Command::Serve { .. } | Command::Completions { .. } | Command::Restore(_) => {
                unreachable!("these need no command's set-up")
            }
            Command::Status => self.status().await,
            Command::LogLevel { level } => self.log_level(level).await,
            Command::Server(command) => self.server(command).await,
            Command::Price(command) => self.price(command).await,
            Command::Publish(command) => self.publish(command, secret).await,
            Command::Doctor { server } => self.doctor(server).await,
            Command::Backup(args) => self.backup(args, secret).await,
            Command::Backups(args) => self.backups(args, secret).await,
            Command::Resume { force } => self.resume(force).await,
            Command::Unpublish(command) => self.unpublish(command).await,
            Command::Try {
                server,
                name,
                kind,
                arguments,
            } => self.try_call(server, name, kind.kind, arguments).await,
            Command::Key(command) => self.key(command).await,
            Command::Buyer(command) => self.buyer(command).await,
            Command::Limits {
                limits,
                stranger_at_once,
            } => self.limits(limits, stranger_at_once).await,
            Command::Rail(command) => self.rail(command, secret).await,
            Command::Payment(command) => self.payment(command).await,
            Command::Call(command) => self.call(command).await,
            Command::Seller(changes) => self.seller(changes).await,
            Command::Settlements { check } => self.settlements(check).await,
            Command::Feed { once } => self.feed(once).await,
            Command::Earnings { range, by } => match range.into() {
                DateRange {
                    from: None,
                    to: None,
                    last_days: None,
                    time_zone: None,
                } if by.is_none() => self.earnings().await,
                range => self.earnings_report(range, by).await,
            },
            Command::Calls { filter, limit } => self.calls(filter.into(), limit).await,
            Command::Export(args) => self.export(args).await,
            Command::Audit => self.audit().await,
        }
    }
}
