import { useState } from "react";
import type { Limits, LimitsSet } from "../../api/generated";
import { useCommand, useRead } from "../../api/hooks";
import { Form } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { LIMITS } from "../../components/limits";
import { SaveRow } from "../../components/SaveRow";
import { Setting, SettingGrid } from "../../components/Setting";
import { TextField } from "../../components/TextField";

const ALL_LIMITS = Object.keys(LIMITS) as (keyof Limits)[];

export function DefaultLimits() {
  const saved = useRead("limits", {});
  const set = useCommand("limits_set");
  const [typed, setTyped] = useState<LimitsSet>({});
  return (
    <Setting
      title="Default limits"
      about="They keep one caller from starving the rest. Past one, a call is told when to try again. Nothing limits the rate of paid calls. A buyer can be given limits of their own."
    >
      <Loaded query={saved}>
        {(saved) => (
          <Form onSubmit={() => set.mutate(typed, { onSuccess: () => setTyped({}) })}>
            <SettingGrid>
              {ALL_LIMITS.map((limit) => (
                <TextField
                  key={limit}
                  {...LIMITS[limit]}
                  placeholder="Built-in default"
                  inputMode="numeric"
                  value={typed[limit] ?? saved[limit]}
                  onText={(text) => setTyped({ ...typed, [limit]: text })}
                />
              ))}
            </SettingGrid>
            <SaveRow command={set} changed={Object.keys(typed).length > 0} />
          </Form>
        )}
      </Loaded>
    </Setting>
  );
}
