import { useState } from "react";
import type { InstructionsChoice, InstructionsView, ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { CodeArea, Field } from "../../../components/Field";
import { Form } from "../../../components/Layout";
import { SaveRow } from "../../../components/SaveRow";
import { Setting } from "../../../components/Setting";

function originOf({ own, sent, is_replaced }: InstructionsView): string {
  if (is_replaced) return sent === null ? "You chose to send none." : "Yours, in place of the server's own.";
  if (own === null) return "The server has none of its own.";
  return sent === own ? "The server's own." : "The server's own, less the sentences that name something hidden.";
}

export function InstructionsSetting({ server }: { server: ServerView }) {
  const update = useCommand("server_update");
  const [typed, setTyped] = useState<string>();
  const saved = server.instructions.sent ?? "";
  const text = typed ?? saved;

  function save(instructions: InstructionsChoice) {
    const change = { server: server.name, source: null, options: { instructions } };
    update.mutate(change, { onSuccess: () => setTyped(undefined) });
  }

  return (
    <Setting title="Instructions" about="What a buyer's model is told about this server when it connects.">
      <Form onSubmit={() => save({ type: "text", text })}>
        <Field label="Instructions that buyers get" hint={originOf(server.instructions)}>
          {(control) => <CodeArea {...control} rows={4} value={text} onText={setTyped} />}
        </Field>
        <SaveRow command={update} changed={text !== saved}>
          {server.instructions.is_replaced && (
            <Button onClick={() => save({ type: "own" })}>Use the server's own</Button>
          )}
        </SaveRow>
      </Form>
    </Setting>
  );
}
