import table from "./Table.module.css";

/** `docs/search_docs`, with the server played down. */
export function ItemName({ server, name }: { server: string; name: string }) {
  return (
    <code title={`${server}/${name}`}>
      <span className={table.faint}>{server}/</span>
      {name}
    </code>
  );
}
