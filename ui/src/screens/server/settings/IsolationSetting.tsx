import { useState } from "react";
import type { Isolation, ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Choice } from "../../../components/Choice";
import { Form } from "../../../components/Layout";
import { isolationsFor } from "../../../components/launch/isolations";
import { isRemote } from "../../../components/launch/useLaunch";
import { SaveRow } from "../../../components/SaveRow";
import { Setting } from "../../../components/Setting";

export function IsolationSetting({ server }: { server: ServerView }) {
  const update = useCommand("server_update");
  const [picked, setPicked] = useState<Isolation>();
  const isolation = picked ?? server.isolation;
  const remote = isRemote(server);

  function pick(value: Isolation) {
    update.reset();
    setPicked(value);
  }

  function save() {
    update.mutate(
      { server: server.name, source: null, options: { isolation } },
      { onSuccess: () => setPicked(undefined) },
    );
  }

  return (
    <Setting title="Isolation" about="How buyers' calls are kept apart. A change restarts the server.">
      <Form onSubmit={save}>
        {isolationsFor(remote).map(({ value, label, about }) => (
          <Choice key={value} group="isolation" title={label} checked={value === isolation} onPick={() => pick(value)}>
            {about}
          </Choice>
        ))}
        <SaveRow command={update} changed={isolation !== server.isolation} label="Change isolation" />
      </Form>
      {server.revision && (
        <small>
          It speaks MCP revision <code>{server.revision}</code>. Tollbar translates for buyers on another.
        </small>
      )}
    </Setting>
  );
}
