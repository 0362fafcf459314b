import { useState } from "react";
import type { Mode, ServerView } from "../../../api/generated";
import type { Option } from "../../../components/Field";
import { Segmented } from "../../../components/Segmented";
import { Setting } from "../../../components/Setting";
import { ConfirmMode } from "./ConfirmMode";

const MODES: Option<Mode>[] = [
  { value: "test", label: "Test" },
  { value: "live", label: "Live" },
];

export function ModeSetting({ server }: { server: ServerView }) {
  const [wanted, setWanted] = useState<Mode>();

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
      {wanted && <ConfirmMode server={server.name} mode={wanted} onClose={() => setWanted(undefined)} />}
    </Setting>
  );
}
