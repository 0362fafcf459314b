import { useState } from "react";
import type { IssuedKey, Mode, ServerView } from "../../../api/generated";
import { useServers } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { CopyButton } from "../../../components/CopyButton";
import { Select } from "../../../components/Field";
import { Row, Spacer } from "../../../components/Layout";
import { Modal } from "../../../components/Modal";
import { Notice } from "../../../components/Notice";
import { CodeBlock } from "../../../components/Pane";
import styles from "./Keys.module.css";

/** A dialog that closed while its key was being made would lose that key. */
export function unlessPending(command: { isPending: boolean }, close: () => void): () => void {
  return () => {
    if (!command.isPending) close();
  };
}

type Props = { mode: Mode; owner: string; issued: IssuedKey; scope: string[]; onClose: () => void };

/** The one showing of a key, so a stray click or Escape does not close it. */
export function NewKey({ mode, owner, issued: { key }, scope, onClose }: Props) {
  const admits = (server: ServerView) => (scope.length > 0 ? scope.includes(server.name) : !server.private);
  const servers = useServers().data?.filter((server) => server.mode === mode && admits(server)) ?? [];
  return (
    <Modal
      large
      title={`New key for ${owner}`}
      description="Copy it now and pass it on privately. Tollbar keeps only its hash, so it cannot show it again."
      actions={
        <Button type="submit" variant="primary">
          Done
        </Button>
      }
      onSubmit={onClose}
    >
      <section aria-label="New key">
        <Row className={styles.secret}>
          <code>{key}</code>
          <CopyButton text={key} what="the key" />
        </Row>
      </section>
      <Usage secret={key} servers={servers} />
    </Modal>
  );
}

function Usage({ secret, servers }: { secret: string; servers: ServerView[] }) {
  const [picked, setPicked] = useState<string>();
  const server = servers.find(({ name }) => name === picked) ?? servers[0];
  if (!server) {
    return (
      <Notice tone="neutral">
        No server takes this key yet. A private one takes only keys that were issued with it ticked.
      </Notice>
    );
  }
  const entry = { type: "http", url: server.public_url ?? server.url, headers: { Authorization: `Bearer ${secret}` } };
  return (
    <section className={styles.usage} aria-label="How to use it">
      <Row>
        <h3>How to use it</h3>
        <Spacer />
        {servers.length > 1 && (
          <Select
            aria-label="Server"
            style={{ maxWidth: 200 }}
            options={servers.map(({ name }) => ({ value: name, label: name }))}
            value={server.name}
            onPick={setPicked}
          />
        )}
        <CopyButton text={JSON.stringify({ mcpServers: { [server.name]: entry } }, null, 2)} what="the client's JSON" />
      </Row>
      <CodeBlock>{`${entry.url}\nAuthorization: ${entry.headers.Authorization}`}</CodeBlock>
      <small>
        They add this URL to their MCP client, with this header. Copy gives both as <code>mcpServers</code> JSON.
        {!server.public_url && " Until the server is published, the URL works only on this computer."}
      </small>
    </section>
  );
}
