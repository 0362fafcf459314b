import type { ComponentProps } from "react";
import { Field, TextInput } from "./Field";

type Props = ComponentProps<typeof TextInput> & Omit<ComponentProps<typeof Field>, "children">;

export function TextField({ label, hint, problem, ...input }: Props) {
  return (
    <Field label={label} hint={hint} problem={problem}>
      {(control) => <TextInput {...control} {...input} />}
    </Field>
  );
}
