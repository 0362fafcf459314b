//! Example MCP servers that ship inside Tollbar's binaries, so that a first sale needs nothing installed.
//!
//! Each runs as a child process on stdio, just as the owner's own servers do.

mod docs;
mod manual;
mod market;
mod warehouse;

use rmcp::ServiceExt;

pub struct Sample {
    pub name: &'static str,
    pub description: &'static str,
}

pub const SAMPLES: &[Sample] = &[
    Sample {
        name: "docs",
        description: "Search and read Tollbar's own manual",
    },
    Sample {
        name: "warehouse",
        description: "Read-only SQL over a made-up shop's database",
    },
    Sample {
        name: "market",
        description: "Made-up share prices and their history",
    },
];

/// Serves a sample on stdin and stdout until stdin closes.
pub fn serve(name: &str) -> Result<(), Box<dyn std::error::Error>> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(async {
            match name {
                "docs" => {
                    docs::Docs::new()
                        .serve(rmcp::transport::stdio())
                        .await?
                        .waiting()
                        .await?
                }
                "warehouse" => {
                    warehouse::Warehouse::open()
                        .await?
                        .serve(rmcp::transport::stdio())
                        .await?
                        .waiting()
                        .await?
                }
                "market" => {
                    market::Market
                        .serve(rmcp::transport::stdio())
                        .await?
                        .waiting()
                        .await?
                }
                _ => return Err(format!("there is no sample named {name}").into()),
            };
            Ok(())
        })
}
