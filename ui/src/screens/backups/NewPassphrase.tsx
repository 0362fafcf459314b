import { TextField } from "../../components/TextField";

export type TypedTwice = { passphrase: string; again: string };

export const NOTHING_TYPED: TypedTwice = { passphrase: "", again: "" };

type Props = { label: string; hint: string; typed: TypedTwice; onChange: (typed: TypedTwice) => void };

/** Asks for a passphrase twice, since a mistyped one locks a backup for good. */
export function NewPassphrase({ label, hint, typed, onChange }: Props) {
  return (
    <>
      <TextField
        type="password"
        label={label}
        hint={`At least 12 characters. ${hint}`}
        value={typed.passphrase}
        onText={(passphrase) => onChange({ ...typed, passphrase })}
      />
      {typed.passphrase && (
        <TextField
          type="password"
          label="The passphrase again"
          hint="It cannot be recovered."
          problem={typed.passphrase.startsWith(typed.again) ? undefined : "The two differ."}
          value={typed.again}
          onText={(again) => onChange({ ...typed, again })}
        />
      )}
    </>
  );
}
