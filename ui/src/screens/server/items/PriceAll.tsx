import { useState } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Confirm } from "../../../components/Confirm";
import { Field, TextInput } from "../../../components/Field";
import { KINDS } from "../../../components/kinds";
import { Modal } from "../../../components/Modal";
import { plural } from "../../../format/count";
import { ALL_KINDS, countOf } from "./shelves";

const list = new Intl.ListFormat("en-GB");

export function PriceAll({ server, onClose }: { server: ServerView; onClose: () => void }) {
  const setPrice = useCommand("price_set");
  const [price, setTyped] = useState("");
  const offered = ALL_KINDS.filter((kind) => countOf(server, kind) > 0).map((kind) =>
    plural(countOf(server, kind), KINDS[kind].noun),
  );
  if (offered.length === 0) {
    const description =
      server.state === "running"
        ? "It offers nothing. Its Logs may say why."
        : "Start it first, to see what it offers.";
    return (
      <Modal
        title={`${server.name} has listed nothing to price`}
        description={description}
        actions={<Button type="submit">Close</Button>}
        onSubmit={onClose}
        onDismiss={onClose}
      />
    );
  }
  const aboutLogs =
    server.has_logs && !server.shares_logs
      ? " Callers who ask get its log messages, unless you have turned that off."
      : "";
  return (
    <Confirm
      title={`Price all that ${server.name} offers`}
      description={`This replaces the price of ${list.format(offered)}. Hidden ones go on sale too, and rules stay. Whatever the server adds later still starts out hidden.${aboutLogs}`}
      action="Set all prices"
      command={setPrice}
      onConfirm={() => setPrice.mutate({ server: server.name, items: null, price }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Field label="Price per call" hint="An amount in US dollars, “free” or “hidden”.">
        {(control) => <TextInput {...control} placeholder="$0.01" value={price} onText={setTyped} />}
      </Field>
    </Confirm>
  );
}
