import * as Tabs from "@radix-ui/react-tabs";
import { FlaskConical, Lock, Plug } from "lucide-react";
import { useState } from "react";
import type { ServerView, Snippets } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { CopyButton } from "../../components/CopyButton";
import { Empty } from "../../components/Empty";
import { Row, Spacer } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import styles from "./Publish.module.css";

export function Clients({ server }: { server?: ServerView }) {
  return (
    <section className={styles.panel} aria-label="Connect a client">
      <header>
        <h2>Connect a client</h2>
        {server && (
          <small className="truncate">
            {server.public_url ? "Send this to your buyers" : "Works on this computer only, for now"}
          </small>
        )}
      </header>
      {server ? (
        <ForServer server={server} />
      ) : (
        <Empty icon={Plug} title="Nothing to connect to yet">
          Once you add a server, each client's setup shows here.
        </Empty>
      )}
    </section>
  );
}

function ForServer({ server }: { server: ServerView }) {
  const snippets = useRead("snippets", { server: server.name });
  const [picked, setPicked] = useState<string>();
  return (
    <>
      <Loaded query={snippets}>{(snippets) => <SnippetTabs {...snippets} picked={picked} onPick={setPicked} />}</Loaded>
      <footer>
        {server.mode === "test" ? (
          <>
            <Badge tone="test" icon={FlaskConical}>
              Test
            </Badge>
            The public address answers only keys that you issue, so strangers cannot spend play money.
          </>
        ) : (
          <>
            <Badge tone="toll" icon={Lock}>
              402
            </Badge>
            {server.private
              ? "This server is private, so buyers need a key from you."
              : "Buyers need no key. Signed in or not, the first priced call is told how to pay."}
          </>
        )}
      </footer>
    </>
  );
}

// Radix makes an element's id of it, which may hold no space.
const tabOf = (client: string) => client.replaceAll(" ", "-");

type TabsProps = Snippets & { picked?: string; onPick: (tab: string) => void };

function SnippetTabs({ snippets, server_json, picked, onPick }: TabsProps) {
  const all = [...snippets, { client: "server.json", hint: "For the MCP registry", text: server_json }];
  const open = all.find(({ client }) => tabOf(client) === picked) ?? all[0];
  return (
    <Tabs.Root className={styles.snippets} value={open && tabOf(open.client)} onValueChange={onPick}>
      <Tabs.List className={styles.tabs} aria-label="Clients">
        {all.map(({ client }) => (
          <Tabs.Trigger key={client} value={tabOf(client)}>
            {client}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {all.map(({ client, hint, text }) => (
        <Tabs.Content key={client} className={styles.snippet} value={tabOf(client)} tabIndex={-1}>
          {text === null ? (
            <small>
              The MCP registry lists servers that are published at a lasting https address with a domain name. Once this
              one is, its server.json shows here.
            </small>
          ) : (
            <>
              <Row>
                <small>{hint}</small>
                <Spacer />
                <CopyButton text={text} what={`the snippet for ${client}`} />
              </Row>
              {/* biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what has the focus */}
              <pre tabIndex={0}>{text}</pre>
            </>
          )}
        </Tabs.Content>
      ))}
    </Tabs.Root>
  );
}
