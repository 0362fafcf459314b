import type { ArgumentView, Condition } from "../../../api/generated";
import { InlineInput, InlineSelect } from "../../../components/Inline";
import { choicesFor, compared, comparisonOf, comparisonsFor, conditionOn } from "./comparisons";

type Props = { name: string; condition: Condition; all: ArgumentView[]; onChange: (condition: Condition) => void };

/** A saved value stays on show even when the schema no longer offers it. */
function optionsOf(offered: string[], current: string) {
  return [...new Set([...offered, current])].map((value) => ({ value, label: value || "or…" }));
}

export function ConditionFields({ name, condition, all, onChange }: Props) {
  const { values } = condition;
  const argument = all.find((one) => one.name === condition.argument);
  const comparisons = comparisonsFor(argument);
  const { label, several } = comparisonOf(condition);
  const choices = choicesFor(argument, condition);
  // A list always ends in an empty field, for one more value.
  const fields = several && values.at(-1) !== "" ? [...values, ""] : values;

  function pickArgument(picked: string) {
    const next = all.find((one) => one.name === picked);
    if (next) onChange(conditionOn(next));
  }

  function pickComparison(picked: string) {
    const next = comparisons.find((one) => one.label === picked);
    if (next) onChange(compared(condition, next, argument));
  }

  function valueField(value: string, position: number) {
    const field = { label: `${name} value${position > 0 ? ` ${position + 1}` : ""}`, value };
    const set = (text: string) => onChange({ ...condition, values: values.toSpliced(position, 1, text) });
    if (choices.length === 0) {
      const hint = position > 0 ? "or…" : argument?.kind === "text" && !condition.length ? "text" : "100";
      return <InlineInput key={position} {...field} placeholder={hint} onText={set} />;
    }
    const options = optionsOf(several ? [...choices, ""] : choices, value);
    return <InlineSelect key={position} {...field} options={options} onPick={set} />;
  }

  return (
    <>
      <InlineSelect
        mono
        label={`${name} argument`}
        options={optionsOf(
          all.map((one) => one.name),
          condition.argument,
        )}
        value={condition.argument}
        onPick={pickArgument}
      />
      <InlineSelect
        label={`${name} test`}
        options={optionsOf(
          comparisons.map((one) => one.label),
          label,
        )}
        value={label}
        onPick={pickComparison}
      />
      {fields.map(valueField)}
    </>
  );
}
