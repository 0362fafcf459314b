import type { DesktopOptions } from "../../api/generated";
import { useCommand, useRead } from "../../api/hooks";
import { Loaded } from "../../components/Loaded";
import { ErrorNotice } from "../../components/Notice";
import { Setting } from "../../components/Setting";
import { Toggle } from "../../components/Toggle";

const OPTIONS: { option: keyof DesktopOptions; label: string; about: string }[] = [
  { option: "start_at_login", label: "Start at login", about: "So that selling goes on after a restart." },
  {
    option: "keep_awake",
    label: "Keep this computer awake",
    about: "While Tollbar is open. Closing a laptop's lid still puts it to sleep.",
  },
  {
    option: "notifications",
    label: "Notifications",
    about: "For a first sale, a payment, a crashed server and a lost tunnel. Never one per call.",
  },
];

export function AppOptions() {
  const status = useRead("tray_status", {});
  const set = useCommand("desktop_set");
  return (
    <Setting title="App" about="Buyers reach your servers only while Tollbar runs and this computer is awake.">
      <Loaded query={status}>
        {(status) => {
          const options = { ...status.options, ...(set.isPending ? set.variables : {}) };
          return OPTIONS.map(({ option, ...words }) => (
            <Toggle key={option} {...words} on={options[option]} onToggle={(on) => set.mutate({ [option]: on })} />
          ));
        }}
      </Loaded>
      <ErrorNotice error={set.error} />
    </Setting>
  );
}
