import { Button } from "../../../components/Button";
import { Field, TextInput } from "../../../components/Field";
import { Row } from "../../../components/Layout";
import { type DraftProps, presetAt } from "./draft";

const COINBASE = {
  label: "Coinbase API key",
  hint: "Paste the key's file, or its id and secret with a space between. It is not a wallet's key.",
};
const PAYAI = {
  label: "PayAI API key (optional)",
  hint: "Needed once PayAI's free settlements are used up. Paste its id and secret, with a space between.",
};

/** The chosen facilitator's API key, if it takes one. */
export function KeyField({ draft, options, saved, onChange }: DraftProps) {
  const preset = presetAt(draft.preset, options);
  if (!preset?.needs_coinbase_key && !preset?.takes_payai_key) return null;
  const hasKey = saved?.facilitator_url === preset.url && (saved.has_coinbase_key || saved.has_payai_key);
  const isKept = hasKey && draft.key?.typedFor !== preset.url;
  const type = (text: string) => onChange({ key: { text, typedFor: preset.url } });
  return (
    <Field {...(preset.needs_coinbase_key ? COINBASE : PAYAI)}>
      {(control) => (
        <Row>
          <TextInput
            {...control}
            mono
            type="password"
            placeholder={isKept ? "Stored. Paste another to replace it." : undefined}
            value={draft.key?.typedFor === preset.url ? draft.key.text : ""}
            onText={(text) => (text.trim() ? type(text) : onChange({ key: null }))}
          />
          {isKept && preset.takes_payai_key && <Button onClick={() => type("")}>Remove the key</Button>}
        </Row>
      )}
    </Field>
  );
}
