//! How each client connects to a server. Nothing in a snippet depends on the seller's computer.
//!
//! A server's name, its URL and a key hold nothing that a shell or a string literal treats specially.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Snippet {
    pub client: String,
    /// Where it goes.
    pub hint: String,
    pub text: String,
}

fn snippet(client: &str, hint: &str, text: impl ToString) -> Snippet {
    Snippet {
        client: client.into(),
        hint: hint.into(),
        text: text.to_string(),
    }
}

impl Snippet {
    /// For buyers who sign in, and so handle no key. `url` is the server's sign-in URL.
    pub fn signing_in(name: &str, url: &str) -> Vec<Snippet> {
        vec![
            snippet(
                "Sign-in URL",
                "Add as a connector in Claude, ChatGPT or another app",
                url,
            ),
            snippet(
                "Sign in with Claude Code",
                "Run in a terminal",
                format!("claude mcp add --transport http {name} '{url}'\nclaude mcp login {name}"),
            ),
            snippet(
                "Sign in with Codex",
                "Run in a terminal",
                format!("codex mcp add {name} --url '{url}'"),
            ),
        ]
    }
}

pub struct Connection<'a> {
    pub name: &'a str,
    pub url: &'a str,
    pub key: &'a str,
}

impl Connection<'_> {
    fn config(&self, list: &str, mut entry: Value) -> String {
        entry["headers"] = json!({ "Authorization": format!("Bearer {}", self.key) });
        format!("{:#}", json!({ list: { self.name: entry } }))
    }

    /// The three that buyers' pages show.
    pub fn common(&self) -> Vec<Snippet> {
        let Connection { name, url, key } = self;
        let header = format!("'Authorization: Bearer {key}'");
        let list = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
        vec![
            snippet(
                "Claude Code",
                "Run in a terminal",
                format!("claude mcp add --transport http {name} '{url}' --header {header}"),
            ),
            snippet(
                "An mcp.json file",
                "Add to .mcp.json",
                self.config("mcpServers", json!({ "type": "http", "url": url })),
            ),
            snippet(
                "curl",
                "Run in a terminal",
                format!("curl '{url}' -H {header} -d '{list}'"),
            ),
        ]
    }

    pub fn clients(&self) -> Vec<Snippet> {
        let Connection { name, url, key } = self;
        // mcp-remote fills the variable in, which keeps a space out of its arguments.
        let args = ["-y", "mcp-remote", url, "--header", "Authorization:${AUTH}"];
        let entry = json!({
            "command": "npx",
            "args": args,
            "env": { "AUTH": format!("Bearer {key}") },
        });
        let bridge = json!({ "mcpServers": { *name: entry } });
        let codex = format!(
            "[mcp_servers.\"{name}\"]\nurl = \"{url}\"\nhttp_headers = {{ Authorization = \"Bearer {key}\" }}"
        );
        let mut all = self.common();
        all.splice(
            1..2,
            [
                snippet(
                    "Claude Desktop",
                    "Add to claude_desktop_config.json",
                    format!("{bridge:#}"),
                ),
                snippet(
                    "Cursor",
                    "Add to .cursor/mcp.json",
                    self.config("mcpServers", json!({ "url": url })),
                ),
                snippet(
                    "VS Code",
                    "Add to .vscode/mcp.json",
                    self.config("servers", json!({ "type": "http", "url": url })),
                ),
                snippet(
                    "Windsurf",
                    "Add to mcp_config.json",
                    self.config("mcpServers", json!({ "serverUrl": url })),
                ),
                snippet(
                    "Zed",
                    "Add to settings.json",
                    self.config("context_servers", json!({ "url": url })),
                ),
                snippet("Codex", "Add to ~/.codex/config.toml", codex),
                snippet(
                    "Gemini CLI",
                    "Add to ~/.gemini/settings.json",
                    self.config("mcpServers", json!({ "httpUrl": url })),
                ),
            ],
        );
        all
    }

    /// Whole programs, for the network that the seller takes.
    pub fn wallets(&self, network: &tollbar_rails::wallet::Network) -> Vec<Snippet> {
        let program = |imports: &str, paying: &str| {
            format!(
                "import {{ Client }} from \"@modelcontextprotocol/sdk/client/index.js\";\n\
                 import {{ StreamableHTTPClientTransport }} from \"@modelcontextprotocol/sdk/client/streamableHttp.js\";\n\
                 {imports}\nimport {{ privateKeyToAccount }} from \"viem/accounts\";\n\n\
                 const account = privateKeyToAccount(process.env.WALLET_PRIVATE_KEY);\n{paying}\n\
                 const client = new Client({{ name: \"buyer\", version: \"1.0.0\" }});\n\
                 await client.connect(new StreamableHTTPClientTransport(new URL(\"{}/402\"), {{ fetch: paying }}));\n\
                 console.log(await client.listTools());",
                self.url
            )
        };
        let x402 = program(
            "import { ExactEvmScheme } from \"@x402/evm\";\nimport { wrapFetchWithPayment, x402Client } from \"@x402/fetch\";",
            &format!(
                "const paying = wrapFetchWithPayment(fetch, new x402Client().register(\"{}\", new ExactEvmScheme(account)));",
                network.id()
            ),
        );
        let mpp = program(
            "import { Mppx } from \"mppx/client\";\nimport { assets, charge } from \"mppx/evm/client\";",
            &format!(
                "const known = Object.values(assets).flatMap(Object.values);\n\
                 const currencies = known.filter((asset) => asset.address === \"{}\");\n\
                 const paying = Mppx.create({{ methods: [charge({{ account, currencies }})], polyfill: false }}).fetch;",
                network.usdc
            ),
        );
        vec![
            snippet("x402 wallet", "A Node module that pays by the call", x402),
            snippet("MPP wallet", "A Node module that pays by the call", mpp),
        ]
    }
}
