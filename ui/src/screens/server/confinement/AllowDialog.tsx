import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Confirm } from "../../../components/Confirm";

type AllowProps = { destination: string; onAsk: (destination: string) => void };

export function AllowButton({ destination, onAsk }: AllowProps) {
  return (
    <Button small aria-label={`Allow ${destination}`} onClick={() => onAsk(destination)}>
      Allow
    </Button>
  );
}

type Props = { server: string; destination: string; onClose: () => void };

/** Asks before it grants, because a buyer can put a new destination under the pointer at any moment. */
export function AllowDialog({ server, destination, onClose }: Props) {
  const update = useCommand("server_update");
  const options = { confinement: { allow_hosts: [destination] } };
  return (
    <Confirm
      title={`Allow ${destination}?`}
      description={`A buyer may have caused this attempt. Allow it only if ${server} needs it, because every buyer's calls can then reach it.`}
      action="Allow"
      command={update}
      onConfirm={() => update.mutate({ server, source: null, options }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
