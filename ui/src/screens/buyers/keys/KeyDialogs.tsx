import { useState } from "react";
import type { KeyView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { type DialogProps, nameOf } from "../buyer";
import { NewKey, unlessPending } from "./NewKey";
import { ServerPicker } from "./ServerPicker";

export function AddKey({ mode, buyer, onClose }: DialogProps) {
  const create = useCommand("key_create");
  const [servers, setServers] = useState<string[]>([]);
  const owner = nameOf(buyer);
  if (create.data) return <NewKey mode={mode} owner={owner} issued={create.data} scope={servers} onClose={onClose} />;
  return (
    <Confirm
      title={`Another key for ${owner}`}
      description="All of a buyer's keys share one balance, and the same terms and limits."
      action="Issue key"
      command={create}
      onConfirm={() => create.mutate({ mode, label: "", buyer: buyer.id, credit: null, servers })}
      onClose={unlessPending(create, onClose)}
    >
      <ServerPicker mode={mode} ticked={servers} onChange={setServers} />
    </Confirm>
  );
}

type Props = DialogProps & { of: KeyView };

export function RotateKey({ mode, buyer, of: { key_id, servers }, onClose }: Props) {
  const rotate = useCommand("key_rotate");
  const owner = nameOf(buyer);
  if (rotate.data) return <NewKey mode={mode} owner={owner} issued={rotate.data} scope={servers} onClose={onClose} />;
  return (
    <Confirm
      destructive
      title={`Rotate ${key_id}?`}
      description={`It stops working at once. You get a new key to pass on to ${owner}, with the same balance and servers.`}
      action="Rotate key"
      command={rotate}
      onConfirm={() => rotate.mutate({ mode, key_id })}
      onClose={unlessPending(rotate, onClose)}
    />
  );
}

export function RevokeKey({ mode, buyer, of: { key_id }, onClose }: Props) {
  const revoke = useCommand("key_revoke");
  const isLast = buyer.keys.every((key) => key.revoked || key.key_id === key_id);
  const rest = isLast ? "but cannot spend it until you issue another key" : "and their other keys go on working";
  return (
    <Confirm
      destructive
      title={`Revoke ${key_id}?`}
      description={`It stops working at once, and for good. ${nameOf(buyer)} keeps the balance, ${rest}.`}
      action="Revoke key"
      command={revoke}
      onConfirm={() => revoke.mutate({ mode, key_id }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
