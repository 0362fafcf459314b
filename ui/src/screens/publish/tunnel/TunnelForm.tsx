import { useState } from "react";
import type { PublicListener } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Confirm } from "../../../components/Confirm";
import { Form, Row } from "../../../components/Layout";
import { ErrorNotice } from "../../../components/Notice";
import { draftOf, isComplete, type Kind, kindOf, portOf, tunnelOf } from "./draft";
import { TunnelFields } from "./TunnelFields";

const IDLE = { isPending: false, error: null };

type Props = { kind: Kind; listener: PublicListener | null; isMissing: boolean; onDone: () => void };

export function TunnelForm({ kind, listener, isMissing, onDone }: Props) {
  const connect = useCommand("publish_tunnel");
  const save = useCommand("publish_address");
  const [draft, setDraft] = useState(() => draftOf(kind, listener));
  const [isAsking, setAsking] = useState(false);
  const command = kind === "own" ? save : connect;
  const isCurrent = kindOf(listener) === kind;
  const keepsAddress = isCurrent && kind !== "cloudflare_quick" && draft.address === draftOf(kind, listener).address;
  const fallback =
    kind === "own"
      ? "If it works now and the new one does not answer, nothing changes."
      : "If the tunnel cannot connect, the old address comes back.";

  function send() {
    const port = portOf(draft.port);
    setAsking(false);
    if (kind === "own")
      save.mutate({ address: draft.address.trim(), port, forwarding: draft.forwarding }, { onSuccess: onDone });
    else connect.mutate({ tunnel: tunnelOf(kind, draft), port }, { onSuccess: onDone });
  }

  return (
    <>
      <Form onSubmit={() => (listener && !keepsAddress ? setAsking(true) : send())}>
        <TunnelFields
          kind={kind}
          draft={draft}
          isCurrent={isCurrent}
          isPortTaken={Boolean(listener?.problem)}
          onChange={setDraft}
        />
        <ErrorNotice error={command.error} />
        <Row>
          <Button
            type="submit"
            variant="primary"
            disabled={isMissing || !isComplete(kind, draft)}
            busy={command.isPending}
          >
            {kind === "own" ? "Use this address" : isCurrent ? "Reconnect" : "Connect"}
          </Button>
          <Button disabled={command.isPending} onClick={onDone}>
            Cancel
          </Button>
          <small role="status">{command.isPending && "This can take up to 45 seconds."}</small>
        </Row>
      </Form>
      {isAsking && listener && (
        <Confirm
          title="Replace the public address?"
          description={`${listener.address} stops leading here, so buyers will need the new URL. Their keys and credit stay. ${fallback}`}
          action="Replace it"
          command={IDLE}
          onConfirm={send}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
