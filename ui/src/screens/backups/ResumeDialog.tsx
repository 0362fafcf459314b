import { useState } from "react";
import type { KindView } from "../../api/generated";
import { useCommand, useRead, useStatus } from "../../api/hooks";
import { Confirm } from "../../components/Confirm";
import { Toggle } from "../../components/Toggle";
import { closeDialog } from "../../state/dialog";

const MOVED = {
  label: "The file was never restored, and I have deleted it",
  about: "If another computer sells from it too, buyers can spend each balance twice.",
};

function unread(kinds: KindView[]) {
  const brands = kinds.filter((kind) => kind.can_be_asked).map((kind) => kind.brand);
  return {
    label: `Resume without reading ${brands.join(" or ") || "the providers"}`,
    about: "Payments and refunds made since the backup may then be missing.",
  };
}

export function ResumeDialog() {
  const current = useStatus().data?.pause;
  // The pause ends before the dialog closes.
  const [pause] = useState(current);
  const kinds = useRead("rail_kinds", { mode: "live" }).data ?? [];
  const resume = useCommand("resume");
  const [force, setForce] = useState(false);
  const moved = pause?.moved ?? false;
  return (
    <Confirm
      large
      title={moved ? "Sell from this computer again?" : "Resume selling?"}
      description={pause?.explanation ?? "Selling is not paused."}
      action="Resume selling"
      destructive={moved || force}
      disabled={moved && !force}
      command={resume}
      onConfirm={() => resume.mutate({ force }, { onSuccess: closeDialog })}
      onClose={closeDialog}
    >
      {(moved || force || resume.error?.code === "unreachable") && (
        <Toggle {...(moved ? MOVED : unread(kinds))} on={force} onToggle={setForce} />
      )}
    </Confirm>
  );
}
