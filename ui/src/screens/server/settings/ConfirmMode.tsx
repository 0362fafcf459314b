import type { Mode } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";

const CONSEQUENCES: Record<Mode, string> = {
  live: "From the next call, buyers pay real money at the same prices. Test keys and play money stop working on it.",
  test: "From the next call, it takes play money only. Live keys stop working on it, and buyers keep their credit.",
};

export function ConfirmMode({ server, mode, onClose }: { server: string; mode: Mode; onClose: () => void }) {
  const change = useCommand("server_mode");
  return (
    <Confirm
      title={`Put ${server} in ${mode} mode?`}
      description={CONSEQUENCES[mode]}
      action={`Switch to ${mode}`}
      command={change}
      onConfirm={() => change.mutate({ server, mode }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
