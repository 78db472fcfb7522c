const KEYWORDS =
  "all and as asc between by case copy create cross delete desc distinct else end except exists " +
  "filter from full group having in inner insert intersect into is join lateral left like limit " +
  "matched merge not null offset on or order over partition returning right select set table " +
  "then union update using values when where with";
const TOKEN = new RegExp(
  `('[^']*'|"[^"]*"|\\$\\d+|\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b)`,
  "i",
);

function classOf(token: string): string | undefined {
  if (token.startsWith('"')) return undefined;
  return /^['$]/.test(token) ? "constant" : "keyword";
}

export function Sql({ text }: { text: string }) {
  const parts = text.split(TOKEN);
  return (
    <pre class="sql">
      {parts.map((part, index) => (index % 2 ? <span class={classOf(part)}>{part}</span> : part))}
    </pre>
  );
}
