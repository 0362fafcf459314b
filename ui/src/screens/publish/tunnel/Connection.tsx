import { ScrollText } from "lucide-react";
import { useState } from "react";
import type { PublicListener, TunnelState } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import { Badge, type Tone } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { Confirm } from "../../../components/Confirm";
import { Row, Spacer } from "../../../components/Layout";
import { Loaded } from "../../../components/Loaded";
import { Log } from "../../../components/Log";
import { ErrorNotice } from "../../../components/Notice";
import { formatMoment } from "../../../format/time";
import { SignInHost } from "./SignInHost";
import styles from "./Tunnel.module.css";

type State = { word: string; tone: Tone };

const STATES: Record<TunnelState, State> = {
  stopped: { word: "Stopped", tone: "neutral" },
  connecting: { word: "Connecting", tone: "pending" },
  connected: { word: "Connected", tone: "success" },
  reconnecting: { word: "Reconnecting", tone: "danger" },
};

export function stateOf({ tunnel, listening, problem }: PublicListener): State {
  if (problem) return { word: "Not listening", tone: "danger" };
  if (tunnel) return STATES[tunnel.state];
  return listening ? { word: "Listening", tone: "success" } : STATES.stopped;
}

type Props = { listener: PublicListener; onEdit?: () => void; onClosed: () => void };

/** The address in use, and how it is doing. */
export function Connection({ listener, onEdit, onClosed }: Props) {
  const { address, port, tunnel, problem } = listener;
  const [showsLog, setShowsLog] = useState(false);
  const [isAsking, setAsking] = useState(false);
  const [isNaming, setNaming] = useState(false);
  const { word, tone } = stateOf(listener);
  return (
    <section className={styles.connection} aria-label="Public address">
      <Row className={styles.line}>
        <span role="status">
          <Badge tone={tone}>{word}</Badge>
        </span>
        <code className="truncate" title={address}>
          {address}
        </code>
        <small>{tunnel ? `since ${formatMoment(tunnel.since_ms)}` : `on port ${port}`}</small>
        <Spacer />
        {tunnel && (
          <Button
            small
            variant="quiet"
            icon={ScrollText}
            aria-expanded={showsLog}
            onClick={() => setShowsLog(!showsLog)}
          >
            Log
          </Button>
        )}
        {tunnel?.tunnel.kind !== "cloudflare_quick" && (
          <Button small variant="quiet" aria-haspopup="dialog" onClick={() => setNaming(true)}>
            Second host name…
          </Button>
        )}
        {onEdit && (
          <Button small onClick={onEdit}>
            Edit
          </Button>
        )}
        <Button small onClick={() => setAsking(true)}>
          Disconnect…
        </Button>
      </Row>
      <ErrorNotice banner error={problem ?? tunnel?.problem ?? null} />
      {tunnel && showsLog && <ClientLog />}
      {isNaming && <SignInHost listener={listener} onClose={() => setNaming(false)} />}
      {isAsking && <Disconnect address={address} onClosed={onClosed} onClose={() => setAsking(false)} />}
    </section>
  );
}

function ClientLog() {
  const logs = useRead("tunnel_logs", {});
  return (
    <div className={styles.log}>
      <Loaded query={logs}>
        {(lines) =>
          lines.length > 0 ? (
            <Log label="Tunnel log" lines={lines} />
          ) : (
            <small>The client has printed nothing yet.</small>
          )
        }
      </Loaded>
    </div>
  );
}

function Disconnect({ address, onClosed, onClose }: { address: string; onClosed: () => void; onClose: () => void }) {
  const unpublish = useCommand("unpublish_address");
  return (
    <Confirm
      destructive
      title="Disconnect the public address?"
      description={`Buyers, payment links and webhooks can no longer reach you at ${address}, and its settings are forgotten. Keys and credit stay.`}
      action="Disconnect"
      command={unpublish}
      onConfirm={() => {
        onClosed();
        unpublish.mutate({});
      }}
      onClose={onClose}
    />
  );
}
