import type { Mode } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { showLedger } from "../../../state/preferences";

const CONSEQUENCES: Record<Mode, string> = {
  live: "From the next call, buyers pay real money at the same prices. Test keys and play money stop working on it.",
  test: "From the next call, it takes play money only. Live keys stop working on it, and buyers keep their credit.",
};

export function ConfirmMode({ server, mode, onClose }: { server: string; mode: Mode; onClose: () => void }) {
  const change = useCommand("server_mode");

  // The owner's next look at Feed or Earnings is for this server's sales.
  function followServer() {
    showLedger(mode);
    onClose();
  }

  return (
    <Confirm
      title={`Put ${server} in ${mode} mode?`}
      description={CONSEQUENCES[mode]}
      action={`Switch to ${mode}`}
      command={change}
      onConfirm={() => change.mutate({ server, mode }, { onSuccess: followServer })}
      onClose={onClose}
    />
  );
}
