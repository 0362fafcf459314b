import { useState } from "react";
import type { PublicListener } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { TextField } from "../../../components/TextField";

/** Sets, changes or removes the second host name that apps sign in at. */
export function SignInHost({ listener, onClose }: { listener: PublicListener; onClose: () => void }) {
  const set = useCommand("publish_sign_in_address");
  const current = listener.sign_in_address;
  const [address, setAddress] = useState(current ?? "");
  return (
    <Confirm
      title="Sign in at a second host name"
      description={`This is only for apps that fail to sign in at ${listener.address}. First point the name at port ${listener.port} of this computer, as you did for that address.`}
      action="Save"
      command={set}
      onConfirm={() => set.mutate({ address: address.trim() || null }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <TextField
        label="Second address"
        placeholder="https://connect.example.com"
        hint={current ? `If you change or clear it, apps that use ${current} must be added again.` : undefined}
        value={address}
        onText={setAddress}
      />
    </Confirm>
  );
}
