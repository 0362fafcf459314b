import { type Ref, useRef } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Loading } from "../../../components/Loaded";
import { DAY_SECONDS, NumberForm } from "../../../components/NumberForm";
import { Setting, SettingList } from "../../../components/Setting";
import { useReachDraft } from "../confinement/useReach";
import { ConfinementSetting } from "./ConfinementSetting";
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

export function SettingsTab({ server, confinementRef }: Props & { confinementRef: Ref<HTMLElement> }) {
  const commandLine = useRef<HTMLTextAreaElement>(null);
  // Confinement and Publish share one draft, and only one of them lists it.
  const draft = useReachDraft(server);
  const isListedAbove = draft.confine ?? server.confined;
  // Grants that arrived later would move the settings below them from under the pointer.
  if (!draft.unedited.isFetched) return <Loading />;
  return (
    <SettingList>
      {server.sample === null && <SourceSetting server={server} lineRef={commandLine} />}
      <ModeSetting server={server} />
      <ConfinementSetting draft={draft} ref={confinementRef} />
      <PublishSetting
        server={server}
        draft={draft}
        listsGrants={!isListedAbove}
        onEditCommand={() => commandLine.current?.focus()}
      />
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
