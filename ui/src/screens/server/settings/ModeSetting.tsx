import { useState } from "react";
import type { Mode, ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import type { Option } from "../../../components/Field";
import { Segmented } from "../../../components/Segmented";
import { Setting } from "../../../components/Setting";

const MODES: Option<Mode>[] = [
  { value: "test", label: "Test" },
  { value: "live", label: "Live" },
];

const CONSEQUENCES: Record<Mode, string> = {
  live: "From the next call, buyers pay real money at the same prices. Test keys and play money stop working on it.",
  test: "From the next call, it takes play money only. Live keys stop working on it, and buyers keep their credit.",
};

export function ModeSetting({ server }: { server: ServerView }) {
  const change = useCommand("server_mode");
  const [wanted, setWanted] = useState<Mode>();

  function close() {
    setWanted(undefined);
    change.reset();
  }

  return (
    <Setting
      title="Mode"
      about="Test mode takes play money and live mode takes real money. Each has its own ledger and keys."
    >
      <Segmented
        label="Server mode"
        options={MODES}
        value={server.mode}
        onPick={(mode) => mode !== server.mode && setWanted(mode)}
      />
      {wanted && (
        <Confirm
          title={`Put ${server.name} in ${wanted} mode?`}
          description={CONSEQUENCES[wanted]}
          action={`Switch to ${wanted}`}
          command={change}
          onConfirm={() => change.mutate({ server: server.name, mode: wanted }, { onSuccess: close })}
          onClose={close}
        />
      )}
    </Setting>
  );
}
