import type { LogLevel } from "../../api/generated";
import { useCommand, useRead } from "../../api/hooks";
import type { Option } from "../../components/Field";
import { Loaded } from "../../components/Loaded";
import { ErrorNotice } from "../../components/Notice";
import { Segmented } from "../../components/Segmented";
import { Setting } from "../../components/Setting";

const LEVELS: Option<LogLevel>[] = [
  { value: "warn", label: "Problems" },
  { value: "info", label: "Normal" },
  { value: "debug", label: "Debug" },
];

export function LogLevelSetting() {
  const saved = useRead("log_level", {});
  const set = useCommand("log_level_set");
  return (
    <Setting title="Log" about="How much Tollbar writes to logs/ in its data folder. Debug adds each sale and webhook.">
      <Loaded query={saved}>
        {(level) => (
          <Segmented label="Log level" options={LEVELS} value={level} onPick={(level) => set.mutate({ level })} />
        )}
      </Loaded>
      <ErrorNotice error={set.error} />
    </Setting>
  );
}
