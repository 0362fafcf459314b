import { useState } from "react";
import type { BuyerChanges, Limits } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import { Confirm } from "../../../components/Confirm";
import { Loaded } from "../../../components/Loaded";
import { BUYER_LIMITS, LIMITS } from "../../../components/limits";
import { PaneSection } from "../../../components/Pane";
import { TextField } from "../../../components/TextField";
import { formatCount } from "../../../format/count";
import { type BuyerProps, type DialogProps, nameOf } from "../buyer";
import { DialogButton } from "./DialogButton";
import { Fact, Facts } from "./Facts";

export function LimitsSection({ mode, buyer }: BuyerProps) {
  const defaults = useRead("limits", {});
  return (
    <Loaded query={defaults}>
      {(defaults) => (
        <PaneSection
          title="Limits"
          aside={
            <DialogButton
              dialog={(close) => <EditLimits mode={mode} buyer={buyer} defaults={defaults} onClose={close} />}
            >
              Edit limits
            </DialogButton>
          }
        >
          <Facts>
            {BUYER_LIMITS.map((limit) => (
              <Fact key={limit} label={LIMITS[limit].label}>
                {buyer[limit] === null && <small>default</small>} {formatCount(buyer[limit] ?? defaults[limit])}
              </Fact>
            ))}
          </Facts>
        </PaneSection>
      )}
    </Loaded>
  );
}

function EditLimits({ mode, buyer, defaults, onClose }: DialogProps & { defaults: Limits }) {
  const set = useCommand("buyer_set");
  const [changes, setChanges] = useState<BuyerChanges>({});
  return (
    <Confirm
      title={`Limits for ${nameOf(buyer)}`}
      description="An empty field follows the default in Settings. Past a limit, a call is told when to try again."
      action="Save"
      command={set}
      onConfirm={() => set.mutate({ mode, buyer: buyer.id, changes }, { onSuccess: onClose })}
      onClose={onClose}
    >
      {BUYER_LIMITS.map((limit) => (
        <TextField
          key={limit}
          {...LIMITS[limit]}
          placeholder={String(defaults[limit])}
          inputMode="numeric"
          style={{ width: 110 }}
          value={changes[limit] ?? buyer[limit] ?? ""}
          onText={(text) => setChanges({ ...changes, [limit]: text })}
        />
      ))}
    </Confirm>
  );
}
