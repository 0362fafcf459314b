import { useRef } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { DAY_SECONDS, NumberForm } from "../../../components/NumberForm";
import { Setting, SettingList } from "../../../components/Setting";
import { FreeCallsSetting } from "./FreeCallsSetting";
import { InstructionsSetting } from "./InstructionsSetting";
import { IsolationSetting } from "./IsolationSetting";
import { LogsSetting } from "./LogsSetting";
import { ModeSetting } from "./ModeSetting";
import { PoolSetting } from "./PoolSetting";
import { PrivateSetting } from "./PrivateSetting";
import { PublishSetting } from "./PublishSetting";
import { SourceSetting } from "./SourceSetting";

type Props = { server: ServerView };

export function SettingsTab({ server }: Props) {
  const commandLine = useRef<HTMLTextAreaElement>(null);
  return (
    <SettingList>
      {server.sample === null && <SourceSetting server={server} lineRef={commandLine} />}
      <ModeSetting server={server} />
      <PublishSetting server={server} onEditCommand={() => commandLine.current?.focus()} />
      <IsolationSetting server={server} />
      {server.isolation !== "shared" && <PoolSetting server={server} />}
      <PrivateSetting server={server} />
      <FreeCallsSetting server={server} />
      <TimeoutSetting server={server} />
      <InstructionsSetting server={server} />
      {server.has_logs && <LogsSetting server={server} />}
    </SettingList>
  );
}

function TimeoutSetting({ server }: Props) {
  const update = useCommand("server_update");
  return (
    <Setting title="Timeout" about="A call that takes longer fails, and costs the buyer nothing.">
      <NumberForm
        label="Seconds per call"
        saved={server.timeout_seconds}
        most={DAY_SECONDS}
        command={update}
        onSave={(timeout_seconds, then) =>
          update.mutate({ server: server.name, source: null, options: { timeout_seconds } }, then)
        }
      />
    </Setting>
  );
}
