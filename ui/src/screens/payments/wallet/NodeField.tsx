import { Advanced } from "../../../components/Advanced";
import { Button } from "../../../components/Button";
import { Field, TextInput } from "../../../components/Field";
import { Row } from "../../../components/Layout";
import type { DraftProps } from "./draft";

export function NodeField({ draft, options, saved, onChange }: DraftProps) {
  const kept = draft.nodeUrl === null && saved?.network === draft.network && saved.rpc_origin;
  const publicUrl = options.networks.find(({ id }) => id === draft.network)?.rpc_url;
  return (
    <Advanced startOpen={Boolean(saved?.rpc_origin)}>
      <Field
        label="Node URL"
        hint={`Tollbar reads the chain there when a facilitator's answer is lost. Empty ${kept ? "keeps the stored one" : "means the public node"}.`}
      >
        {(control) => (
          <Row>
            <TextInput
              {...control}
              mono
              placeholder={kept ? `${kept} (stored)` : publicUrl}
              value={draft.nodeUrl ?? ""}
              onText={(text) => onChange({ nodeUrl: text.trim() || null })}
            />
            {kept && <Button onClick={() => onChange({ nodeUrl: "" })}>Use the public node</Button>}
          </Row>
        )}
      </Field>
    </Advanced>
  );
}
