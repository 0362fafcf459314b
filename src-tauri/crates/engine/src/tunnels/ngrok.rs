//! ngrok. Its client logs each change of its session as a line of JSON.

use futures_util::future::{BoxFuture, ready};
use parking_lot::Mutex;
use serde_json::Value;
use tollbar_gateway::{Address, Forwarding};

use super::{Client, Invocation, Observation, TunnelKind, last_word, words};
use crate::error::Error;

pub const KIND: TunnelKind = TunnelKind {
    name: "ngrok",
    title: "ngrok",
    program: "ngrok",
    how_to_install: "Install ngrok: `brew install ngrok`, `winget install ngrok`, or from ngrok.com/download.",
    limits: &[
        "It needs an account, and ngrok can read the traffic.",
        "The free plan has one fixed name, and 20,000 requests and 1 GB a month.",
        "On that plan, people see a warning page before your payment page.",
    ],
    advice: "Check the token and the domain, and that no other ngrok is using them.",
    is_quick: false,
};

pub struct Ngrok {
    domain: Option<Address>,
    token: Option<String>,
    /// It is not said again when the session comes back.
    learnt: Mutex<Option<Address>>,
}

impl Ngrok {
    pub fn new(domain: Option<&str>, token: Option<&str>) -> Result<Ngrok, Error> {
        let domain = domain
            .filter(|typed| !typed.trim().is_empty())
            .map(super::address)
            .transpose()?;
        Ok(Ngrok {
            domain,
            token: last_word(token),
            learnt: Mutex::default(),
        })
    }
}

impl Client for Ngrok {
    fn kind(&self) -> &'static TunnelKind {
        &KIND
    }

    fn forwarding(&self) -> Forwarding {
        Forwarding::ForwardedFor
    }

    fn invocation(&self, port: u16) -> Invocation {
        // Its inspector would keep buyers' keys and results for any program on this computer to
        // read.
        let mut args = words([
            "http",
            &format!("127.0.0.1:{port}"),
            "--log",
            "stdout",
            "--log-format",
            "json",
            "--inspect=false",
        ]);
        args.extend(
            self.domain
                .iter()
                .flat_map(|domain| words(["--url", &domain.to_string()])),
        );
        Invocation {
            args,
            secrets: self
                .token
                .iter()
                .map(|token| ("NGROK_AUTHTOKEN".into(), token.clone()))
                .collect(),
        }
    }

    fn observe<'a>(&'a self, printed: &'a [String]) -> BoxFuture<'a, Observation> {
        let mut learnt = self.learnt.lock();
        let mut is_up = None;
        let news = printed
            .iter()
            .filter(|line| line.contains("session") || line.contains("started tunnel"));
        for event in news
            .rev()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        {
            match event["msg"].as_str().unwrap_or_default() {
                "started tunnel" => {
                    *learnt = event["url"].as_str().and_then(|url| url.parse().ok());
                    is_up = Some(true);
                }
                "client session established" => is_up = Some(true),
                "failed to reconnect session" | "session closed, starting reconnect loop" => {
                    is_up = Some(false)
                }
                _ => {}
            }
        }
        Box::pin(ready(is_up.map_or(Observation::Unchanged, |is_up| {
            learnt
                .clone()
                .filter(|_| is_up)
                .map_or(Observation::Down, Observation::Up)
        })))
    }
}
