import { useState } from "react";
import type { ConnectionView, KeyOrigin, KeyView } from "../../../api/generated";
import { Badge } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { Row, Spacer } from "../../../components/Layout";
import { PaneSection } from "../../../components/Pane";
import { formatMoment } from "../../../format/time";
import type { BuyerProps } from "../buyer";
import { AddKey, RevokeKey, RotateKey } from "../keys/KeyDialogs";
import styles from "./BuyerPane.module.css";
import { DialogButton } from "./DialogButton";

const ORIGINS: Record<KeyOrigin, string> = {
  owner: "Issued by you",
  checkout: "From a payment",
  wallet: "A wallet's address",
};

export function KeysSection({ mode, buyer }: BuyerProps) {
  // Held here, because a key's buttons go as soon as it is revoked, and its successor has yet to be shown.
  const [asking, setAsking] = useState<{ Dialog: typeof RotateKey; of: KeyView }>();
  const add = (
    <DialogButton dialog={(close) => <AddKey mode={mode} buyer={buyer} onClose={close} />}>Issue another</DialogButton>
  );
  return (
    <PaneSection title="Keys" aside={add}>
      <ul className={styles.entries}>
        {buyer.keys.map((key) => (
          <li key={key.key_id}>
            <Row>
              <code className="truncate" title={key.key_id}>
                {key.key_id}
              </code>
              <Spacer />
              {key.revoked ? (
                <Badge tone="neutral">Revoked</Badge>
              ) : (
                <span className={styles.keyActions}>
                  {key.origin !== "wallet" && (
                    <KeyAction verb="Rotate" of={key} onClick={() => setAsking({ Dialog: RotateKey, of: key })} />
                  )}
                  <KeyAction verb="Revoke" of={key} onClick={() => setAsking({ Dialog: RevokeKey, of: key })} />
                </span>
              )}
            </Row>
            <small>
              {ORIGINS[key.origin]}, for {key.servers.length > 0 ? key.servers.join(", ") : "all but private servers"}
            </small>
            {key.connections.length > 0 && <Connections all={key.connections} />}
          </li>
        ))}
      </ul>
      {asking && <asking.Dialog mode={mode} buyer={buyer} of={asking.of} onClose={() => setAsking(undefined)} />}
    </PaneSection>
  );
}

function Connections({ all }: { all: ConnectionView[] }) {
  return (
    <ul aria-label="Signed-in apps">
      {all.map(({ app, host, server, created_at_ms, last_used_ms }) => (
        <li key={`${created_at_ms} ${server} ${host}`}>
          <small>
            <strong>{app}</strong> ({host}) on {server}, last used {formatMoment(last_used_ms)}
          </small>
        </li>
      ))}
    </ul>
  );
}

function KeyAction({ verb, of, onClick }: { verb: string; of: KeyView; onClick: () => void }) {
  return (
    <Button small variant="quiet" aria-label={`${verb} ${of.key_id}`} aria-haspopup="dialog" onClick={onClick}>
      {verb}
    </Button>
  );
}
